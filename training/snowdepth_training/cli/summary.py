"""What `train` and `models import` print once they have published."""

from collections.abc import Sequence

import click

from snowdepth.cli.console import SCORE_HEADINGS, note, print_json, print_table
from snowdepth.inference.manifest import Manifest
from snowdepth.store.folder import find_folder, named_folder
from snowdepth.wording import option
from snowdepth_training.data.rows import describe_dropped
from snowdepth_training.versions.publish import TrainingSummary


def print_summary(summary: TrainingSummary, as_json: bool) -> None:
    if as_json:
        models = [model.model_dump(mode="json") for model in summary.models]
        print_json(vars(summary) | {"models": models, "models_dir": str(summary.models_dir)})
    else:
        _print_inputs(summary)
        _print_scores(summary)
        _print_notes(summary.models)
        _print_next_steps(summary)
    for warning in summary.warnings:
        note(f"Warning: {warning}")


def _print_inputs(summary: TrainingSummary) -> None:
    first = summary.models[0]
    click.echo(f"Rows:       {first.data.rows:,} used, {describe_dropped(first.data.dropped)}")
    click.echo(f"Target:     {summary.target}")
    click.echo(f"Features:   {', '.join(first.feature_names)}")
    for reason in dict.fromkeys(summary.left_out.values()):
        columns = (repr(name) for name, why in summary.left_out.items() if why == reason)
        click.echo(f"Left out:   {', '.join(columns)} ({reason})")
    click.echo(f"Validation: {first.validation.description}\n")


def _print_scores(summary: TrainingSummary) -> None:
    lines = []
    for model in summary.models:
        checks = model.validation
        random_split = f"{checks.random_split.rmse:.3f}" if checks.random_split else "-"
        interval = f"{checks.interval_coverage:.0%} in {checks.interval_width:.2f} m"
        lines.append([model.reference, *model.scores.cells(), random_split, interval])
    lines.append(["always the mean", *checks.mean_baseline.cells(), "", ""])
    print_table(("model", *SCORE_HEADINGS, "random-split RMSE", "90% interval"), lines)
    click.echo()


def _print_notes(models: Sequence[Manifest]) -> None:
    for text in dict.fromkeys(text for model in models for text in model.notes):
        names = [model.name for model in models if text in model.notes]
        click.echo(f"{'Note' if len(names) == len(models) > 1 else ', '.join(names)}: {text}")


def _print_next_steps(summary: TrainingSummary) -> None:
    best = min(summary.models, key=lambda model: model.scores.rmse)
    is_read = (named_folder(None) or find_folder()).location == summary.models_dir
    where = "" if is_read else f" {option('models_dir', str(summary.models_dir))}"
    default = f"The default is {summary.default}" if summary.default else "There is no default"
    click.echo(f"\nPublished in {summary.models_dir}. {default}.")
    if best.beats_mean:
        click.echo(f"  snowdepth predict TABLE --model {best.name}{where}")
        if summary.default != best.name:
            click.echo(f"  snowdepth models default {best.name}{where}")
    click.echo(f"  snowdepth report {best.name} -o report.html{where}")
