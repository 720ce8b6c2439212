"""What `change` and `season` share: their flags, and the sorting out of their inputs."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from snowdepth.cli import options, scene_options
from snowdepth.retrieval.defaults import MIN_COHERENCE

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
    scene_options.layers,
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
        default=MIN_COHERENCE,
        show_default=True,
        help="Withhold what is less coherent.",
    ),
    scene_options.corrections,
    scene_options.spacing,
    options.scheduler,
)


def of_retrieval(command: Callable[..., Any]) -> Callable[..., Any]:
    for flag in reversed(_FLAGS):
        command = flag(command)
    return command


def products_and_tables(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """A flag takes one value, so all but the first of `--stations *.csv` arrive as arguments."""
    products = [x for x in paths if x.is_dir() or x.suffix.lower() in _PRODUCT_ENDINGS]
    return products, [path for path in paths if path not in products]


def split_settings(
    settings: dict[str, Any], tables: Sequence[Path]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that open a scene, and those of the retrieval, with `tables` among its stations."""
    return scene_options.split_settings(settings | {"stations": [*settings["stations"], *tables]})
