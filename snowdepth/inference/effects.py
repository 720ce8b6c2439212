"""Each feature's share of a depth: Shapley values, as in Lundberg and Lee (2017).

A feature that is left out takes its value from a background row, and the result is the mean over
those rows. This is the interventional form, which the `shap` library's `Independent` masker gives.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from snowdepth.arrays import Array, Floats, Values
from snowdepth.predictors import Predictor
from snowdepth.threads import on_threads

# The work doubles with each feature, and beyond this it passes that of sampling several times.
MOST_EXACT = 7
# Orders of the features that are sampled for each row, spread evenly over the background.
_ORDERS = 2048
# The values that the predictor gets at once.
_BLOCK_CELLS = 2**19


class _Step(NamedTuple):
    """One way to mix a row with each background row, and what each such depth adds to an effect."""

    background: Values
    from_row: Array  # (features, background rows), or (features, 1) if it is the same for them all
    weights: Floats  # the same shape


class Shapley:
    """The same row always gets the same effects, whatever rows come with it."""

    def __init__(self, predictor: Predictor, background: Values) -> None:
        self._predictor = predictor
        features, rows = background.shape
        self._exact_steps = [*_exact_steps(background)] if features <= MOST_EXACT else []
        if not self._exact_steps:
            pairs = math.ceil(_ORDERS / 2 / rows)
            ranks = np.random.default_rng(0).random((features, pairs * rows)).argsort(axis=0)
            # With its reverse, an order is exact for all that features do alone or in twos.
            self._ranks = np.hstack([ranks, features - 1 - ranks])
            background = np.tile(background, 2 * pairs)
        self._background = background
        self._background_depths = self._depths(background)
        self.typical_depth = float(self._background_depths.mean())

    def effects(self, values: Values, threads: int = 0) -> Floats:
        """Metres, in the shape of `values`. Each row's add up to its depth less `typical_depth`."""
        size = max(1, _BLOCK_CELLS // self._background.size)
        blocks = [values[:, at : at + size] for at in range(0, values.shape[1], size)]
        with on_threads(self._block_effects, blocks, threads=threads) as effects:
            return np.hstack([values[:, :0], *effects])

    def _block_effects(self, values: Values) -> Floats:
        effects = np.zeros(values.shape)
        for background, from_row, weights in self._exact_steps or self._sampled_steps():
            if from_row.all():
                depths = self._depths(values)[:, None]
            elif from_row.any():
                mixed = np.where(from_row[:, None], values[..., None], background[:, None])
                depths = self._depths(mixed.reshape(len(values), -1)).reshape(values.shape[1], -1)
            else:
                depths = self._background_depths[None]
            if weights.shape[1] == 1:
                depths = depths.mean(axis=1, keepdims=True)
            # BLAS would start threads of its own, and sum in an order that depends on the rows.
            effects += np.einsum("fb,rb->fr", weights, depths) / weights.shape[1]
        return effects

    def _sampled_steps(self) -> Iterator[_Step]:
        for taken in range(len(self._ranks) + 1):
            last, following = self._ranks == taken - 1, self._ranks == taken
            yield _Step(self._background, self._ranks < taken, last.astype(np.float64) - following)

    def _depths(self, values: Values) -> Floats:
        """Never negative, like the depths that are reported."""
        return np.maximum(self._predictor(np.ascontiguousarray(values)), 0)


def _exact_steps(background: Values) -> Iterator[_Step]:
    features = len(background)
    # The share of all orders in which a feature comes straight after a given set of others.
    shares = [1 / (features * math.comb(features - 1, size)) for size in range(features)] + [0]
    for members in np.ndindex(*(2,) * features):
        from_row, size = np.array(members, bool), sum(members)
        weights = np.where(from_row, shares[size - 1], -shares[size])
        order = _nearest_first(background[~from_row])
        yield _Step(background.take(order, axis=1), from_row[:, None], weights[:, None])


def _nearest_first(values: Values) -> list[int]:
    """Each row is followed by the nearest that is left, as a network is quicker on like rows."""
    spread = values.std(axis=1, keepdims=True)
    scaled = values / np.where(spread, spread, 1)
    distances = np.square(scaled[..., None] - scaled[:, None]).sum(axis=0)
    order = [0]
    while len(order) < len(distances):
        distances[:, order[-1]] = np.inf
        order.append(int(distances[order[-1]].argmin()))
    return order
