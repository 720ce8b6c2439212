"""Publishing the versions that a run has built."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from snowdepth.inference.manifest import Manifest
from snowdepth.store.folder import ModelFolder
from snowdepth.store.publishing import publish_all
from snowdepth_training.data.rows import Rows
from snowdepth_training.versions.build import BuiltVersion


@dataclass(frozen=True)
class TrainingSummary:
    models: list[Manifest] = field(repr=False)
    references: list[str]  # NAME@VERSION, for snowdepth.load
    models_dir: Path | str  # an address is text
    default: str | None
    target: str
    left_out: dict[str, str]  # columns that are not features, and why
    warnings: list[str]


def publish_versions(
    folder: ModelFolder, built: Sequence[BuiltVersion], rows: Rows
) -> TrainingSummary:
    skilled = [each.manifest for each in built if each.manifest.beats_mean]
    best = min(skilled, key=lambda model: model.scores.rmse).name if skilled else None
    contents = [(each.manifest, each.arrays, each.files) for each in built]
    models = publish_all(folder, contents, default=best)
    warnings = [
        f"{model.name}@{current} stays current, as "
        + (
            "another run or a rollback chose it meanwhile."
            if model.beats_mean
            else f"{model.name} is the default and version {model.version} does not beat the mean."
        )
        for model in models
        if (current := folder.current(model.name)) < model.version
    ]
    return TrainingSummary(
        models,
        [model.reference for model in models],
        folder.location,
        folder.default(),
        rows.target_column,
        rows.left_out,
        warnings,
    )
