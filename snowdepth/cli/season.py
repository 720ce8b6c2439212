"""snowdepth season"""

from pathlib import Path
from typing import Any

import click

from snowdepth.cli import change_options, console, options, scene_options
from snowdepth.cli.startup import import_numba_lightly


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=scene_options.PRODUCT, metavar="PAIR...")
@change_options.of_retrieval
@click.option("--start", metavar="RASTER", help="SWE at the first pass, to give total SWE.")
@click.option(
    "--output",
    "-o",
    type=options.OUTPUT_FILE,
    required=True,
    help="SEASON.nc. The picture goes to SEASON.png.",
)
@options.overwrite
@options.as_json
def season(inputs: tuple[Path, ...], as_json: bool, **settings: Any) -> None:
    """Sum a winter's pairs into the change in SWE since the first pass, as CF NetCDF.

    Each PAIR is as for `snowdepth change`. They may come in any order, and must join end to end.
    A --layer, such as a DEM, serves them all.

    \b
    snowdepth simulate winter --pairs 5
    snowdepth season winter/pair-* --stations winter/stations.csv -o season.nc
    """
    import_numba_lightly()
    from snowdepth.retrieval.season import map_season
    from snowdepth.scenes.scene import open_scene

    products, tables = change_options.products_and_tables(inputs)
    of_scene, settings = change_options.split_settings(settings, tables)
    with console.progress_bar() as report:
        scenes = [open_scene(product, **of_scene) for product in products]
        summary = map_season(scenes, progress=report, **settings)
    if not as_json:
        click.echo(f"Wrote {summary.map} and {summary.quick_look}.")
        total, rows = sum(summary.pixels.values()), []
        for pair in summary.pairs:
            used = sum(each.used for each in pair.stations)
            scores = (pair.skill.rmse, pair.skill.no_radar_rmse)
            errors = ("-" if each is None else f"{1000 * each:.1f}" for each in scores)
            lost = ", ".join(f"{n:,} {why}" for why, n in pair.lost.items())
            rows.append((pair.dates, str(used), *errors, lost))
        console.print_table(("pair", "stations", "RMSE mm", "no radar", "pixels lost"), rows)
        click.echo(f"{summary.pixels['ok']:,} of {total:,} pixels are ok on the last date.")
    scene_options.print_notes(summary, as_json)
