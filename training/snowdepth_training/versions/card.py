"""The parts of a manifest that describe the rows, and the cautions that go with the scores."""

from importlib.metadata import version

import numpy as np

from snowdepth.arrays import Floats
from snowdepth.features.derivations import LOCAL_PHASES, derivation_named
from snowdepth.features.quantities import quantity
from snowdepth.inference.manifest import ColumnSummary, Histogram
from snowdepth.scores import Scores
from snowdepth_training.data.datasets import DATASETS
from snowdepth_training.data.rows import Rows

# Gains in RMSE over the mean. Features of pure noise can reach the first by luck.
_SOME_SKILL, _USEFUL_SKILL = 0.01, 0.05
_FEW_ROWS = 200


def summarise(name: str, column: Floats) -> ColumnSummary:
    # Edges lie between values, so that a value read back with fewer digits stays in its bin.
    distinct = np.unique(column)
    below = np.unique(distinct.searchsorted(np.quantile(column, np.arange(1, 10) / 10), "right"))
    below = np.unique(below.clip(max=len(distinct) - 1))
    edges = (distinct[below[below > 0] - 1] + distinct[below[below > 0]]) / 2
    counts = np.bincount(edges.searchsorted(column), minlength=len(edges) + 1)
    return ColumnSummary(
        name=name,
        unit=(derivation_named(name) or quantity(name)).unit,
        min=column.min(),
        max=column.max(),
        mean=column.mean(),
        std=column.std(),
        quartiles=tuple(np.quantile(column, [0.25, 0.5, 0.75])),
        histogram=Histogram(edges=edges.tolist(), counts=counts.tolist()),
    )


def shares(features: tuple[str, ...], losses: Floats) -> dict[str, float]:
    losses = np.maximum(losses, 0) if losses.max() > 0 else np.ones(len(losses))
    return dict(zip(features, (losses / losses.sum()).tolist(), strict=True))


def libraries() -> dict[str, str]:
    return {name: version(name) for name in ("snowdepth", "numpy", "scikit-learn")}


def gain(scores: Scores, baseline: Scores) -> float:
    return 1 - scores.rmse / baseline.rmse


def beats_mean(scores: Scores, baseline: Scores) -> bool:
    return gain(scores, baseline) >= _SOME_SKILL


def skill_notes(scores: Scores, baseline: Scores) -> list[str]:
    better = gain(scores, baseline)
    figures = f"(RMSE {scores.rmse:.3f} m against {baseline.rmse:.3f} m)"
    if better < _SOME_SKILL:
        how = f"{-better:.0%} worse than" if better <= -_SOME_SKILL else "no better than"
        return [
            f"No skill: it does not beat the mean. It is {how} always predicting the mean depth "
            f"{figures}, so do not rely on it."
        ]
    if better < _USEFUL_SKILL:
        return [
            f"Next to no skill: it is only {better:.0%} better than always predicting the mean "
            f"depth {figures}."
        ]
    return []


def data_notes(rows: Rows) -> list[str]:
    notes = []
    if rows.scene.simulated:
        notes.append("The rows are simulated, so the scores say nothing about real snow.")
    if len(rows.depth) < _FEW_ROWS:
        notes.append(f"With only {len(rows.depth)} rows, the scores and intervals are rough.")
    return notes


def phase_note(rows: Rows) -> str | None:
    if not (local := [each for each in LOCAL_PHASES if each.name in rows.features]):
        return None
    return (
        f"Its phase is less its own trend (a Gaussian of {local[0].metres} m), which removes "
        "offsets and most of the air, but also hides broader patterns in the snow."
    )


def fold_notes(rows: Rows) -> list[str]:
    """Without coordinates, how well the folds keep neighbours together rests on the rows' order."""
    if rows.coordinates is not None:
        return []
    if rows.data.sha256 == DATASETS["radar"].sha256:
        return [
            "Even folds of consecutive rows flatter a model of this table: the rows are scan lines "
            "of one small patch, and neighbouring lines cross the same drifts."
        ]
    if np.var(np.diff(rows.depth)) > 1.6 * np.var(rows.depth):  # row-to-row correlation below 0.2
        return [
            "The rows have no coordinates and are in no spatial order, so these folds cannot keep "
            "neighbours together. Errors on new ground may be larger."
        ]
    return [
        "The rows have no coordinates. Even folds of consecutive rows flatter a model if rows far "
        "apart in the table are near each other on the ground."
    ]
