"""Publishing the versions that a run has built."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from snowdepth.inference.manifest import Manifest
from snowdepth.store.folder import ModelFolder, find_folder, named_folder
from snowdepth.store.publishing import publish_all
from snowdepth.wording import option
from snowdepth_training.data.rows import Rows
from snowdepth_training.versions.build import BuiltVersion


@dataclass(frozen=True)
class TrainingSummary:
    models: list[Manifest] = field(repr=False)
    references: list[str]  # NAME@VERSION, for snowdepth.load
    models_dir: Path
    default: str | None
    target: str
    left_out: dict[str, str]  # columns that are not features, and why
    warnings: list[str]


def publish_versions(
    folder: ModelFolder, built: Sequence[BuiltVersion], rows: Rows
) -> TrainingSummary:
    read_before = None if named_folder(None) else find_folder().path
    skilled = [each.manifest for each in built if each.manifest.beats_mean]
    best = min(skilled, key=lambda model: model.scores.rmse).name if skilled else None
    contents = [(each.manifest, each.arrays, each.files) for each in built]
    models = publish_all(folder, contents, default=best)
    warnings = [
        f"{model.name}@{current} stays current, as {model.name} is the default and version "
        f"{model.version} does not beat the mean."
        for model in models
        if (current := folder.current(model.name)) < model.version
    ]
    if read_before and read_before != find_folder().path:
        warnings.append(
            "Commands run from here now read ./models, which hides the shipped models. "
            f"To use those, pass {option('models_dir', str(read_before))}"
        )
    return TrainingSummary(
        models,
        [model.reference for model in models],
        folder.path,
        folder.default(),
        rows.target_column,
        rows.left_out,
        warnings,
    )
