"""The simulator's grid, and random surfaces over it."""

import math
from typing import NamedTuple

import numpy as np
from affine import Affine
from rasterio.crs import CRS
from rasterio.windows import Window

from snowdepth.arrays import Array, Floats
from snowdepth.scenes.grid import Grid

_CORNER = Affine.translation(500_000, 4_330_000)


def simulated_grid(size: tuple[int, int], spacing: float) -> Grid:
    return Grid(CRS.from_epsg(32613), _CORNER @ Affine.scale(spacing, -spacing), *size)


class Places(NamedTuple):
    """Metres from the north-west corner, of each column and of each row."""

    east: Floats
    south: Floats


def places(grid: Grid, window: Window) -> Places:
    rows, columns = (np.arange(*span) + 0.5 for span in window.toranges())
    to_metres = ~_CORNER @ grid.transform
    return Places(to_metres.a * columns + to_metres.c, -(to_metres.e * rows + to_metres.f))


class Field:
    """A random surface of unit variance: plane waves whose height is their length to a `power`."""

    def __init__(
        self,
        random: np.random.Generator,
        shortest: float,
        longest: float,
        power: float = 0.7,
        waves: int = 32,
    ) -> None:
        lengths = np.geomspace(shortest, longest, waves)
        heading, self._phase = random.uniform(0, 2 * math.pi, (2, waves))
        self._east, self._south = 2 * math.pi / lengths * [np.cos(heading), np.sin(heading)]
        self._height = lengths**power * math.sqrt(2 / np.sum(lengths ** (2 * power)))

    def __call__(self, at: Places) -> Array:
        return self._sum(at, self._height)

    def slopes(self, at: Places) -> tuple[Array, Array]:
        """The rise for each metre eastward, and northward."""
        rise = 1j * self._height
        return self._sum(at, rise * self._east), self._sum(at, -rise * self._south)

    def _sum(self, at: Places, heights: Array) -> Array:
        across = np.exp(1j * np.outer(self._east, at.east))
        down = np.exp(1j * (np.outer(at.south, self._south) + self._phase)) * heights
        left, right = np.hstack([down.real, -down.imag]), np.vstack([across.real, across.imag])
        return np.asarray(left.astype(np.float32) @ right.astype(np.float32))
