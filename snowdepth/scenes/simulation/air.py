"""What an interferogram holds besides snow: the delay of the air, and unwrapping's offsets."""

import math
from collections.abc import Sequence

import numpy as np

from snowdepth.arrays import Array
from snowdepth.scenes.simulation.fields import Field, Places
from snowdepth.scenes.simulation.landscape import MEAN_ELEVATION

_SHORTEST_EDDY = 25.0  # m
_SEAM = 30.0  # m on each side of a border between components, which is not unwrapped


class Air:
    """One pair's delay, in radians. Its sizes hold over a square `extent` metres wide.

    `ramp` is the rise from the middle to the edge, towards `heading` (clockwise from east) or at
    random. `turbulence` is a standard deviation, and its power falls as wavenumber to the minus
    `exponent`: Kolmogorov's theory gives 8/3 for eddies wider than the moist layer is deep, and
    11/3 for smaller ones. `per_kilometre` is the delay that follows height, with a random sign.
    """

    def __init__(
        self,
        seed: int | Sequence[int],
        *,
        ramp: float = 0.5,
        heading: float | None = None,
        turbulence: float = 0.25,
        exponent: float = 8 / 3,
        per_kilometre: float = 0.5,
        extent: float = 12_000,
    ) -> None:
        random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[1]))
        drawn = random.uniform(0, 2 * math.pi)
        heading = drawn if heading is None else heading
        self._middle = extent / 2
        self._east, self._south = (ramp / self._middle * f(heading) for f in (math.cos, math.sin))
        self._per_metre = per_kilometre / 1000 * float(random.choice([-1, 1]))
        self._eddies = Field(random, _SHORTEST_EDDY, extent, power=exponent / 2 - 1, waves=128)
        lattice = np.linspace(0, extent, 101)
        self._strength = turbulence / float(self._eddies(Places(lattice, lattice)).std())

    def __call__(self, at: Places, elevation: Array) -> Array:
        east, south = at.east - self._middle, at.south[:, None] - self._middle
        delay: Array = self._strength * self._eddies(at)
        delay += self._east * east + self._south * south
        delay += self._per_metre * (elevation - MEAN_ELEVATION)
        return delay


class Components:
    """`count` bands from north to south over `height` metres, which were unwrapped apart."""

    def __init__(self, seed: int | Sequence[int], count: int, height: float) -> None:
        random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[2]))
        self._band = height / count
        self._borders = self._band * np.arange(1, count)
        self._wander = Field(random, height / 4, height)
        cycles = np.cumsum(random.choice([-2, -1, 1, 2], count))
        self._offsets = np.array([np.nan, *(random.uniform(-10, 10) + 2 * math.pi * cycles)])

    def __call__(self, at: Places) -> tuple[Array, Array]:
        """Each pixel's component from 1, and its offset in radians; 0 and NaN on a border."""
        south = at.south[:, None] + 0.05 * self._band * self._wander(Places(at.east, np.zeros(1)))
        before, after = (self._borders.searchsorted(south + side) for side in (-_SEAM, _SEAM))
        component = np.where(before == after, before + 1, 0)
        return component, self._offsets[component]
