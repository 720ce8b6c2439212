"""`snowdepth predict`, and `snowdepth evaluate` for a table."""

import hashlib
import sys
from collections.abc import Mapping
from pathlib import Path

import click

from snowdepth.cli import console, options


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
    from snowdepth.folder import load
    from snowdepth.tables.read import file_blocks, stream_blocks
    from snowdepth.tables.streaming import answer_blocks

    loaded = load(model, models_dir)
    piped = str(table) == "-"
    statuses = answer_blocks(
        loaded,
        stream_blocks(sys.stdin.buffer) if piped else file_blocks(table),
        sys.stdout.buffer if output is None or str(output) == "-" else output,
        extrapolate=extrapolate,
        overwrite=overwrite,
        read_again=file_blocks(table) if table.is_file() and not piped else None,
    )
    console.note(_summary(loaded.name, loaded.version, statuses))
    if statuses["outside"] and not extrapolate:
        console.note("Rows outside are unlike the training data. --extrapolate gives them numbers.")


def evaluate_table(
    path: Path, model: str | None, models_dir: Path | None, as_json: bool, extrapolate: bool = False
) -> None:
    from snowdepth.evaluation import evaluate
    from snowdepth.folder import load
    from snowdepth.tables.read import read_file

    loaded = load(model, models_dir)
    result = evaluate(loaded, read_file(path), extrapolate=extrapolate)
    # An imported model's table is one that it was not trained on.
    fitted = loaded.manifest.validation.scheme != "held-out-table"
    if fitted and path.is_file() and _sha256(path) == loaded.manifest.data.sha256:
        console.note("The model was trained on this table, so only 'validation' is a fair score.")
    if as_json:
        console.print_json(result.model_dump(mode="json"))
        return
    click.echo(_summary(result.model, result.version, result.statuses))
    if result.dropped:
        click.echo(f"Not scored: {_tally(result.dropped)}")
    here = {"this table": result.scores} if result.scores else {}
    console.print_scores({**here, "validation": result.validation_scores})
    if result.interval_coverage is not None:
        click.echo(
            f"The 90% interval covers {result.interval_coverage:.1%} of the scored rows "
            f"({result.validation_interval_coverage:.1%} in validation)."
        )


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _summary(name: str, version: int, statuses: Mapping[str, int]) -> str:
    rows = sum(statuses.values())
    counted = f"{rows:,} row{'s' * (rows != 1)}: {_tally(statuses)}" if rows else "no rows"
    return f"{name}@{version}, {counted}"


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
