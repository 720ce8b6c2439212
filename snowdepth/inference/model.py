"""One version of a model, and the one path from features to answers."""

from functools import cached_property
from typing import Any

import numpy as np

from snowdepth.answers import Answers, Status
from snowdepth.arrays import Array, Floats, Stored, Values, is_instance
from snowdepth.features.checks import check_columns, check_row, limits_of, screen
from snowdepth.inference.applicability import Applicability
from snowdepth.inference.card import model_card
from snowdepth.inference.effects import Shapley
from snowdepth.inference.guard import Guard, Situation
from snowdepth.inference.intervals import Intervals
from snowdepth.inference.manifest import Manifest
from snowdepth.inference.reasons import Reasons
from snowdepth.kernels.jit import inlined, kernel
from snowdepth.predictors import Predictor, open_predictor
from snowdepth.predictors.network import Network
from snowdepth.predictors.polynomial import Polynomial
from snowdepth.tables.output_columns import EFFECT, REASON, TYPICAL_DEPTH
from snowdepth.tables.table import Column, Table
from snowdepth.tables.values import read_values, stated_factors
from snowdepth.threads import allowed_cores, kernel_threads

# Trees gain from large blocks, whose rows lie closer together, and a pickle from few calls.
# For the rest, it is best that a block stays in the cache from step to step.
_LARGE_BLOCK, _SMALL_BLOCK = 262_144, 4096
# Below this, waking a second thread costs more than it saves.
_THREAD_ROWS = 4096
_OK, _OUTSIDE = int(Status.OK), int(Status.OUTSIDE)


