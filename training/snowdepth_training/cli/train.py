"""snowdepth train"""

from functools import partial
from pathlib import Path
from typing import Any

import click

from snowdepth.cli import column_options, options


def comma_separated(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return [name.strip() for each in given for name in each.split(",") if name.strip()]


target = click.option(
    "--target",
    "--depth-column",
    "target",
    metavar="COLUMN",
    help="The column of depths. It may add a unit, as in 'probe (cm)'. Default: snow_depth or HS.",
)
features = partial(
    click.option, "--features", multiple=True, metavar="A,B,...", callback=comma_separated
)


@click.command()
@click.argument("data")
@click.option("--name", metavar="N", help="Publish as N-FAMILY. Default: the file's stem.")
@click.option(
    "--family",
    "families",
    multiple=True,
    metavar="F[,F...]",
    callback=comma_separated,
    help="Default: linear, dnn and forest. An unknown name lists them all.",
)
@click.option(
    "--recipe",
    type=options.EXISTING_FILE,
    help="A TOML file that names one family and sets its options.",
)
@target
@features(help="Default: every numeric column but ids, coordinates, dates and other depths.")
@column_options.coordinate_columns
@click.option(
    "--block-size",
    type=float,
    metavar="METRES",
    help="The side of the spatial validation blocks. Default: chosen from the data.",
)
@click.option("--tune", is_flag=True, help="Search each family's options, in nested folds.")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), help="Default: the recipe's, or 0.")
@options.models_dir
@options.as_json
def train(data: str, models_dir: Path | str | None, as_json: bool, **settings: Any) -> None:
    """Fit, validate and publish models.

    DATA is a table, a workbook or a GIS file with a depth column, or `radar` or `terrain` for the
    public SnowEx tables.

    \b
    Examples:
      snowdepth train radar --family linear,forest --models-dir my-models
      snowdepth train site.csv --features coherence,phase,elevation
    """
    from snowdepth.cli.console import progress_bar
    from snowdepth_training import training
    from snowdepth_training.cli.summary import print_summary

    with progress_bar() as progress:
        trained = training.train(data, models_dir=models_dir, progress=progress, **settings)
    print_summary(trained, as_json)
