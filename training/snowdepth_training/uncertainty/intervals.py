"""Fit the intervals of snowdepth.inference.intervals to held-out errors.

A ridge regression learns where errors are large. Errors divided by that difficulty, on rows
that did not fit it, then give a conformal quantile for each third of predicted depth (normalised
Mondrian conformal prediction).
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from snowdepth.arrays import Array, Floats, Stored, Values
from snowdepth.inference.intervals import KNOTS, LEVEL, Difficulty, Intervals, export_intervals
from snowdepth_training.data.folds import Folds, merge_folds
from snowdepth_training.data.subsample import sample_rows
from snowdepth_training.steps import never_negative
from snowdepth_training.uncertainty.applicability import Area

# Ridge penalties, in rows' worth of evidence.
_CURVE_PENALTY, _PROTOTYPE_PENALTY = 40.0, 40.0
# Difficulty is partly noise, so it is raised to whichever power gives the narrowest intervals.
_POWERS = (0.2, 0.4, 0.6, 0.8, 1.0)
_FEWEST_IN_BAND = 100
_MOST_ROWS = 20_000


@dataclass(frozen=True)
class Calibration:
    stored: dict[str, Array]
    # Each row's interval, from parameters that were fitted without its fold.
    lower: Floats
    upper: Floats


def calibrate(
    values: Values, observed: Floats, held_out: Floats, folds: Folds, area: Area
) -> Calibration:
    errors = _Errors(values, observed, held_out, folds.of_row, area)
    sample = sample_rows(_MOST_ROWS, len(observed))
    lower, upper = np.empty((2, len(observed)))
    with threadpool_limits(1):  # the matrices are small, and the result must not vary
        for fold in range(folds.count):
            stored = errors.fit(sample[folds.of_row[sample] != fold])
            rows = np.flatnonzero(folds.of_row == fold)
            lower[rows], upper[rows] = errors.bounds(stored, rows)
        return Calibration(errors.fit(sample), never_negative(lower), upper)


def conformal_quantile(scores: Floats) -> float:
    """A new score is no larger than this, with a probability of at least LEVEL."""
    return float(np.sort(scores)[min(math.ceil(LEVEL * (len(scores) + 1)), len(scores)) - 1])


def _band_quantiles(scores: Floats, band: Array) -> Floats:
    bands = (scores[band == each] for each in range(3))
    return np.array([conformal_quantile(s if len(s) >= _FEWEST_IN_BAND else scores) for s in bands])


class _Errors:
    def __init__(
        self, values: Values, observed: Floats, held_out: Floats, fold: Array, area: Area
    ) -> None:
        self._inputs = np.vstack([values, held_out, area.distance])
        self._size = np.abs(observed - held_out)
        self._fold, self._nearest = fold, area.nearest
        low, high = np.quantile(self._inputs, [0.01, 0.99], axis=1)
        self._spans = np.column_stack([low, np.maximum(high, low + 1e-9 * (1 + np.abs(low)))])
        # A prototype has only a few rows, so it shares their evidence with its neighbours.
        prototypes = area.stored["prototypes"]
        gaps = cdist(prototypes, prototypes)
        reach = np.median(np.sort(gaps)[:, min(8, len(gaps) - 1)]) / 2 or 1
        sharing = np.exp(-0.5 * np.minimum(gaps / reach, 10) ** 2)
        self._sharing = sharing / np.linalg.norm(sharing, axis=1, keepdims=True)

    def bounds(self, stored: Stored, rows: Array) -> tuple[Floats, Floats]:
        inputs = self._inputs.take(rows, axis=1)
        intervals = Intervals(stored, len(inputs) - 2, len(self._sharing))
        return intervals.bounds(inputs[:-2], inputs[-2], self._nearest[rows], inputs[-1])

    def fit(self, rows: Array) -> dict[str, Array]:
        terms, size, depth = self._terms(rows), self._size[rows], self._inputs[-2, rows]
        part = merge_folds(self._fold[rows], 5)
        parts = [part == each for each in range(part.max() + 1)]
        products = [terms[held].T @ terms[held] for held in parts]
        whole = np.sum(products, axis=0)
        hardness = np.empty(len(rows))
        for held, product in zip(parts, products, strict=True):
            difficulty = self._difficulty(terms[~held], size[~held], whole - product)
            lower, upper = self.bounds(export_intervals(1, (), difficulty), rows[held])
            hardness[held] = np.maximum((upper - lower) / 2, 1e-9)
        edges = np.quantile(depth, [1 / 3, 2 / 3])
        band = edges.searchsorted(depth)
        quantiles = {power: _band_quantiles(size / hardness**power, band) for power in _POWERS}
        power = min(_POWERS, key=lambda each: np.mean(quantiles[each][band] * hardness**each))
        difficulty = self._difficulty(terms, size, whole, power)
        return export_intervals(quantiles[power], edges, difficulty)

    def _terms(self, rows: Array) -> Floats:
        """A constant, the weight of each curve's knots, and the weight of each prototype."""
        low, high = self._spans.T
        place = ((self._inputs[:, rows].T - low) / (high - low)).clip(0, 1) * (KNOTS - 1)
        knots = np.maximum(1 - np.abs(place[..., None] - np.arange(KNOTS)), 0)
        shares = self._sharing[self._nearest[rows]]
        return np.column_stack([np.ones(len(rows)), knots.reshape(len(rows), -1), shares])

    def _difficulty(
        self, terms: Floats, size: Floats, product: Floats, power: float = 1
    ) -> Difficulty | None:
        """Gamma regression with a log link, by Fisher scoring. `product` is terms.T @ terms."""
        if not len(size) or not (typical := np.minimum(size, np.quantile(size, 0.99)).mean()):
            return None
        counts = (1, len(self._spans) * KNOTS, len(self._sharing))
        penalty = np.repeat([0, _CURVE_PENALTY, _PROTOTYPE_PENALTY], counts)
        information = cho_factor(product + np.diag(penalty))
        weights = np.zeros(len(penalty))
        for _ in range(6):
            # No single error may count for more than eight typical ones.
            excess = np.minimum(size / typical / np.exp(terms @ weights), 8) - 1
            weights += cho_solve(information, terms.T @ excess - penalty * weights)
        _, knots, shares = np.split(power * weights, np.cumsum(counts[:2]))
        curves = np.exp(knots).reshape(-1, KNOTS)
        return Difficulty(self._spans, curves, np.exp(self._sharing @ shares))
