"""`snowdepth predict`, and `snowdepth evaluate` for a table."""

from collections.abc import Mapping
from pathlib import Path

import click

from snowdepth.cli import console, options


@click.command()
@click.argument("table", type=options.EXISTING_FILE)
@options.model
@options.extrapolate
@options.models_dir
def predict(table: Path, model: str | None, extrapolate: bool, models_dir: Path | None) -> None:
    """Add snow depth, its interval and a status to each row of a table."""
    from snowdepth.folder import load
    from snowdepth.tables.formats import Format
    from snowdepth.tables.read import read_file
    from snowdepth.tables.write import write_answers

    loaded, rows = load(model, models_dir), read_file(table)
    answers = loaded.answer(loaded.read(rows), extrapolate=extrapolate)
    click.echo(write_answers(rows, answers, loaded, Format.CSV), nl=False)


def evaluate_table(
    path: Path, model: str | None, models_dir: Path | None, as_json: bool, extrapolate: bool = False
) -> None:
    from snowdepth.evaluation import evaluate
    from snowdepth.folder import load
    from snowdepth.tables.read import read_file

    result = evaluate(load(model, models_dir), read_file(path), extrapolate=extrapolate)
    if as_json:
        console.print_json(result.model_dump(mode="json"))
        return
    click.echo(f"{result.model}@{result.version}, {result.rows:,} rows: {_tally(result.statuses)}")
    if result.dropped:
        click.echo(f"Not scored: {_tally(result.dropped)}")
    here = {"this table": result.scores} if result.scores else {}
    console.print_scores({**here, "validation": result.validation_scores})
    if result.interval_coverage is not None:
        click.echo(
            f"The 90% interval covers {result.interval_coverage:.1%} of the scored rows "
            f"({result.validation_interval_coverage:.1%} in validation)."
        )


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
