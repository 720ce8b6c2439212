"""Mountains, forest and the snow that the wind leaves on them."""

import numpy as np

from snowdepth.arrays import Array
from snowdepth.scenes.simulation.fields import Field, Places

MEAN_ELEVATION = 3050.0  # m
_RELIEF = 150.0  # m, as a standard deviation; slopes are about 12 degrees


class Landscape:
    """The wind is from the west, and so is the radar, whose swath is `width` metres."""

    def __init__(self, seed: int, width: float) -> None:
        random = np.random.default_rng(seed)
        self._width = width
        self._terrain = Field(random, 250, 12_000, power=1, waves=48)
        self._drifts = Field(random, 40, 400)
        self._forest = Field(random, 80, 900)

    def __call__(self, at: Places) -> dict[str, Array]:
        """`elevation`, `vegetation_height`, local `incidence_angle` and `true_depth`."""
        relief = self._terrain(at)
        eastward, northward = (_RELIEF * slope for slope in self._terrain.slopes(at))
        trees = np.clip(9 * (self._forest(at) - 0.4), 0, 20)
        drifted = 1.2 + 0.15 * relief - 1.2 * eastward + 0.2 * self._drifts(at)
        look = (0.7 + 0.15 * at.east / self._width).astype(np.float32)
        facing = (np.cos(look) + eastward * np.sin(look)) / np.sqrt(1 + eastward**2 + northward**2)
        return {
            "elevation": MEAN_ELEVATION + _RELIEF * relief,
            "vegetation_height": trees,
            "incidence_angle": np.arccos(np.minimum(facing, 1)),
            "true_depth": np.maximum(drifted * (1 - 0.015 * trees), 0),
        }
