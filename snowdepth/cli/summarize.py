"""snowdepth summarize"""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from snowdepth.cli import console, options

if TYPE_CHECKING:
    import pandas as pd


@click.command()
@click.argument("snow_map", metavar="MAP")
@click.option(
    "--zones",
    metavar="FILE[:LAYER]",
    required=True,
    help="Polygons in any GIS format and CRS, or a raster with a whole number for each zone.",
)
@click.option("--zone-column", metavar="NAME", help="Name zones by this, and merge those alike.")
@click.option("--zones-crs", metavar="CRS", help="For polygons whose file does not state it.")
@click.option(
    "--dem",
    metavar="RASTER",
    help="Elevation, for bands and for filling gaps. In feet: elevation_ft=RASTER.",
)
@click.option("--bands", type=float, metavar="METRES", help="A row for each band this tall.")
@click.option("--density", type=float, metavar="KG_M3", help="Add the water that the snow holds.")
@click.option("--picture", type=options.OUTPUT_FILE, help="Draw the volumes in this .png.")
@click.option("--output", "-o", type=options.OUTPUT_FILE, help="A .csv. Default: standard output.")
@options.overwrite
def summarize(snow_map: str, zones: str, output: Path | None, **settings: Any) -> None:
    """Total a depth, change or season map by basin, with a 90% interval.

    \b
    snowdepth summarize depth.tif --zones basins.gpkg --density 350
    snowdepth summarize season.nc --zones basins.gpkg --dem dem.tif --bands 200 --picture swe.png
    """
    output = None if str(output) == "-" else output
    if output and output.suffix.lower() not in (".csv", ".txt", ""):
        raise click.UsageError(f"The totals are CSV, so {output} must end in .csv.")
    from snowdepth.atomic import atomic_output
    from snowdepth.scenes.writers.outputs import check_output
    from snowdepth.scenes.zones.summary import summarize_map

    with ExitStack() as stack:
        if output:
            check_output(output, [snow_map, zones, settings["dem"]])
            draft = stack.enter_context(atomic_output(output, overwrite=settings["overwrite"]))
        with console.progress_bar() as report:
            table = summarize_map(snow_map, zones, progress=report, **settings)
        for note in table.attrs["notes"]:
            console.note(note)
        if output:
            draft.write_bytes(_as_csv(table))
        else:
            click.echo(_as_csv(table), nl=False)


def _as_csv(table: "pd.DataFrame") -> bytes:
    from snowdepth.tables.csv.write import csv_header, csv_rows
    from snowdepth.tables.table import Dialect

    def cells(name: str) -> Any:
        column = table[name]
        if name == "date":
            return column.dt.strftime("%Y-%m-%d").tolist()
        if name == "zone":
            return column.tolist()
        return column.to_numpy(float).round(2 if name.endswith(("_m2", "_m3")) else 6)

    names = tuple(table.columns)
    return csv_header(names, Dialect()) + csv_rows(list(map(cells, names)), Dialect())
