"""A model's scores on rows whose depth is known."""

import numpy as np
from pydantic import ConfigDict, Field

from snowdepth.answers import Status, by_status
from snowdepth.arrays import Floats
from snowdepth.display import Displayed
from snowdepth.errors import TableError
from snowdepth.features.checks import limits_of, screen
from snowdepth.features.quantities import TARGET
from snowdepth.inference.manifest import Manifest
from snowdepth.inference.model import Model
from snowdepth.scores import Scores, score, score_by_day
from snowdepth.tables.dates import read_days
from snowdepth.tables.named_columns import read_depths
from snowdepth.tables.output_columns import without_answers
from snowdepth.tables.table import Table
from snowdepth.wording import option


class Evaluation(Displayed):
    """Scores on labelled rows, beside those from the model's own validation."""

    model_config = ConfigDict(frozen=True)

    model: str
    version: int
    rows: int = Field(description="Rows given")
    statuses: dict[str, int] = Field(description="Rows given, by the status of their answer")
    dropped: dict[str, int] = Field(description="Rows that were not scored, by reason")
    scores: Scores | None = Field(description="Of the rows that got a depth; null if none did")
    scores_by_date: dict[str, Scores] = Field(description="Empty if the table has no dates")
    interval_coverage: float | None = Field(description="Share of those inside their interval")
    interval_width: float | None = Field(description="Mean width of their intervals, m")
    training_ground: Scores | None = Field(
        description="If only some rows lie on it, theirs; the other figures then leave them out"
    )
    notes: list[str]
    validation_scores: Scores
    validation_interval_coverage: float


def evaluate(
    model: Model,
    table: Table,
    *,
    extrapolate: bool = False,
    depth_column: str | None = None,
    date_column: str | None = None,
) -> Evaluation:
    """Score the depths that a caller would get: rows that are outside count only on request."""
    if not table.rows:
        raise TableError("The table has no rows to score.")
    values, days = model.read(table), read_days(table, date_column, strict=False)
    target = read_depths(without_answers(table), depth_column, option("depth_column"))[1][None]
    situation = model.guard.situate(table)
    answers = model.answer(values, situation, extrapolate=extrapolate)
    known = screen(target, limits_of((TARGET,)))[0]
    answered = ~np.isnan(answers.snow_depth)
    scored = answered & (known == Status.OK)
    seen = np.zeros(table.rows, bool)
    if situation and situation.distance is not None:
        seen = scored & (situation.distance == 0)
    notes = []
    if _is_training_table(model.manifest, target[0]):
        notes.append("The model was trained on this table, so only 'validation' is a fair score.")
    elif seen.any() and not (scored & ~seen).any():
        notes.append("Every row is on the training ground, so only 'validation' is a fair score.")
    is_mixed = seen.any() and (scored & ~seen).any()
    scored &= ~seen if is_mixed else True
    withheld = np.bincount(answers.status[~answered], minlength=len(Status))
    unknown = np.bincount(known[answered], minlength=len(Status))
    dropped = {
        "outside": withheld[Status.OUTSIDE],
        "missing feature": withheld[Status.MISSING],
        "invalid feature": withheld[Status.INVALID],
        "missing depth": unknown[Status.MISSING],
        "invalid depth": unknown[Status.INVALID],
    }
    observed, depth, lower, upper = (each[scored] for each in (target[0], *answers[:3]))
    some = len(observed) > 0
    return Evaluation(
        model=model.name,
        version=model.version,
        rows=table.rows,
        statuses=by_status(answers.counts()),
        dropped={reason: int(count) for reason, count in dropped.items() if count},
        scores=score(observed, depth) if some else None,
        scores_by_date=score_by_day(observed, depth, None if days is None else days[scored]),
        interval_coverage=np.mean((lower <= observed) & (observed <= upper)) if some else None,
        interval_width=np.mean(upper - lower) if some else None,
        training_ground=score(target[0, seen], answers.snow_depth[seen]) if is_mixed else None,
        notes=notes,
        validation_scores=model.manifest.scores,
        validation_interval_coverage=model.manifest.validation.interval_coverage,
    )


def _is_training_table(manifest: Manifest, depth: Floats) -> bool:
    """By its length and its extreme depths, which survive sorting and another file format."""
    # An imported model's table is one that it was not trained on.
    if manifest.validation.scheme == "held-out-table":
        return False
    data, target = manifest.data, manifest.target
    return len(depth) in (data.rows, data.rows + sum(data.dropped.values())) and all(
        np.isclose(depth, extreme, rtol=1e-6).any() for extreme in (target.min, target.max)
    )
