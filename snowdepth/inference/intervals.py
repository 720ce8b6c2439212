"""The 90% conformal interval around a depth, wider where rows like it were harder to predict.

Its half-width is a product of small tables: a curve over each feature, over the depth and over the
distance to the nearest prototype, a factor for that prototype, and the conformal quantile of the
depth's band. snowdepth_training.uncertainty.intervals fits them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snowdepth.arrays import Array, Floats, Stored, Values
from snowdepth.kernels.jit import inlined, kernel
from snowdepth.predictors.stored_arrays import require, take

LEVEL = 0.9
KNOTS = 8


class Difficulty(NamedTuple):
    """The curves are for each feature, then depth, then distance, and are flat past their ends."""

    spans: Floats  # (curves, 2): where the first and the last of a curve's even knots lie
    curves: Floats  # (curves, KNOTS)
    by_prototype: Floats


def export_intervals(
    half_widths: ArrayLike, band_edges: ArrayLike = (), difficulty: Difficulty | None = None
) -> dict[str, Array]:
    """`half_widths` has an entry for each band of depth. One number gives a constant interval."""
    parts = {"half_widths": np.atleast_1d(half_widths), "band_edges": band_edges}
    if difficulty:
        parts |= difficulty._asdict()
    return {f"interval_{name}": np.asarray(part, np.float64) for name, part in parts.items()}


class Intervals:
    def __init__(self, stored: Stored, features: int, prototypes: int) -> None:
        curves = features + 2
        edges = take(stored, "interval_band_edges", np.float64, None)
        half_widths = take(stored, "interval_half_widths", np.float64, len(edges) + 1)
        if "interval_curves" in stored:
            spans = take(stored, "interval_spans", np.float64, curves, 2)
            knots = take(stored, "interval_curves", np.float64, curves, KNOTS)
            by_prototype = take(stored, "interval_by_prototype", np.float64, prototypes)
        else:
            spans = np.tile([0.0, 1.0], (curves, 1))
            knots, by_prototype = np.ones((curves, KNOTS)), np.ones(prototypes)
        require((spans[:, 1] > spans[:, 0]).all(), "an interval's curve has no length")
        require(min(map(np.min, (half_widths, knots, by_prototype))) >= 0, "a width is negative")
        # Each array that a kernel is handed costs time in a one-row call, so they are joined.
        self._curves = np.column_stack([spans[:, 0], (KNOTS - 1) / np.diff(spans), knots])
        self._bands = np.column_stack([[-np.inf, *edges], half_widths])
        self._by_prototype = by_prototype

    def bounds(
        self, values: Values, depth: Floats, nearest: Array, distance: Floats
    ) -> tuple[Floats, Floats]:
        """Lower and upper bounds. Depth is not yet clipped at 0, and far rows can overflow."""
        return _bounds(
            values, depth, nearest, distance, self._curves, self._bands, self._by_prototype
        )


@inlined
def _follow(curve: Floats, inputs: Floats, product: Floats) -> None:
    """`curve` is its first knot's place, its knots per unit, and then its knots."""
    start, density = curve[0], curve[1]
    for row in range(len(product)):
        place = (inputs[row] - start) * density
        # Summing the rise of every segment vectorises, where looking up one segment does not.
        height = curve[2]
        for knot in range(KNOTS - 1):
            part = place - knot
            part = part if part > 0 else 0.0
            height += (part if part < 1 else 1.0) * (curve[knot + 3] - curve[knot + 2])
        product[row] *= height


@kernel
def _bounds(
    values: Values,
    depth: Floats,
    nearest: Array,
    distance: Floats,
    curves: Floats,
    bands: Floats,
    by_prototype: Floats,
) -> tuple[Floats, Floats]:
    features, rows = values.shape
    lower, upper = np.empty(rows), np.empty(rows)
    centre, half = lower, upper
    for row in range(rows):
        centre[row] = max(depth[row], 0.0)
        band = 0
        for higher in range(1, len(bands)):
            band += centre[row] > bands[higher, 0]
        half[row] = bands[band, 1] * by_prototype[nearest[row]]
    for feature in range(features):
        _follow(curves[feature], values[feature], half)
    _follow(curves[features], centre, half)
    _follow(curves[features + 1], distance, half)
    for row in range(rows):
        lower[row], upper[row] = centre[row] - half[row], centre[row] + half[row]
    return lower, upper
