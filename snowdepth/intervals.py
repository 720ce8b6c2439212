"""The 90% conformal interval around a depth."""

import numpy as np

from snowdepth.arrays import Array, Floats, Stored, Values
from snowdepth.stored import take

LEVEL = 0.9


def export_intervals(half_width: float) -> dict[str, Array]:
    return {"half_width": np.array(half_width, np.float64)}


class Intervals:
    def __init__(self, stored: Stored, features: int, prototypes: int) -> None:
        self._half_width = float(take(stored, "half_width", np.float64))

    def bounds(
        self, values: Values, depth: Floats, nearest: Array, distance: Floats
    ) -> tuple[Floats, Floats]:
        """Lower and upper bounds. Depth is not yet clipped at 0, and far rows can overflow."""
        return depth - self._half_width, depth + self._half_width
