"""Read a layer onto another grid.

A pixel is the area-weighted mean of the source under a box the size of its footprint. The box is
never less than one source pixel, which makes it bilinear interpolation when going finer.
Directions are averaged on their circle. Classes take the one that covers most of the footprint.

GDAL's warper is not used, since its result depends on the window: it fits its approximate
transform and its scale to each one. Here a pixel's value follows from its own position alone.
"""

import math
from collections.abc import Callable

import numpy as np
from rasterio.windows import Window

from snowdepth.arrays import Array, Floats
from snowdepth.features.checks import limits_of
from snowdepth.features.quantities import TARGET
from snowdepth.kernels.jit import inlined, kernel
from snowdepth.scenes.grid import Grid
from snowdepth.scenes.layer import LOWEST_DEPTH, Layer, is_wrapped

# Positions are exact at nodes about this far apart, and interpolated between them. A projection
# bends by some L**2 / 8R over a length L, which is under 0.01 m here.
_NODE_METRES = 500
# A window that needs more source pixels than this is read in parts.
_MOST_SOURCE_PIXELS = 2**22
# Grids that agree to this share of a pixel are the same grid, stated with other rounding.
_ALIGNED = 1e-3
_LEVEL = -1.0


def read_onto(layer: Layer, grid: Grid, window: Window) -> Array:
    """A window of `grid`, with NaN where the layer has no value."""
    if (shift := _whole_pixel_shift(grid, layer.grid)) is None:
        pixels = _read_boxes(layer, footprints(grid, layer.grid, window))
    else:
        column, row = window.col_off + shift[0], window.row_off + shift[1]
        pixels = _read_padded(layer, Window(column, row, window.width, window.height))
    return np.angle(pixels) if np.iscomplexobj(pixels) else pixels


def _whole_pixel_shift(grid: Grid, source: Grid) -> tuple[int, int] | None:
    if grid.crs != source.crs:
        return None
    corners = np.array([[0, grid.width, 0], [0, 0, grid.height]], np.float64)
    shifts = grid.positions_on(source, *corners) - corners
    column, row = whole = np.round(shifts[:, 0])
    return (int(column), int(row)) if np.abs(shifts.T - whole).max() < _ALIGNED else None


def _clipped(window: Window, grid: Grid) -> Window | None:
    (top, bottom), (left, right) = np.clip(
        window.toranges(), 0, [[grid.height], [grid.width]]
    ).tolist()
    return Window(left, top, right - left, bottom - top) if bottom > top and right > left else None


def _read_padded(layer: Layer, window: Window) -> Array:
    if (part := _clipped(window, layer.grid)) is None:
        return np.full((window.height, window.width), np.nan, np.float32)
    pixels = layer.read(part)
    if part == window:
        return pixels
    top, left = part.row_off - window.row_off, part.col_off - window.col_off
    margins = (top, window.height - part.height - top), (left, window.width - part.width - left)
    return np.pad(pixels, margins, constant_values=np.nan)


