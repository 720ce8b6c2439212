"""Area-weighted sums over a zone, in cells: each a block of ground within one elevation band."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rasterio.windows import Window

from snowdepth.arrays import Array, Floats
from snowdepth.features.quantities import quantity
from snowdepth.kernels.jit import kernel
from snowdepth.scenes.layer import Layer
from snowdepth.scenes.resampling import read_onto
from snowdepth.scenes.snow_maps import SnowMap
from snowdepth.scenes.zones.footprint import Footprint, pixel_areas

# A zone is cut into this many blocks along its longer side.
ACROSS = 24
BLOCKS = ACROSS * ACROSS
_ELEVATION = quantity("elevation")


class Sums(NamedTuple):
    """Each is a sum of area times what it names. All but the first two are of covered ground."""

    area: Floats
    all_height: Floats
    covered: Floats
    extrapolated: Floats
    value: Floats
    value_squared: Floats
    half_width: Floats
    height: Floats
    height_squared: Floats
    height_value: Floats


_FIELDS = len(Sums._fields)


class Tally(NamedTuple):
    cells: Array  # BLOCKS * band + block
    sums: Floats  # (cells, dates, fields)


def merged(tallies: list[Tally]) -> Tally:
    cells, where = np.unique(np.concatenate([each.cells for each in tallies]), return_inverse=True)
    sums = np.zeros((len(cells), *tallies[0].sums.shape[1:]))
    np.add.at(sums, where, np.concatenate([each.sums for each in tallies]))
    in_zone = sums[:, 0, 0] > 0
    return Tally(cells[in_zone], sums[in_zone])


def block_side(zone: Footprint) -> float:
    """In pixels."""
    return float((zone.bounds[2:] - zone.bounds[:2]).max() / ACROSS)


@dataclass
class Tallier:
    """Band 0 is ground of unknown height, and the others count up from the lowest on Earth."""

    snow: SnowMap
    dem: Layer | None
    band_metres: float

    def band_floor(self, band: Array) -> Floats:
        return np.where(band > 0, (band - 1 + self._lowest_band) * self.band_metres, np.nan)

    @property
    def _lowest_band(self) -> float:
        return _ELEVATION.low // self.band_metres

    def on_map(self, zones: list[Footprint], window: Window) -> list[Tally]:
        areas, heights = pixel_areas(self.snow.grid, window), self._heights(zones[0], window)
        parts, tallies = [], []
        for zone in zones:
            part = zone.within(window) or window
            rows, columns = (np.arange(*span) + 0.5 for span in part.toranges())
            corner = (part.col_off - window.col_off, part.row_off - window.row_off)
            inner = Window(*corner, part.width, part.height).toslices()
            cells, slots = self._cells(zone, columns, rows, heights[inner])
            parts.append((inner, slots, zone.shares(part) * areas[inner]))
            tallies.append(Tally(cells, np.zeros((len(cells), self.snow.steps, _FIELDS))))
        for step in range(self.snow.steps):
            planes = (heights, *self.snow.read(step, window))
            for (inner, slots, ground), tally in zip(parts, tallies, strict=True):
                pixels = (np.ascontiguousarray(plane[inner]) for plane in planes)
                tally.sums[:, step] = _sum(len(tally.cells), slots, ground, *pixels)
        return tallies

    def off_map(self, zone: Footprint, part: Footprint) -> Tally:
        """`part` is on a grid of its own, whose axes are those of the zone's."""
        window, to_zone = part.grid.whole, ~zone.grid.transform @ part.grid.transform
        columns = to_zone.c + to_zone.a * (np.arange(window.width) + 0.5)
        rows = to_zone.f + to_zone.e * (np.arange(window.height) + 0.5)
        heights = self._heights(part, window)
        cells, slots = self._cells(zone, columns, rows, heights)
        ground = part.shares(window) * pixel_areas(part.grid, window)
        nothing = np.full_like(heights, np.nan)
        sums = _sum(len(cells), slots, ground, heights, nothing, nothing, nothing > 0)
        return Tally(cells, np.repeat(sums[:, None], self.snow.steps, axis=1))

    def _heights(self, zone: Footprint, window: Window) -> Array:
        if self.dem is None:
            return np.full((window.height, window.width), np.nan, np.float32)
        heights = read_onto(self.dem, zone.grid, window).astype(np.float32)
        heights[(heights < _ELEVATION.low) | (heights > _ELEVATION.high)] = np.nan
        return heights

    def _cells(
        self, zone: Footprint, columns: Floats, rows: Floats, heights: Array
    ) -> tuple[Array, Array]:
        """The cells that occur, and for each pixel, which of them it lies in."""
        across, down = (
            np.clip((places - start) // block_side(zone), 0, ACROSS - 1).astype(np.intp)
            for places, start in zip((columns, rows), zone.bounds, strict=False)
        )
        cells = ACROSS * down[:, None] + across
        if self.dem:
            bands = np.floor(heights / np.float64(self.band_metres)) + (1 - self._lowest_band)
            cells += BLOCKS * np.fmax(bands, 0).astype(np.intp)
        occurs = np.bincount(cells.ravel()) > 0
        return np.flatnonzero(occurs), (np.cumsum(occurs, dtype=np.int32) - 1)[cells]


@kernel
def _sum(
    cells: int,
    slots: Array,
    ground: Floats,
    heights: Array,
    values: Array,
    half_widths: Array,
    extrapolated: Array,
) -> Floats:
    """In the order of `Sums`. An unknown height counts as 0."""
    sums = np.zeros((cells, _FIELDS))
    for row in range(slots.shape[0]):
        for at in range(slots.shape[1]):
            area, value, height = ground[row, at], values[row, at], heights[row, at]
            if not area > 0:
                continue
            cell = sums[slots[row, at]]
            area_height = area * height if height == height else 0.0
            cell[0] += area
            cell[1] += area_height
            if value == value:
                cell[2] += area
                cell[3] += area * extrapolated[row, at]
                cell[4] += area * value
                cell[5] += area * value * value
                cell[6] += area * half_widths[row, at]
                if height == height:
                    cell[7] += area_height
                    cell[8] += area_height * height
                    cell[9] += area_height * value
    return sums
