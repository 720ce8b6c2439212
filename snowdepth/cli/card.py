"""A model's card, for the terminal."""

from collections.abc import Sequence

import click

from snowdepth.cli import console
from snowdepth.inference.manifest import Manifest


def print_card(manifest: Manifest, versions: Sequence[int]) -> None:
    validation, data = manifest.validation, manifest.data
    click.echo(f"{manifest.reference}: {manifest.family}, made {manifest.created}")
    click.echo(f"Versions: {', '.join(map(str, versions))}")
    click.echo(f"Data: {data.rows:,} rows of {data.name}. {data.credit or ''}".rstrip())
    if scene := manifest.scene.model_dump(mode="json", exclude_defaults=True):
        facts = (
            f"{key.replace('_', ' ')} {' and '.join(fact) if isinstance(fact, list) else fact}"
            for key, fact in scene.items()
        )
        click.echo(f"Scene: {', '.join(facts)}")
    click.echo()
    console.print_table(
        ("", "unit", "min", "median", "max", "importance"),
        (
            [
                column.name,
                column.unit,
                *(f"{value:.6g}" for value in (column.min, column.quartiles[1], column.max)),
                "(target)"
                if column is manifest.target
                else f"{manifest.importances.get(column.name, 0):.0%}",
            ]
            for column in (*manifest.features, manifest.target)
        ),
    )
    click.echo()
    scores = {
        "held out": manifest.scores,
        "random split": validation.random_split,
        "always the mean": validation.mean_baseline,
    }
    console.print_scores({label: each for label, each in scores.items() if each})
    click.echo(f"\nValidation: {validation.description}")
    click.echo(
        f"The 90% interval held {validation.interval_coverage:.1%} of held-out rows, and was "
        f"{validation.interval_width:.2f} m wide on average."
    )
    for note in (manifest.holds_for, *manifest.notes):
        click.echo(note)