def footprints(grid: Grid, source: Grid, window: Window) -> Floats:
    """For each pixel of a window: its column, row, width and height, in the source's pixels."""
    step = int(np.clip(_NODE_METRES / grid.spacing, 1, 64))
    # Nodes are counted from the corner of the grid, never from that of the window.
    rows, columns = (
        np.arange(first // step, (last - 1) // step + 2) * step + 0.5
        for first, last in window.toranges()
    )
    lattice = np.reshape(np.meshgrid(columns, rows), (2, -1))
    nodes = np.ascontiguousarray(grid.positions_on(source, *lattice))
    boxes = _boxes(nodes.reshape(2, len(rows), len(columns)), step, *window.flatten())
    if source.crs.is_geographic:
        # Nodes on either side of a global raster's seam are half the world apart, or more.
        boxes[boxes[..., 2] * step * abs(source.transform.a) > 180] = np.nan
    return boxes


def _read_boxes(layer: Layer, boxes: Floats) -> Array:
    left, top, right, bottom = _extent(boxes, layer.grid.width, layer.grid.height)
    if right <= left or bottom <= top:
        return np.full(boxes.shape[:2], np.nan)
    if (right - left) * (bottom - top) > _MOST_SOURCE_PIXELS and max(boxes.shape[:2]) > 1:
        axis = int(boxes.shape[1] > boxes.shape[0])
        halves = map(np.ascontiguousarray, np.array_split(boxes, 2, axis))
        return np.concatenate([_read_boxes(layer, half) for half in halves], axis)
    source = layer.read(window := Window(left, top, right - left, bottom - top))
    if layer.is_classes:
        return _box_modes(np.ascontiguousarray(source, np.float64), left, top, boxes)
    low, high = limits_of([layer.name])[0].tolist()
    low = LOWEST_DEPTH if layer.name == TARGET else low

    def mean(pixels: Array) -> Floats:
        return _box_means(np.ascontiguousarray(pixels, np.float64), left, top, boxes, low, high)

    if np.iscomplexobj(source):
        return np.arctan2(mean(source.imag), mean(source.real))
    if (components := layer.read_components(window)) is not None:
        # Each component has its own offset, so a mean of the phase over two is no phase at all.
        numbers = np.where(np.isnan(source), np.nan, components.astype(np.float64))
        return np.where(mean(numbers**2) - mean(numbers) ** 2 > 1e-4, np.nan, mean(source))
    circle = (-math.pi, math.pi) if is_wrapped(layer.name) else layer.circle
    return _mean_direction(source.astype(np.float64), circle, mean) if circle else mean(source)


def _mean_direction(
    source: Floats, circle: tuple[float, float], mean: Callable[[Array], Floats]
) -> Floats:
    """As plain numbers, 359 and 1 degrees would average to 180 and not to 0."""
    start, turn = circle[0], circle[1] - circle[0]
    # ArcGIS gives level ground an aspect of -1, which is no direction.
    level = (source == _LEVEL) & (start == 0)
    radians = np.where(level, np.nan, source) * (math.tau / turn)
    angle = np.arctan2(mean(np.sin(radians)), mean(np.cos(radians))) * (turn / math.tau)
    # Rounded, so that a hair west of north is 0 and not 360.
    angle = (angle - start).round(12) % turn + start
    if level.any():
        angle[np.isnan(angle) & ~np.isnan(mean(source))] = _LEVEL
    return np.asarray(angle)


@kernel
def _boxes(lattice: Floats, step: int, left: int, top: int, width: int, height: int) -> Floats:
    boxes = np.empty((height, width, 4))
    for row in range(height):
        i, down = (top + row) // step - top // step, (top + row) % step / step
        for j in range(lattice.shape[2] - 1):
            first = (left // step + j) * step - left
            for axis, nodes in enumerate(lattice):
                per_row = nodes[i + 1, j] - nodes[i, j]
                start = nodes[i, j] + down * per_row
                end = nodes[i, j + 1] + down * (nodes[i + 1, j + 1] - nodes[i, j + 1])
                slope = (end - start) / step
                # For a turned footprint, this is the upright box of the same area.
                size = math.hypot(slope, per_row / step)
                for column in range(max(first, 0), min(first + step, width)):
                    boxes[row, column, axis] = start + (column - first) * slope
                    boxes[row, column, axis + 2] = size
    return boxes


@inlined
def _reach(centre: float, size: float) -> tuple[float, float]:
    half = max(size, 1.0) / 2
    return centre - half, centre + half


@kernel
def _extent(boxes: Floats, width: int, height: int) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of the source pixels under the boxes."""
    left, top, right, bottom = float(width), float(height), 0.0, 0.0
    for box in boxes.reshape(-1, 4):
        (x0, x1), (y0, y1) = _reach(box[0], box[2]), _reach(box[1], box[3])
        if x1 > 0 and y1 > 0 and x0 < width and y0 < height:
            left, top, right, bottom = min(left, x0), min(top, y0), max(right, x1), max(bottom, y1)
    return (
        int(max(left, 0)),
        int(max(top, 0)),
        math.ceil(min(right, width)),
        math.ceil(min(bottom, height)),
    )


@kernel
def _box_means(
    source: Floats, left: int, top: int, boxes: Floats, low: float, high: float
) -> Floats:
    """Missing and impossible values never enter a mean.

    A pixel has a value if the source has one under its centre (going finer), or under half of its
    box (going coarser). Otherwise it takes on the fault: NaN, or the impossible value.
    """
    right, bottom = left + source.shape[1], top + source.shape[0]
    means = np.full(boxes.shape[0] * boxes.shape[1], np.nan)
    for pixel, box in enumerate(boxes.reshape(-1, 4)):
        x, y = box[0], box[1]
        (x0, x1), (y0, y1) = _reach(x, box[2]), _reach(y, box[3])
        if not (x1 > left and y1 > top and x0 < right and y0 < bottom):
            continue
        finer = box[2] * box[3] < 1.01
        if finer:
            if not (left <= x < right and top <= y < bottom):
                continue
            means[pixel] = source[int(y) - top, int(x) - left]
            if not low <= means[pixel] <= high:
                continue
        total = area = 0.0
        for row in range(int(max(y0, top)), math.ceil(min(y1, bottom))):
            tall = min(y1, row + 1) - max(y0, row)
            for column in range(int(max(x0, left)), math.ceil(min(x1, right))):
                value = source[row - top, column - left]
                if low <= value <= high:
                    weight = tall * (min(x1, column + 1) - max(x0, column))
                    total += weight * value
                    area += weight
                elif value == value:
                    means[pixel] = value
        if finer or area > 0.499 * (x1 - x0) * (y1 - y0):
            means[pixel] = min(max(total / area, low), high)
    return means.reshape(boxes.shape[0], boxes.shape[1])


@kernel
def _box_modes(source: Floats, left: int, top: int, boxes: Floats) -> Floats:
    """The class under the centre (going finer), or that of most area, the lowest in a tie."""
    right, bottom = left + source.shape[1], top + source.shape[0]
    modes = np.full(boxes.shape[0] * boxes.shape[1], np.nan)
    classes = np.unique(source.ravel()[~np.isnan(source.ravel())])
    areas, met = np.zeros(len(classes)), np.empty(len(classes), np.int64)
    for pixel, box in enumerate(boxes.reshape(-1, 4)):
        x, y = box[0], box[1]
        (x0, x1), (y0, y1) = _reach(x, box[2]), _reach(y, box[3])
        if not (x1 > left and y1 > top and x0 < right and y0 < bottom):
            continue
        if box[2] * box[3] < 1.01:
            if left <= x < right and top <= y < bottom:
                modes[pixel] = source[int(y) - top, int(x) - left]
            continue
        count = 0
        for row in range(int(max(y0, top)), math.ceil(min(y1, bottom))):
            tall = min(y1, row + 1) - max(y0, row)
            for column in range(int(max(x0, left)), math.ceil(min(x1, right))):
                value = source[row - top, column - left]
                weight = tall * (min(x1, column + 1) - max(x0, column))
                if value == value and weight > 0:
                    which = np.searchsorted(classes, value)
                    if areas[which] == 0:
                        met[count] = which
                        count += 1
                    areas[which] += weight
        most = area = 0.0
        for which in np.sort(met[:count]):
            if areas[which] > most + 1e-6:
                most, modes[pixel] = areas[which], classes[which]
            area += areas[which]
            areas[which] = 0
        if area <= 0.499 * (x1 - x0) * (y1 - y0):
            modes[pixel] = np.nan
    return modes.reshape(boxes.shape[0], boxes.shape[1])
