"""A GUNW's pixels: its grids under their mask, its cubes at the ground, and its phase."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import h5py
import numpy as np
from rasterio.windows import Window
from scipy.ndimage import map_coordinates

from snowdepth.arrays import Array, Floats
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import Grid
from snowdepth.scenes.layer import NO_COMPONENT, Layer, without_fill
from snowdepth.scenes.resampling import read_onto

# The delay depends on height, so a screen taken without a DEM goes on record as another one.
_TROPOSPHERE_AT_0 = "troposphere_at_0m"


@contextmanager
def opened(path: Path) -> Iterator[h5py.File]:
    try:
        # Without locks, as network file systems often refuse them.
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, ValueError, TypeError, IndexError, ZeroDivisionError) as error:
        raise SceneError(f"Cannot read {path} as a NISAR GUNW: {error}") from error


@dataclass
class Gunw:
    path: Path
    mask: str
    # In specification 1.1 the mask flags layover and shadow.
    mask_is_flags: bool

    def is_valid(self, file: h5py.File, window: Window) -> Array:
        digits = file[self.mask][window.toslices()].astype(np.uint8)
        if self.mask_is_flags:
            return np.asarray(digits == 0)
        # The low byte's decimal digits are water, and each pass's subswath (0 for none).
        return np.asarray((digits < 100) & (digits // 10 > 0) & (digits % 10 > 0))


@dataclass
class Cube:
    """Values on a coarse lattice of height, y and x."""

    values: Array
    axes: list[Floats]

    def at(self, grid: Grid, window: Window, height: Array | float) -> Array:
        rows, columns = np.mgrid[window.toslices()] + 0.5
        x, y = grid.transform @ (columns, rows)
        # A cube spans the heights of the Earth's surface, so past it the last level will do.
        height = np.broadcast_to(height, x.shape).clip(self.axes[0].min(), self.axes[0].max())
        index = [_index(axis, at) for axis, at in zip(self.axes, (height, y, x), strict=True)]
        values = map_coordinates(self.values, np.nan_to_num(index), np.float64, 1, "nearest")
        return np.where(np.isfinite(index).all(axis=0), values, np.nan)


def _index(axis: Floats, at: Floats) -> Array:
    order = np.argsort(axis)
    return np.interp(at, axis[order], order, left=np.nan, right=np.nan)


@dataclass(eq=False)
class GridLayer(Layer):
    gunw: Gunw
    dataset: str
    fills: tuple[float, ...] = ()

    def read(self, window: Window) -> Array:
        with opened(self.gunw.path) as file:
            pixels = without_fill(file[self.dataset][window.toslices()], self.fills)
            pixels[~self.gunw.is_valid(file, window)] = np.nan
        return pixels


@dataclass(eq=False)
class CubeLayer(Layer):
    """A cube, interpolated at each pixel's place and height."""

    gunw: Gunw
    cube: Cube
    elevation: Layer | None
    factor: float = 1.0

    def read(self, window: Window) -> Array:
        height = read_onto(self.elevation, self.grid, window) if self.elevation else 0.0
        with opened(self.gunw.path) as file:
            valid = self.gunw.is_valid(file, window)
        return np.where(valid, self.cube.at(self.grid, window, height) * self.factor, np.nan)

    def close(self) -> None:
        if self.elevation:
            self.elevation.close()


@dataclass(eq=False)
class PhaseLayer(Layer):
    """Unwrapped phase, less the screens that its provenance names."""

    gunw: Gunw
    dataset: str
    components: str
    # Each a cube, or the name of a dataset on the phase's grid.
    screens: dict[str, Cube | str]
    elevation: Layer | None

    def with_corrections(self, names: Collection[str]) -> Self:
        at_0 = _TROPOSPHERE_AT_0 in names or ("troposphere" in names and not self.elevation)
        applied = tuple(
            _TROPOSPHERE_AT_0 if name == "troposphere" and at_0 else name
            for name in self.screens
            if name in names or (name == "troposphere" and at_0)
        )
        return replace(self, provenance=self.provenance.model_copy(update={"corrections": applied}))

    def read(self, window: Window) -> Array:
        part, applied = window.toslices(), self.provenance.corrections
        screens = [self.screens[name.replace(_TROPOSPHERE_AT_0, "troposphere")] for name in applied]
        with opened(self.gunw.path) as file:
            phase = without_fill(file[self.dataset][part], ())
            unreliable = np.isin(file[self.components][part], NO_COMPONENT)
            phase[unreliable | ~self.gunw.is_valid(file, window)] = np.nan
            for screen in screens:
                if isinstance(screen, str):
                    phase = phase - without_fill(file[screen][part], ())
        if cubes := [screen for screen in screens if isinstance(screen, Cube)]:
            elevation = None if _TROPOSPHERE_AT_0 in applied else self.elevation
            height = read_onto(elevation, self.grid, window) if elevation else 0.0
            phase = phase - sum(cube.at(self.grid, window, height) for cube in cubes)
        return phase

    def read_components(self, window: Window) -> Array:
        with opened(self.gunw.path) as file:
            return np.asarray(file[self.components][window.toslices()])

    def close(self) -> None:
        if self.elevation:
            self.elevation.close()
