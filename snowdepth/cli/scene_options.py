"""Flags that name a scene's files, shared by `sample`, `map` and `evaluate`."""

import click

from snowdepth.cli.options import EXISTING_FILE


def _pairs(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, str]:
    layers: dict[str, str] = {}
    for each in given:
        name, _, file = each.partition("=")
        if not (name and file):
            raise click.BadParameter(f"{each!r} is not NAME=FILE, such as coherence=cor.tif.")
        if name in layers:
            raise click.BadParameter(f"{name} is given twice. Keep one.")
        layers[name] = file
    return layers


products = click.argument("products", nargs=-1, type=EXISTING_FILE, metavar="[PRODUCT]...")
layers = click.option(
    "--layer",
    "-l",
    "layers",
    multiple=True,
    metavar="NAME=FILE[:BAND]",
    callback=_pairs,
    help="A raster that holds one feature. BAND is a number or a band's name. Repeat for each.",
)
spacing = click.option(
    "--spacing",
    type=float,
    metavar="METRES",
    help="Work on pixels of this size. Default: the radar's own grid.",
)
points = click.option(
    "--points", type=EXISTING_FILE, metavar="TABLE", help="Depths measured in the field."
)
points_crs = click.option(
    "--points-crs",
    metavar="CRS",
    help="The CRS of the points' coordinates, such as EPSG:26912.",
)
