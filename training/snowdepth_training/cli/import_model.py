"""snowdepth models import"""

from pathlib import Path
from typing import Any

import click

from snowdepth.cli import options
from snowdepth_training.cli.train import features, target


@click.command("import")
@click.argument("pickle", type=options.EXISTING_FILE)
@click.option("--name", required=True, help="The name to publish it under.")
@click.option(
    "--data",
    required=True,
    type=options.EXISTING_FILE,
    help="A table with depths that the model was NOT trained on, for its scores and intervals.",
)
@target
@features(help="The model's inputs in order, if it was fitted without column names.")
@options.models_dir
@options.as_json
def import_model(pickle: Path, as_json: bool, **settings: Any) -> None:
    """Publish a fitted scikit-learn model that predicts metres.

    Opening a pickle runs the code in it. Import only a file that you trust.

    \b
    Example:
      snowdepth models import rf_pipe.pkl --name mine --data held_out.csv
    """
    from snowdepth.cli.console import note, progress_bar

    note(f"Opening {pickle}. A pickle runs code: import only files that you trust.")

    from snowdepth_training import importing
    from snowdepth_training.cli.summary import print_summary

    with progress_bar() as progress:
        imported = importing.import_pipeline(pickle, progress=progress, **settings)
    print_summary(imported, as_json)
