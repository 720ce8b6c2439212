"""How far a row is from the training data: the area of applicability of Meyer and Pebesma (2021).

They measure to the nearest training row. Here it is to the nearest of a few hundred prototypes, so
a model holds no rows and the cost does not grow with the training table.
"""

from typing import Any

import numpy as np

from snowdepth.arrays import Array, Floats, Stored, Values
from snowdepth.kernels.jit import inlined, kernel
from snowdepth.kernels.lanes import LANES, at_most, load, multiply_add, repeat, store, where
from snowdepth.kernels.scratch import lane_rows
from snowdepth.predictors.stored_arrays import require, take


def export_applicability(
    centre: Floats, spread: Floats, prototypes: Array, threshold: float
) -> dict[str, Array]:
    """`prototypes` is (count, features), scaled as (value - centre) / spread."""
    return {
        "applicability_scaling": np.array([centre, spread], np.float64),
        "prototypes": np.asarray(prototypes, np.float32),
        "applicability_threshold": np.array(threshold, np.float64),
    }


class Applicability:
    def __init__(self, stored: Stored, features: int) -> None:
        self._scaling = take(stored, "applicability_scaling", np.float64, 2, features)
        self.prototypes = take(stored, "prototypes", np.float32, None, features)
        self.threshold = float(take(stored, "applicability_threshold", np.float64))
        require(len(self.prototypes) and (self._scaling[1] > 0).all(), "no usable prototypes")
        self._centre, self.spread = self._scaling[..., None]

    def nearest(self, values: Values) -> tuple[Array, Floats]:
        """Each row's nearest prototype, and its Euclidean distance in scaled feature space."""
        return _nearest(values, self._scaling, self.prototypes)

    def least_usual(self, values: Values) -> tuple[Array, Array]:
        """Each row's feature that is farthest from its nearest prototype.

        And whether that value would put the row outside whatever its other features were.
        """
        scaled = (values - self._centre) / self.spread
        features = np.abs(scaled - self.prototypes[self.nearest(values)[0]].T).argmax(axis=0)
        is_rare = np.empty(len(features), bool)
        for feature in np.unique(features):
            chosen = features == feature
            known, given = np.sort(self.prototypes[:, feature]), scaled[feature, chosen]
            first, end = known.searchsorted([given - self.threshold, given + self.threshold])
            is_rare[chosen] = first == end
        return features, is_rare

    def typical_rows(self) -> Values:
        """The prototypes in the features' own units, the most central first."""
        central = self.prototypes[np.argsort((self.prototypes**2).sum(axis=1), kind="stable")]
        return np.ascontiguousarray((central * self._scaling[1] + self._scaling[0]).T)


@inlined
def _nearer(square: Any, prototype: int, least: Any, which: Any) -> tuple[Any, Any]:
    nearer = at_most(square, least)
    return where(nearer, square, least), where(nearer, repeat(np.float32(prototype)), which)


@kernel
def _nearest(values: Values, scaling: Floats, prototypes: Array) -> tuple[Array, Floats]:
    features, rows = values.shape
    nearest, distance = np.empty(rows, np.int32), np.empty(rows)
    block = lane_rows(features + 2)
    for first in range(0, rows, LANES):
        size = min(LANES, rows - first)
        for feature in range(features):
            column = values[feature, first : first + size]
            centre, factor = scaling[0, feature], 1 / scaling[1, feature]
            store(block, feature * LANES, repeat(np.float32(0)))
            for lane in range(size):
                block[feature, lane] = (column[lane] - centre) * factor
        least, which = repeat(np.float32(np.inf)), repeat(np.float32(0))
        for one in range(0, len(prototypes), 2):  # in pairs, which share their loads
            other = min(one + 1, len(prototypes) - 1)
            to_one = to_other = repeat(np.float32(0))
            for feature in range(features):
                scaled = load(block, feature * LANES)
                gap = scaled - repeat(prototypes[one, feature])
                to_one = multiply_add(gap, gap, to_one)
                gap = scaled - repeat(prototypes[other, feature])
                to_other = multiply_add(gap, gap, to_other)
            least, which = _nearer(to_one, one, least, which)
            least, which = _nearer(to_other, other, least, which)
        store(block, features * LANES, least)
        store(block, (features + 1) * LANES, which)
        for lane in range(size):
            distance[first + lane] = np.sqrt(block[features, lane])
            nearest[first + lane] = block[features + 1, lane]
    return nearest, distance
