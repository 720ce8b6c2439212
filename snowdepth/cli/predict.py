"""snowdepth predict"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from snowdepth.cli import console, options
from snowdepth.cli.startup import import_numba_lightly
from snowdepth.errors import MissingFeaturesError

if TYPE_CHECKING:
    from snowdepth.inference.model import Model


@click.command()
@click.argument(
    "table", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
)
@options.model
@options.extrapolate
@click.option(
    "--output",
    "-o",
    type=options.OUTPUT_FILE,
    help="A .csv, .csv.gz, .tsv, .parquet, .arrow or .json file. Default: CSV on standard output.",
)
@options.overwrite
@options.models_dir
def predict(
    table: Path,
    model: str | None,
    extrapolate: bool,
    output: Path | None,
    overwrite: bool,
    models_dir: Path | None,
) -> None:
    """Add snow depth, its 90% interval and a status to each row of a table.

    TABLE is CSV, Parquet, Arrow or JSON, gzipped or not, or - for standard input. All but JSON
    are streamed, so they can be of any length.

    \b
    Example:
      printf 'amplitude,coherence,phase,inc_ang\\n0.2,0.85,-8.8,0.8\\n' | snowdepth predict -
    """
    import_numba_lightly()
    from snowdepth.inference.predicting import answer_blocks
    from snowdepth.store.folder import load
    from snowdepth.tables.read import file_blocks, stream_blocks

    loaded = load(model, models_dir)
    piped = str(table) == "-"
    with naming_the_model(loaded):
        statuses = answer_blocks(
            loaded,
            stream_blocks(sys.stdin.buffer) if piped else file_blocks(table),
            sys.stdout.buffer if output is None or str(output) == "-" else output,
            extrapolate=extrapolate,
            overwrite=overwrite,
            read_again=file_blocks(table) if table.is_file() and not piped else None,
        )
    console.note(console.status_line(loaded.name, loaded.version, statuses))
    if statuses["outside"] and not extrapolate:
        console.note("Rows outside are unlike the training data. --extrapolate gives them numbers.")


@contextmanager
def naming_the_model(model: "Model") -> Iterator[None]:
    """A table that lacks the default model's features is often meant for another."""
    try:
        yield
    except MissingFeaturesError as error:
        if not set(error.features) <= set(model.features):
            raise
        advice = "Choose another model with --model; `snowdepth models` lists what each needs."
        message = f"{model.name} cannot answer. {error} {advice}"
        raise MissingFeaturesError(message, error.features) from error
