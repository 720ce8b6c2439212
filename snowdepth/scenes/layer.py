"""One named quantity on its own grid, whatever kind of file holds it."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np
from rasterio.windows import Window

from snowdepth.arrays import Array
from snowdepth.features.derivations import COMPONENT
from snowdepth.features.provenance import Provenance
from snowdepth.features.quantities import LARGEST, NODATA, identify
from snowdepth.scenes.grid import Grid

if TYPE_CHECKING:
    import xarray as xr

File: TypeAlias = str | os.PathLike[str]
LayerSource: TypeAlias = "File | xr.DataArray"

WRAPPED_PHASE = "wrapped_phase"
NO_COMPONENT = (0, 65535)  # not reliably unwrapped, and the fill
# Lidar noise dips below 0 on bare ground, and leaving the dips out of a mean would bias it.
LOWEST_DEPTH = -10.0  # m
# Of the unit vector from the ground to the sensor.
LOOK_EAST, LOOK_NORTH = "look_east", "look_north"
# Layers that say how the radar saw the ground, and are not features.
AUXILIARY = (COMPONENT, LOOK_EAST, LOOK_NORTH)
_SPELLINGS = {
    WRAPPED_PHASE: re.compile(r"(wrapped_?phase|wrapped|int|interferogram)(_rad)?"),
    COMPONENT: re.compile(r"conn(ect|ected)?_?comp(onents?)?"),
}


def identify_layer(name: str) -> tuple[str, float]:
    """A layer's canonical name, and the factor to its canonical unit."""
    canonical, factor = identify(name)
    spelt = (each for each, spellings in _SPELLINGS.items() if spellings.fullmatch(canonical))
    return next(spelt, canonical), factor


def is_wrapped(name: str) -> bool:
    """Whether a canonical name, such as wrapped_phase_vv, stands for an angle on a circle."""
    return "wrapped" in name.split("_")


@dataclass(eq=False)
class Layer(ABC):
    """Any thread may read a layer, and it can be pickled for a worker that sees the same file."""

    name: str
    file: str
    grid: Grid
    provenance: Provenance
    # Whether the values are codes, which must not be averaged.
    is_classes: bool = field(default=False, kw_only=True)
    # For a direction, the two values at which its circle closes, such as 0 and 360.
    circle: tuple[float, float] | None = field(default=None, kw_only=True)
    # For an incidence angle: whether it takes no account of the ground's slope.
    to_ellipsoid: bool = field(default=False, kw_only=True)
    # What a stated unit has multiplied the stored values by.
    unit_factor: float = field(default=1.0, kw_only=True)

    @abstractmethod
    def read(self, window: Window) -> Array:
        """Pixels in the canonical unit, NaN where missing. Wrapped phase may be complex."""

    def read_components(self, window: Window) -> Array | None:
        """For unwrapped phase, each pixel's connected component, if that is known."""
        return None

    def with_corrections(self, names: Collection[str]) -> Self:
        """The layer with just these screens subtracted, as far as its product holds them."""
        return self

    def cached_bytes(self, metres: float) -> float:
        """What GDAL must keep so that a row of windows this tall decodes no block twice."""
        return 0

    def close(self) -> None:  # noqa: B027
        """Let go of the file until the next read."""

    def __str__(self) -> str:
        return f"{self.name} ({self.file})"


@dataclass
class Product:
    """The layers that one radar product holds."""

    layers: list[Layer]
    notes: list[str] = field(default_factory=list)
    # Why the product lacks a layer that a model may ask for.
    absent: dict[str, str] = field(default_factory=dict)


def without_fill(stored: Array, fills: tuple[float, ...]) -> Array:
    """As floats, with NaN for `fills`, -9999, infinity and the likes of -3.4e38."""
    pixels = stored.astype(np.result_type(stored.dtype, np.float32))
    missing = ~(np.abs(pixels) <= LARGEST)
    for fill in (NODATA, *fills):
        missing |= pixels == fill
    pixels[missing] = np.nan
    return pixels
