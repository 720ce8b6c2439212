"""Results for standard output and progress for standard error. Users' text is never markup."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from snowdepth.scores import Scores

SCORE_HEADINGS = ("RMSE m", "R2", "MAPE %", "MAE m", "bias m")
_MOST_DATES = 40


def note(message: str) -> None:
    click.echo(message, err=True)


def print_json(document: Any) -> None:
    click.echo(json.dumps(document, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Aligned columns that are never wrapped or cut, so that they can be piped."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1))
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False, width=10_000).print(table)


def print_scores(labelled: Mapping[str, "Scores"], heading: str = "") -> None:
    print_table(
        (heading, *SCORE_HEADINGS, "rows"),
        ([label, *scores.cells(), f"{scores.rows:,}"] for label, scores in labelled.items()),
    )


def print_scores_by_date(by_date: Mapping[str, "Scores"]) -> None:
    if len(by_date) > 1:
        print_scores(dict(list(by_date.items())[:_MOST_DATES]), "date")
    if len(by_date) > _MOST_DATES:
        click.echo(f"These are the first of {len(by_date):,} dates. --json gives them all.")


def status_line(name: str, version: int, statuses: Mapping[str, int]) -> str:
    return f"{name}@{version}, {count_rows(statuses)}"


def count_rows(counts: Mapping[str, int]) -> str:
    rows = sum(counts.values())
    return f"{rows:,} row{'s' * (rows != 1)}: {tally(counts)}" if rows else "no rows"


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield `report(step, done, total)`. Away from a terminal, each new step prints one line."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=console, redirect_stdout=False)
    with bar if console.is_terminal else nullcontext():
        task = bar.add_task("", total=None, visible=False)

        def report(step: str, done: int, total: int) -> None:
            if not console.is_terminal and step != bar.tasks[0].description:
                note(step)
            bar.update(task, description=step, completed=done, total=total, visible=True)

        yield report
