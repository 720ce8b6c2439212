"""A layer's Gaussian mean, in time and memory that do not grow with the Gaussian's width.

Pixels are summed into cells of up to a third of its standard deviation, counted from the grid's
corner. The cells are smoothed and interpolated, so no pixel depends on its window.
"""

import math
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
from rasterio.windows import Window

from snowdepth.arrays import Array, Floats
from snowdepth.features.checks import limits_of
from snowdepth.kernels.jit import inlined, kernel
from snowdepth.scenes.scene import Scene

_TILE = 512  # pixels, as in a map's windows and most files' blocks
_REACH = 3  # standard deviations
_CACHE_BYTES = 48 * 2**20
# Cells of fewer pixels reach so little beyond a window that summing them again beats keeping them.
_KEPT_CELL = 16


class GaussianMean:
    """Of the pixels that have a value. With `regions`, each of that layer's codes is on its own.

    A pixel has no mean if less than `least_weight` of its Gaussian lies on such pixels.
    """

    def __init__(
        self,
        scene: Scene,
        layer: str,
        metres: float,
        regions: str | None = None,
        least_weight: float = 1e-3,
    ) -> None:
        self._scene, self._layer, self._regions = scene, layer, regions
        self._least_weight = least_weight
        pixels = metres / np.array(scene.grid.pixel_size()[::-1])  # down, and across
        self._cell = 2 ** np.log2(pixels / 3).clip(0, math.log2(_TILE)).astype(int)
        # Summing into cells and interpolating between them smooth a little by themselves.
        sigma = np.sqrt((pixels / self._cell) ** 2 - (self._cell > 1) / 4)
        self._margin = np.ceil(_REACH * sigma).astype(int)
        self._down, self._across = map(_bell, sigma, self._margin)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tile"}

    def __call__(self, window: Window) -> Floats:
        return self._over(window, is_spread=False)

    def spread(self, window: Window) -> Floats:
        """The standard deviation of the cells under the same Gaussian."""
        return self._over(window, is_spread=True)

    def _over(self, window: Window, *, is_spread: bool) -> Floats:
        rows, columns = (
            (np.arange(*span) + 0.5) / cell - 0.5
            for span, cell in zip(window.toranges(), self._cell, strict=True)
        )
        first = np.floor([rows[0], columns[0]]).astype(int) - self._margin
        end = np.floor([rows[-1], columns[-1]]).astype(int) + self._margin + 2
        cells, ours = self._cells(first, end), self._read_regions(window)
        rows, columns = rows - first[0] - self._margin[0], columns - first[1] - self._margin[1]
        smooth = partial(_smooth, self._down, self._across)
        pixels = np.full(ours.shape, np.nan)
        for region in np.unique(cells[2][cells[1] > 0]) if self._regions else [0.0]:
            sums, counts = np.where(cells[2] == region, cells[:2], 0)
            weight = smooth(counts)
            weight[weight < self._least_weight * self._cell.prod()] = np.nan
            coarse = smooth(sums) / weight
            if is_spread:
                squares = smooth(sums**2 / np.maximum(counts, 1)) / weight
                coarse = np.sqrt(np.maximum(squares - coarse**2, 0))
            _interpolate(coarse, rows, columns, ours, region, pixels)
        return pixels

    def _read_regions(self, window: Window) -> Floats:
        if self._regions:
            regions: Floats = self._scene.read([self._regions], window)[0]
            return regions
        return np.zeros((window.height, window.width))

    def _cells(self, first: Array, end: Array) -> Floats:
        """Each cell's sum, count and region. Those past the grid's edge are empty."""
        if self._cell.prod() < _KEPT_CELL:
            return self._sum(first, end)
        grid, side = self._scene.grid, _TILE // self._cell
        cells = np.zeros((3, *(end - first)))
        tiles = -(-np.array([grid.height, grid.width]) // _TILE)
        low, high = np.maximum(first // side, 0), np.minimum(-(-end // side), tiles)
        for row in range(low[0], high[0]):
            for column in range(low[1], high[1]):
                corner = side * (row, column)
                start, stop = np.maximum(corner, first), np.minimum(corner + side, end)
                part = self._tile(row, column)[:, *map(slice, start - corner, stop - corner)]
                cells[:, *map(slice, start - first, stop - first)] = part
        return cells

    @cached_property
    def _tile(self) -> Any:
        tile_bytes = 3 * 8 * int(np.prod(_TILE // self._cell))
        return lru_cache(_CACHE_BYTES // tile_bytes)(self._sum_tile)

    def _sum_tile(self, row: int, column: int) -> Floats:
        side = _TILE // self._cell
        return self._sum(side * (row, column), side * (row + 1, column + 1))

    def _sum(self, first: Array, end: Array) -> Floats:
        cells, limits = np.zeros((3, *(end - first))), limits_of([self._layer])[0]
        inside = np.maximum(first, 0)
        (top, left), (bottom, right) = (inside * self._cell).tolist(), (end * self._cell).tolist()
        window = Window(left, top, right - left, bottom - top).intersection(self._scene.grid.whole)
        pixels, regions = self._scene.read([self._layer], window)[0], self._read_regions(window)
        corner, size = (inside - first).tolist(), self._cell.tolist()
        _sum_cells(pixels, regions, tuple(size), limits, cells, tuple(corner))
        return cells


def _bell(sigma: float, margin: int) -> Floats:
    heights = np.exp(-0.5 * (np.arange(-margin, margin + 1) / sigma) ** 2)
    return np.asarray(heights / heights.sum())


@kernel
def _sum_cells(
    pixels: Floats,
    regions: Floats,
    size: tuple[int, int],
    limits: Floats,
    cells: Floats,
    corner: tuple[int, int],
) -> None:
    """From the cell at `corner` on. One on a border counts for its first pixel's region alone."""
    (tall, wide), low, high = size, limits[0], limits[1]
    for row in range(pixels.shape[0]):
        i = corner[0] + row // tall
        for across in range(-(-pixels.shape[1] // wide)):
            j = corner[1] + across
            total, count, region = cells[0, i, j], cells[1, i, j], cells[2, i, j]
            for column in range(across * wide, min((across + 1) * wide, pixels.shape[1])):
                value, its = pixels[row, column], regions[row, column]
                if low <= value <= high and (its == region or (count == 0 and its == its)):
                    total, count, region = total + value, count + 1, its
            cells[0, i, j], cells[1, i, j], cells[2, i, j] = total, count, region


@inlined
def _add_share(total: Floats, share: float, part: Floats) -> None:
    for at in range(len(total)):
        total[at] += share * part[at]


@kernel
def _smooth(down: Floats, across: Floats, cells: Floats) -> Floats:
    """Those cells that have the whole of both bells. SciPy's filter takes several times as long."""
    smooth = np.zeros((len(cells) - len(down) + 1, cells.shape[1] - len(across) + 1))
    for row in range(len(smooth)):
        line = np.zeros(cells.shape[1])
        for step in range(len(down)):
            _add_share(line, down[step], cells[row + step])
        for step in range(len(across)):
            _add_share(smooth[row], across[step], line[step:])
    return smooth


@kernel
def _interpolate(
    coarse: Floats, rows: Floats, columns: Floats, regions: Floats, region: float, out: Floats
) -> None:
    """Bilinear, for the pixels of one region."""
    for row in range(len(rows)):
        i = int(rows[row])
        line = coarse[i] + (rows[row] - i) * (coarse[i + 1] - coarse[i])
        for column in range(len(columns)):
            if regions[row, column] == region:
                j = int(columns[column])
                out[row, column] = line[j] + (columns[column] - j) * (line[j + 1] - line[j])
