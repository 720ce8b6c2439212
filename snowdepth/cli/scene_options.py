"""What the commands on rasters share: the flags that name a scene, and the printing."""

from collections.abc import Mapping
from typing import Any

import click

from snowdepth.cli.console import note, print_json, print_table
from snowdepth.cli.options import EXISTING_FILE, LocalPath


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


def _names(context: click.Context, option: click.Parameter, given: str | None) -> list[str] | None:
    if given is None:
        return None
    names = given.casefold().replace(",", " ").split()
    return [] if names == ["none"] else names


PRODUCT = LocalPath(exists=True)
products = click.argument("products", nargs=-1, type=PRODUCT, metavar="[PRODUCT]...")
corrections = click.option(
    "--corrections",
    metavar="NAMES",
    callback=_names,
    help="The screens to subtract from a GUNW's phase: none, or some of "
    "ionosphere,troposphere,tides. Default: all that it holds.",
)
layers = click.option(
    "--layer",
    "-l",
    "layers",
    multiple=True,
    metavar="NAME=FILE[:BAND]",
    callback=_pairs,
    help="A raster that holds one feature. BAND is a number, a band's name or a NetCDF "
    "variable. Repeat for each.",
)
spacing = click.option(
    "--spacing",
    type=float,
    metavar="METRES",
    help="Work on pixels of this size. Default: the radar's, or the lidar's or the model's if "
    "those are larger.",
)
points = click.option(
    "--points", type=EXISTING_FILE, metavar="TABLE", help="Depths measured in the field."
)
points_crs = click.option(
    "--points-crs",
    metavar="CRS",
    help="The CRS of the points' coordinates, such as EPSG:26912.",
)


def split_settings(settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that open_scene takes, and the rest."""
    rest = dict(settings)
    return {name: rest.pop(name) for name in ("layers", "spacing", "corrections")}, rest


def print_notes(result: Any, as_json: bool) -> None:
    """A result's cautions go to standard error, and with --json the whole of it to the output."""
    for caution in result.notes:
        note(caution)
    if as_json:
        print_json(result.model_dump(mode="json"))


def print_left_out(counts: Mapping[str, int]) -> None:
    if counts:
        print_table(("left out", "count"), ((why, f"{count:,}") for why, count in counts.items()))
