"""What `change` and `season` share: their flags, and the printing of stations."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from snowdepth.cli import options
from snowdepth.cli.console import print_table

if TYPE_CHECKING:
    from snowdepth.retrieval.pair import StationUse

_PRODUCT_ENDINGS = (".h5", ".hdf5", ".ann", ".inc", ".zip", ".tif", ".tiff")


def _places(context: click.Context, option: click.Parameter, given: Sequence[str]) -> Any:
    try:
        places = [[float(part) for part in each.split(",")] for each in given]
    except ValueError:
        places = [[]]
    if not all(len(x) in (2, 3) and abs(x[0]) <= 360 and abs(x[1]) <= 90 for x in places):
        raise click.BadParameter("Give degrees and metres of SWE, such as -108.05,39.03,0.012.")
    return places


_FLAGS = (
    click.option(
        "--stations",
        multiple=True,
        type=options.EXISTING_FILE,
        metavar="TABLE...",
        help="Tables of stations' readings of SWE, and of their coordinates.",
    ),
    click.option(
        "--references",
        "--reference",
        multiple=True,
        metavar="LON,LAT[,METRES]",
        callback=_places,
        help="A place whose change in SWE is known; by default, zero. Repeat for each.",
    ),
    click.option("--wavelength", type=float, metavar="METRES", help="Default: the product's own."),
    click.option(
        "--formula",
        type=click.Choice(["leinss", "oveisgharan", "guneriussen"], case_sensitive=False),
        default="leinss",
        show_default=True,
    ),
    click.option("--density", type=float, metavar="KG_M3", help="Also give the change in depth."),
    click.option(
        "--min-coherence",
        type=float,
        default=0.35,
        show_default=True,
        help="Withhold what is less coherent.",
    ),
)


def of_retrieval(command: Callable[..., Any]) -> Callable[..., Any]:
    for flag in reversed(_FLAGS):
        command = flag(command)
    return command


def products_and_tables(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """A flag takes one value, so all but the first of `--stations *.csv` arrive as arguments."""
    products = [x for x in paths if x.is_dir() or x.suffix.lower() in _PRODUCT_ENDINGS]
    return products, [path for path in paths if path not in products]


def print_stations(stations: Sequence["StationUse"]) -> None:
    def millimetres(metres: float | None) -> str:
        return "-" if metres is None else f"{1000 * metres:+.1f}"

    print_table(
        ("station", "measured mm", "left out mm", "not used"),
        (
            (each.name, millimetres(each.measured), millimetres(each.left_out), each.reason or "")
            for each in stations
            if each.measured is not None
        ),
    )
