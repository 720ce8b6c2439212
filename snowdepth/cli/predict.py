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
@click.argument("table", type=options.LocalPath(exists=True, dir_okay=False, allow_dash=True))
@options.model
@options.extrapolate
@click.option(
    "--explain",
    is_flag=True,
    help="Add why a row is not 'ok', and each feature's effect in metres. It is far slower.",
)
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
    explain: bool,
    output: Path | None,
    overwrite: bool,
    models_dir: Path | str | None,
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
    from snowdepth.tables.read import file_blocks, stream_blocks

    piped = str(table) == "-"
    with opened_model(model, models_dir) as loaded:
        statuses, withheld = answer_blocks(
            loaded,
            stream_blocks(sys.stdin.buffer) if piped else file_blocks(table),
            sys.stdout.buffer if output is None or str(output) == "-" else output,
            extrapolate=extrapolate,
            explain=explain,
            overwrite=overwrite,
            read_again=file_blocks(table) if table.is_file() and not piped else None,
        )
    console.note(console.status_line(loaded.name, loaded.version, statuses))
    if withheld:
        console.note(withheld if explain else f"{withheld} --explain gives each row's reason.")


@contextmanager
def opened_model(name: str | None, models_dir: Path | str | None) -> Iterator["Model"]:
    """If a table lacks its features, the error names the folder's models that would accept it."""
    from snowdepth.inference.alternatives import with_alternatives
    from snowdepth.store.folder import find_folder

    folder = find_folder(models_dir)
    model = folder.load(name)
    try:
        yield model
    except MissingFeaturesError as error:
        raise with_alternatives(error, model.manifest, folder.manifests()) from error