class Model:
    """A loaded version. It never changes, and any number of threads may use it at once."""

    def __init__(
        self, manifest: Manifest, stored: Stored, predictor: Predictor | None = None
    ) -> None:
        """`predictor` stands in for the export of a pipeline that has none."""
        self.manifest = manifest
        self.name = manifest.name
        self.version = manifest.version
        self.features = manifest.feature_names
        count = len(self.features)
        self.limits = limits_of(self.features)
        self.guard = Guard(manifest)
        self._predictor = predictor or open_predictor(stored, count)
        is_dense = isinstance(self._predictor, Network | Polynomial)
        self._block_rows = _SMALL_BLOCK if is_dense else _LARGE_BLOCK
        self._applicability = Applicability(stored, count)
        self._intervals = Intervals(stored, count, len(self._applicability.prototypes))
        self.reasons = Reasons(manifest, self._applicability, self.guard)

    def __repr__(self) -> str:
        return f"<Model {self.name}@{self.version} of {', '.join(self.features)}>"

    def _repr_html_(self) -> str:
        return model_card(self.manifest)

    def predict(
        self, data: Any, *, extrapolate: bool = False, explain: bool = False, transfer: bool = False
    ) -> Any:
        """`snow_depth`, `lower`, `upper` (m) and `status`, in the same kind of object as `data`.

        That is a pandas or Polars DataFrame, an Arrow table, a dict or an xarray Dataset.
        Rows unlike the training data get no depth unless `extrapolate` is set. `explain` adds
        `reason`, `effect_FEATURE` for each feature, and `typical_depth`. A Dataset on a grid is a
        scene, which needs `transfer` if it is not known to be the model's interferogram.
        """
        if is_instance(data, "xarray", "Dataset"):
            from snowdepth.scenes.datasets import predict_dataset

            return predict_dataset(
                self, data, extrapolate=extrapolate, explain=explain, transfer=transfer
            )
        from snowdepth.tables.in_memory import open_table

        table, wrap = open_table(data)
        values, situation = self.read(table), self.guard.situate(table)
        answers = self.answer(values, situation, extrapolate=extrapolate)
        return wrap(answers, self.explain(values, answers, situation) if explain else {})

    def read(self, table: Table, *, whole: bool = False) -> Values:
        """This model's features from a table. A column in the wrong unit is an error.

        With `whole`, for a lone row, so is any value that is missing or impossible.
        """
        values = read_values(table, self.features)
        if screen(values, self.limits)[1]:
            factors = stated_factors(table, self.features)
            (check_row if whole else check_columns)(values, self.features, factors)
        return values

    def answer(
        self,
        values: Values,
        situation: Situation | None = None,
        *,
        extrapolate: bool = False,
        threads: int = 0,
    ) -> Answers:
        """Answers for canonical values, on `threads` threads or else on all allowed cores.

        `situation` is what `guard.situate` makes of the table that the values came from.
        """
        answers = self._answer_rows(values, extrapolate, threads)
        if situation:
            self.guard.apply(answers, situation, extrapolate)
        return answers

    def explain(
        self, values: Values, answers: Answers, situation: Situation | None, *, threads: int = 0
    ) -> dict[str, Column]:
        """Why rows are not `ok`, and what each feature added to the depths that were given."""
        given = np.flatnonzero(~np.isnan(answers.snow_depth))
        typical = round(self._shapley.typical_depth, 6)
        effects = self._shapley.effects(values.take(given, axis=1), threads).round(6)
        # The largest effect takes what rounding left over, so that the digits add up.
        left_over = answers.snow_depth[given] - typical - effects.sum(axis=0)
        effects[np.abs(effects).argmax(axis=0), np.arange(len(given))] += left_over
        numbers = np.full((len(values) + 1, values.shape[1]), np.nan)
        numbers[:-1, given], numbers[-1, given] = effects.round(6) + 0.0, typical  # never -0.0
        names = (*(EFFECT + name for name in self.features), TYPICAL_DEPTH)
        reasons = self.reasons.describe(values, answers, situation)
        return {REASON: reasons, **dict(zip(names, numbers, strict=True))}

    @cached_property
    def _shapley(self) -> Shapley:
        return Shapley(self._predictor, self.prototypes())

    def prototypes(self) -> Values:
        """Up to 256 rows that stand for the training data, as (features, rows)."""
        return self._applicability.typical_rows()

    def _answer_rows(self, values: Values, extrapolate: bool, threads: int) -> Answers:
        if values.ndim != 2 or len(values) != len(self.features):
            raise ValueError(f"expected shape ({len(self.features)}, rows), not {values.shape}")
        rows = values.shape[1]
        if rows < 2 * _THREAD_ROWS:
            return self._answer_block(values, extrapolate)
        threads = min(threads or allowed_cores(), rows // _THREAD_ROWS)
        count = threads * -(-rows // (threads * self._block_rows))
        columns: list[Array] = [*np.empty((3, rows)), np.empty(rows, np.uint8)]

        def fill(thread: int) -> None:
            for block in range(thread, count, threads):
                span = slice(rows * block // count, rows * (block + 1) // count)
                parts = self._answer_block(values[:, span], extrapolate)
                for whole, part in zip(columns, parts, strict=True):
                    whole[span] = part

        others = [kernel_threads().submit(fill, thread) for thread in range(1, threads)]
        fill(0)
        for other in others:
            other.result()
        return Answers(*columns)

    def example(self) -> dict[str, float]:
        """A typical row whose answer is `ok`, in as few digits as keep it so."""
        rows = self.prototypes()[:, :20]
        for digits in (4, 6, 9, 17):
            rounded = np.array([[float(f"{x:.{digits}g}") for x in column] for column in rows])
            fine = self.answer(rounded).status == _OK
            if fine.any():
                break
        return dict(zip(self.features, rounded[:, fine.argmax()].tolist(), strict=True))

    def warm_up(self) -> None:
        """Compile or load the kernels now, so that no caller waits for them."""
        ground = self.guard.ground
        situation = Situation(distance=ground.distance(np.zeros((2, 1)))) if ground else None
        self.answer(np.array([[feature.mean] for feature in self.manifest.features]), situation)

    def _answer_block(self, values: Values, extrapolate: bool) -> Answers:
        values = np.ascontiguousarray(values, np.float64)
        status, unusable = screen(values, self.limits)
        if unusable:
            values = values.compress(status == _OK, axis=1)
        depth = self._predictor(values)
        nearest, distance = self._applicability.nearest(values)
        lower, upper = self._intervals.bounds(values, depth, nearest, distance)
        threshold = self._applicability.threshold
        numbers = _settle(status, depth, lower, upper, distance, threshold, bool(extrapolate))
        return Answers(numbers[0], numbers[1], numbers[2], status)


@inlined
def _reported(metres: float) -> float:
    """Never negative, and rounded so that every interface and batch size gives the same digits."""
    return float(np.rint(metres * 1e6) / 1e6) if metres > 0 else 0.0


@kernel
def _settle(
    status: Array,
    depth: Floats,
    lower: Floats,
    upper: Floats,
    distance: Floats,
    threshold: float,
    extrapolate: bool,
) -> Floats:
    """Spread the usable rows' numbers over all rows, and mark those that are outside."""
    numbers = np.empty((3, len(status)))
    usable = -1
    for row in range(len(status)):
        given = status[row] == _OK
        if given:
            usable += 1
            finite = abs(depth[usable]) + abs(lower[usable]) + abs(upper[usable]) < 1e30
            if not (finite and distance[usable] <= threshold):
                status[row] = _OUTSIDE
                given = extrapolate and finite
        if given:
            numbers[0, row] = _reported(depth[usable])
            numbers[1, row] = _reported(min(lower[usable], depth[usable]))
            numbers[2, row] = _reported(max(upper[usable], depth[usable]))
        else:
            numbers[0, row] = numbers[1, row] = numbers[2, row] = np.nan
    return numbers
