"""snowdepth change"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from snowdepth.cli import change_options, console, options, scene_options
from snowdepth.cli.startup import import_numba_lightly

if TYPE_CHECKING:
    from snowdepth.retrieval.pair import StationUse

_FOR_ROWS = ("wavelength", "formula", "density", "min_coherence")


@click.command()
@click.argument(
    "inputs",
    nargs=-1,
    type=options.LocalPath(exists=True, allow_dash=True),
    metavar="PAIR | ROWS",
)
@change_options.of_retrieval
@click.option(
    "--dates",
    metavar="REFERENCE,SECONDARY",
    callback=lambda context, option, given: given and given.replace(",", "/").split("/"),
    help="The two passes of rasters that do not name them, such as 2021-02-03,2021-02-10.",
)
@click.option(
    "--output",
    "-o",
    type=options.OUTPUT_FILE,
    help="For a pair, CHANGE.tif. For rows, a table; by default, CSV on standard output.",
)
@options.overwrite
@options.as_json
def change(inputs: tuple[Path, ...], as_json: bool, **settings: Any) -> None:
    """Map the change in snow water equivalent (SWE) over one pair, with no trained model.

    PAIR is a UAVSAR .ann, a NISAR GUNW .h5, a HyP3 folder or zip, or a folder of GeoTIFFs. Stations
    fix its offset. ROWS is a table with pair, unwrapped_phase, incidence_angle and, in some rows of
    each pair, a measured swe_change. The snow must be dry.

    \b
    snowdepth simulate winter --pairs 5
    snowdepth change winter/pair-2026-01-05 --stations winter/stations.csv -o change.tif
    """
    import_numba_lightly()
    products, tables = change_options.products_and_tables(inputs)
    output, overwrite = settings.pop("output"), settings.pop("overwrite")
    if not (products or settings["layers"]):
        if len(tables) != 1:
            raise click.UsageError("Give a pair and --stations, or one table of rows.")
        of_maps = [name for name, given in settings.items() if given and name not in _FOR_ROWS]
        if of_maps or as_json:
            flag = options.as_flag((*of_maps, "json")[0], None)
            raise click.UsageError(f"{flag} is for a pair's map, and {tables[0]} is a table.")
        _change_rows(tables[0], output, overwrite, {name: settings[name] for name in _FOR_ROWS})
        return
    if output is None:
        raise click.UsageError("Name the map, as in -o change.tif.")

    from snowdepth.retrieval.change import map_change
    from snowdepth.scenes.scene import open_scene

    of_scene, settings = change_options.split_settings(settings, tables)
    with open_scene(*products, **of_scene) as scene, console.progress_bar() as report:
        summary = map_change(scene, output, overwrite=overwrite, progress=report, **settings)
    if not as_json:
        click.echo(f"Wrote {summary.map} and {summary.quick_look}.")
        _print_stations(summary.stations)
        total, rows = sum(summary.pixels.values()), {"ok": summary.pixels["ok"], **summary.withheld}
        shares = ((why, f"{n:,}", f"{n / total:.1%}") for why, n in rows.items())
        console.print_table(("", "pixels", "share"), shares)
    scene_options.print_notes(summary, as_json)


def _print_stations(stations: Sequence["StationUse"]) -> None:
    def millimetres(metres: float | None) -> str:
        return "-" if metres is None else f"{1000 * metres:+.1f}"

    console.print_table(
        ("station", "measured mm", "left out mm", "not used"),
        (
            (each.name, millimetres(each.measured), millimetres(each.left_out), each.reason or "")
            for each in stations
            if each.measured is not None
        ),
    )


def _change_rows(path: Path, output: Path | None, overwrite: bool, method: dict[str, Any]) -> None:
    from snowdepth.retrieval.rows import change_rows
    from snowdepth.tables.formats import Format, output_format
    from snowdepth.tables.read import join_blocks, read_file, stream_blocks
    from snowdepth.tables.write import encode_answers, save_pieces, styled_for

    table = join_blocks(stream_blocks(sys.stdin.buffer)) if str(path) == "-" else read_file(path)
    changes = change_rows(table, **method)
    file = None if str(output) == "-" else output
    format, table = (output_format(file), styled_for(file, table)) if file else (Format.CSV, table)
    pieces = encode_answers(table, changes.addition(format), format)
    save_pieces(file or sys.stdout.buffer, pieces, overwrite=overwrite)
    answered = table.rows - sum(changes.withheld.values())
    console.note(console.count_rows({"ok": answered, **changes.withheld}))
    for note in changes.notes:
        console.note(note)
