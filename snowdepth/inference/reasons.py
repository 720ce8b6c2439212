"""The cause of each row that is not `ok`, and the feature that is most to blame."""

import numpy as np

from snowdepth.answers import Answers, Status
from snowdepth.arrays import Array, Floats, Values
from snowdepth.features.checks import describe_fault, limits_of
from snowdepth.features.quantities import quantity
from snowdepth.inference.applicability import Applicability
from snowdepth.inference.causes import Cause, clause, training_range, with_unit
from snowdepth.inference.guard import Guard, Situation
from snowdepth.inference.manifest import Manifest


class Reasons:
    """Worked out after the answers, so that rows which are `ok` pay nothing for it."""

    def __init__(self, manifest: Manifest, applicability: Applicability, guard: Guard) -> None:
        self._manifest, self._applicability, self._guard = manifest, applicability, guard
        self._limits = limits_of(manifest.feature_names).T[..., None]
        self._range = np.array([(each.min, each.max) for each in manifest.features]).T[..., None]

    def count(self, values: Values, answers: Answers, situation: Situation | None) -> Array:
        """The rows that have no depth, as (causes, features). Those of blocks can be added."""
        shape = len(Cause), len(values)
        rows = np.flatnonzero(np.isnan(answers.snow_depth))
        causes, features = self._blame(values, answers.status, situation, rows)
        cells = causes * len(values) + features
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    def describe(self, values: Values, answers: Answers, situation: Situation | None) -> list[str]:
        """A sentence or two for each row, and nothing for one that is `ok`."""
        reasons, rows = [""] * len(answers.status), np.flatnonzero(answers.status)
        causes, features = self._blame(values, answers.status, situation, rows)
        for row, cause, feature in zip(rows, causes.tolist(), features.tolist(), strict=True):
            reasons[row] = self._sentence(Cause(cause), feature, values[:, row])
        return reasons

    def _blame(
        self, values: Values, status: Array, situation: Situation | None, rows: Array
    ) -> tuple[Array, Array]:
        """Each of `rows` has one cause and one feature, which is 0 if the cause needs none."""
        causes, features = np.zeros((2, len(rows)), np.intp)
        status = status[rows]
        if situation:
            if situation.distance is not None:
                causes[self._guard.is_too_far(situation.distance[rows])] = Cause.FAR
            if situation.foreign is not None:
                causes = np.where(situation.foreign[rows], situation.foreign[rows], causes)
        for chosen, blame in (
            ((status == Status.OUTSIDE) & (causes == Cause.NONE), self._unlike),
            (status == Status.MISSING, self._missing),
            (status == Status.INVALID, self._invalid),
        ):
            if chosen.any():
                causes[chosen], features[chosen] = blame(values.take(rows[chosen], axis=1))
        return causes, features

    def _missing(self, values: Values) -> tuple[Array, Array]:
        absent = np.isnan(values)
        is_empty = absent.all(axis=0) & (len(values) > 1)
        return np.where(is_empty, Cause.EMPTY, Cause.MISSING), absent.argmax(axis=0)

    def _invalid(self, values: Values) -> tuple[Array, Array]:
        impossible = (values < self._limits[0]) | (values > self._limits[1])
        return np.array(Cause.INVALID), impossible.argmax(axis=0)

    def _unlike(self, values: Values) -> tuple[Array, Array]:
        """The feature that is farthest beyond its range, or else from the nearest prototype."""
        area = self._applicability
        beyond = np.maximum(self._range[0] - values, values - self._range[1]) / area.spread
        causes, features = np.full(values.shape[1], Cause.BEYOND_RANGE), beyond.argmax(axis=0)
        if (within := beyond.max(axis=0) <= 0).any():
            features[within], is_rare = area.least_usual(values.compress(within, axis=1))
            causes[within] = np.where(is_rare, Cause.RARE, Cause.COMBINATION)
        return causes, features

    def _sentence(self, cause: Cause, at: int, row: Floats) -> str:
        manifest = self._manifest
        feature, given = manifest.features[at], list(zip(manifest.features, row, strict=True))
        if cause in (Cause.MISSING, Cause.INVALID):
            known = ((quantity(each.name), value) for each, value in given)
            return " ".join(describe_fault(q, x) for q, x in known if not q.low <= x <= q.high)
        if cause is Cause.BEYOND_RANGE:
            return " ".join(
                f"{each.name} is {with_unit(value, each, 6)}, beyond its training range of "
                f"{training_range(each, 6)}."
                for each, value in (given.pop(at), *given)
                if not each.min <= value <= each.max
            )
        stated = f"{feature.name} is {with_unit(row[at], feature, 6)}"
        if cause is Cause.RARE:
            return (
                f"{stated}, which is rare in the training data: half of them lie from "
                f"{feature.quartiles[0]:.4g} to {with_unit(feature.quartiles[2], feature)}."
            )
        if cause is Cause.COMBINATION:
            return (
                "Each value is within its training range, and only the combination is new. "
                f"Beside the others, it is least usual that {stated}."
            )
        if cause is Cause.OTHER_PAIR:
            return f"It is from another pair than the model's ({manifest.interferograms})."
        return f"{clause(cause, feature).capitalize()}."
