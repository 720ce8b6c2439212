"""A picture of a map, to see at a glance whether it is worth opening."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.transforms import Affine2D
from rasterio.windows import Window

from snowdepth.answers import STATUS_NAMES, Status
from snowdepth.arrays import Array
from snowdepth.scenes.grid import Grid

_LONGEST_SIDE = 900  # pixels
# Behind the depths, and seen only where a depth is withheld. None is in the colour bar.
_COLOURS = {
    Status.OK: "none",
    Status.OUTSIDE: "#e8853d",
    Status.MISSING: "#e3e3e3",
    Status.INVALID: "#c2185b",
}


class QuickLook:
    """Keeps every nth pixel of the windows as they pass."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._step = math.ceil(max(grid.height, grid.width) / _LONGEST_SIDE)
        shape = (math.ceil(grid.height / self._step), math.ceil(grid.width / self._step))
        self._depth, self._status = np.empty(shape, np.float32), np.empty(shape, np.uint8)

    def add(self, depth: Array, status: Array, window: Window) -> None:
        step, ranges = self._step, window.toranges()
        taken = tuple(slice(-first % step, None, step) for first, _ in ranges)
        place = tuple(
            slice(math.ceil(first / step), math.ceil(end / step)) for first, end in ranges
        )
        self._depth[place], self._status[place] = depth[taken], status[taken]

    def save(self, path: Path, title: str, counts: Array) -> None:
        grid, given = self._grid, self._depth[~np.isnan(self._depth)]
        low, high = np.percentile(given, (1, 99)) if len(given) else (0, 1)
        corners = np.meshgrid([0, grid.width], [0, grid.height])
        x, y = grid.transform @ tuple(corners)
        aspect = 1 / math.cos(math.radians(y.mean())) if grid.crs.is_geographic else 1
        height = float(7 * aspect * np.ptp(y) / np.ptp(x))  # inches
        # "compressed" fits the colour bar to the map, which for a thin strip leaves no bar.
        layout: Any = "compressed" if height > 2 else "constrained"
        figure = Figure(figsize=(9, min(max(height, 2), 8) + 1.3), dpi=120, layout=layout)
        axes = figure.subplots()
        rows, columns = self._depth.shape
        placement: dict[str, Any] = {
            "extent": (0, columns * self._step, rows * self._step, 0),
            "transform": Affine2D(np.reshape(grid.transform[:9], (3, 3))) + axes.transData,
            "interpolation": "nearest",
        }
        colours = (255 * to_rgba_array(list(_COLOURS.values()))).astype(np.uint8)
        axes.imshow(colours[self._status], **placement)
        image = axes.imshow(self._depth, vmin=low, vmax=max(high, low + 0.01), **placement)
        figure.colorbar(image, label="snow depth (m)", extend="both")
        across, up = _axis_labels(grid)
        axes.set(
            xlim=(x.min(), x.max()),
            ylim=(y.min(), y.max()),
            aspect=aspect,
            xlabel=across,
            ylabel=up,
        )
        axes.set_title(title, parse_math=False)
        axes.ticklabel_format(useOffset=False, style="plain")
        axes.locator_params("x", nbins=5 if height < 12 else 1)
        withheld = set(np.unique(self._status[np.isnan(self._depth)]).tolist())
        legend = [
            Patch(
                facecolor=colour if status in withheld else "none",
                label=f"{STATUS_NAMES[status]} {counts[status] / counts.sum():.1%}",
            )
            for status, colour in _COLOURS.items()
            if counts[status]
        ]
        figure.legend(handles=legend, loc="outside lower center", ncols=4, frameon=False)
        figure.savefig(path, format="png", pil_kwargs={"compress_level": 1})


def _axis_labels(grid: Grid) -> tuple[str, str]:
    if grid.crs.is_geographic:
        return "longitude (degrees)", "latitude (degrees)"
    unit = "m" if grid.is_in_metres else grid.crs.linear_units
    return f"easting ({unit})", f"northing ({unit})"
