"""Mountains or a plateau, forest, and the snow that the wind leaves on them."""

from typing import NamedTuple

import numpy as np

from snowdepth.arrays import Array
from snowdepth.scenes.simulation.fields import Field, Places

MEAN_ELEVATION = 3050.0  # m


class _Terrain(NamedTuple):
    relief: float  # m, as a standard deviation
    longest: float  # m, of its waves
    power: float
    waves: int
    drift: float  # m of snow that a lee slope of 1 in 1 would gain


_MOUNTAINS = _Terrain(150.0, 12_000, 1, 48, 1.2)  # slopes of about 12 degrees
_PLATEAU = _Terrain(4.0, 3000, 0.7, 32, 8.75)


class Landscape:
    """The wind is from the west, and so is the radar, whose swath is `width` metres."""

    def __init__(self, seed: int, width: float, mountains: bool = True) -> None:
        random = np.random.default_rng(seed)
        self._width = width
        self._kind = kind = _MOUNTAINS if mountains else _PLATEAU
        self._terrain = Field(random, 250, kind.longest, kind.power, kind.waves)
        self._drifts = Field(random, 40, 400)
        self._forest = Field(random, 80, 900)

    def __call__(self, at: Places) -> dict[str, Array]:
        """`elevation`, `vegetation_height`, local `incidence_angle` and `true_depth`."""
        relief = self._terrain(at)
        eastward, northward = (self._kind.relief * slope for slope in self._terrain.slopes(at))
        trees = np.clip(9 * (self._forest(at) - 0.4), 0, 20)
        drifted = 1.2 + 0.15 * relief - self._kind.drift * eastward + 0.2 * self._drifts(at)
        look = (0.7 + 0.15 * at.east / self._width).astype(np.float32)
        facing = (np.cos(look) + eastward * np.sin(look)) / np.sqrt(1 + eastward**2 + northward**2)
        return {
            "elevation": MEAN_ELEVATION + self._kind.relief * relief,
            "vegetation_height": trees,
            "incidence_angle": np.arccos(np.minimum(facing, 1)),
            "true_depth": np.maximum(drifted * (1 - 0.015 * trees), 0),
        }
