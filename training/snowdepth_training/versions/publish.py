"""Publishing a run's drafts, and the account of it that the user gets."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import click

from snowdepth.cli.console import SCORE_HEADINGS, note, print_json, print_table, score_cells
from snowdepth.inference.manifest import Manifest
from snowdepth.store.folder import ModelFolder, find_folder, named_folder
from snowdepth.store.publishing import publish, set_default
from snowdepth_training.data.rows import Rows, describe_dropped
from snowdepth_training.versions.build import Draft


@dataclass(frozen=True)
class Outcome:
    models: list[Manifest] = field(repr=False)
    references: list[str]  # NAME@VERSION, for snowdepth.load
    models_dir: Path
    default: str | None
    target: str
    left_out: dict[str, str]  # columns that are not features, and why
    warnings: list[str]


def publish_drafts(folder: ModelFolder, drafts: Sequence[Draft], rows: Rows) -> Outcome:
    read_before = None if named_folder(None) else find_folder().path
    models = [publish(folder, each.manifest, each.arrays, each.files) for each in drafts]
    if skilled := [model for model in models if model.beats_mean]:
        best = min(skilled, key=lambda model: model.scores.rmse)
        set_default(folder, best.name, only_if_unset=True)
    warnings = [
        f"{model.name}@{current} stays current, as {model.name} is the default and version "
        f"{model.version} does not beat the mean."
        for model in models
        if (current := folder.current(model.name)) < model.version
    ]
    if read_before and read_before != find_folder().path:
        warnings.append(
            "Commands run from here now read ./models, which hides the shipped models. "
            f"To use those, pass --models-dir {shlex.quote(str(read_before))}"
        )
    references = [f"{model.name}@{model.version}" for model in models]
    return Outcome(
        models,
        references,
        folder.path,
        folder.default(),
        rows.target_column,
        rows.left_out,
        warnings,
    )


def print_outcome(outcome: Outcome, as_json: bool) -> None:
    if as_json:
        models = [model.model_dump(mode="json") for model in outcome.models]
        print_json(vars(outcome) | {"models": models, "models_dir": str(outcome.models_dir)})
    else:
        _print_inputs(outcome)
        _print_scores(outcome)
        _print_notes(outcome.models)
        _print_next_steps(outcome)
    for warning in outcome.warnings:
        note(f"Warning: {warning}")


def _print_inputs(outcome: Outcome) -> None:
    first = outcome.models[0]
    click.echo(f"Rows:       {first.data.rows:,} used, {describe_dropped(first.data.dropped)}")
    click.echo(f"Target:     {outcome.target}")
    click.echo(f"Features:   {', '.join(first.feature_names)}")
    for reason in dict.fromkeys(outcome.left_out.values()):
        columns = (repr(name) for name, why in outcome.left_out.items() if why == reason)
        click.echo(f"Left out:   {', '.join(columns)} ({reason})")
    click.echo(f"Validation: {first.validation.description}\n")


def _print_scores(outcome: Outcome) -> None:
    lines = []
    for reference, model in zip(outcome.references, outcome.models, strict=True):
        checks = model.validation
        random_split = f"{checks.random_split.rmse:.3f}" if checks.random_split else "-"
        interval = f"{checks.interval_coverage:.0%} in {checks.interval_width:.2f} m"
        lines.append([reference, *score_cells(model.scores), random_split, interval])
    lines.append(["always the mean", *score_cells(checks.mean_baseline), "", ""])
    print_table(("model", *SCORE_HEADINGS, "random-split RMSE", "90% interval"), lines)
    click.echo()


def _print_notes(models: Sequence[Manifest]) -> None:
    for text in dict.fromkeys(text for model in models for text in model.notes):
        names = [model.name for model in models if text in model.notes]
        click.echo(f"{'Note' if len(names) == len(models) > 1 else ', '.join(names)}: {text}")


def _print_next_steps(outcome: Outcome) -> None:
    best = min(outcome.models, key=lambda model: model.scores.rmse)
    is_read = (named_folder(None) or find_folder()).path == outcome.models_dir
    where = "" if is_read else f" --models-dir {shlex.quote(str(outcome.models_dir))}"
    default = f"The default is {outcome.default}" if outcome.default else "There is no default"
    click.echo(f"\nPublished in {outcome.models_dir}. {default}.")
    if best.beats_mean:
        click.echo(f"  snowdepth predict TABLE --model {best.name}{where}")
        if outcome.default != best.name:
            click.echo(f"  snowdepth models default {best.name}{where}")
    click.echo(f"  snowdepth report {best.name} -o report.html{where}")
