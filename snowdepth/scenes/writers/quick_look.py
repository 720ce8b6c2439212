"""A picture of a map, to see at a glance whether it is worth opening."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Affine2D
from rasterio.windows import Window

from snowdepth.answers import STATUS_NAMES, Status
from snowdepth.arrays import Array, Floats
from snowdepth.scenes.grid import Grid

_LONGEST_SIDE = 900  # pixels
_WIDTH = 12  # inches
_HALO = [withStroke(linewidth=3, foreground="white")]
# Behind the values, and seen only where one is withheld. None is in a colour bar.
_COLOURS = {
    Status.OK: "none",
    Status.OUTSIDE: "#e8853d",
    Status.MISSING: "#c4c4c4",
    Status.INVALID: "#c2185b",
}


@dataclass(frozen=True)
class Marks:
    """Places to draw on a map, such as stations. `x` and `y` are in the map's CRS."""

    label: str
    x: Floats
    y: Floats
    names: Sequence[str] = ()
    marker: str = "^"


class QuickLook:
    """Keeps every nth pixel of the windows as they pass, and counts every pixel's status."""

    def __init__(self, grid: Grid) -> None:
        self.counts = np.zeros(len(Status), np.int64)
        self._grid = grid
        self._step = math.ceil(max(grid.height, grid.width) / _LONGEST_SIDE)
        shape = (math.ceil(grid.height / self._step), math.ceil(grid.width / self._step))
        self._values, self._widths = np.empty((2, *shape), np.float32)
        self._status, self._outlined = np.empty(shape, np.uint8), np.zeros(shape, bool)

    def add(self, bands: Array, window: Window, outlined: Array | None = None) -> None:
        """The first four `bands` are the value, its lower and upper bounds, and the status."""
        step, ranges = self._step, window.toranges()
        taken = tuple(slice(-first % step, None, step) for first, _ in ranges)
        place = tuple(
            slice(math.ceil(first / step), math.ceil(end / step)) for first, end in ranges
        )
        value, lower, upper, status = (band[taken] for band in bands[:4])
        self._values[place], self._widths[place], self._status[place] = value, upper - lower, status
        self.counts += [np.count_nonzero(bands[3] == int(code)) for code in Status]
        if outlined is not None:
            self._outlined[place] = outlined[taken]

    def save(
        self,
        path: Path,
        title: str,
        label: str,
        *,
        signed: bool = False,
        cautions: Sequence[str] = (),
        marks: Sequence[Marks] = (),
        outline: str = "",
    ) -> None:
        """The values, and the width of their intervals. `outline` names what `add` outlined."""
        tall = self._tallness()
        is_wide = tall < 0.5
        height = 2 * max(9 * tall, 1.2) + 1.6 if is_wide else min(4.6 * tall, 8) + 1.2
        figure = captioned_figure(title, height, cautions)
        left, right = figure.subplots(*((2, 1) if is_wide else (1, 2)), sharex=True, sharey=True)
        self.draw_widths(right, marks=marks)
        keys = self.draw(left, label, signed=signed, marks=marks, outline=outline)
        for axes in (left, right):
            axes.label_outer()
        below_title = (0, 1 - 0.35 / figure.get_figheight())
        figure.legend(
            handles=keys, loc="upper left", bbox_to_anchor=below_title, ncols=6, frameon=False
        )
        figure.savefig(path, format="png", pil_kwargs={"compress_level": 1})

    def draw(
        self,
        axes: Axes,
        label: str,
        *,
        signed: bool = False,
        marks: Sequence[Marks] = (),
        outline: str = "",
    ) -> list[Artist]:
        """Draw the values, and return the keys of a legend. With `signed`, gains are blue."""
        low, high = _span(self._values)
        if signed:
            high = max(-low, high)
            low = -high
        self._draw(axes, self._values, label, "RdBu" if signed else "viridis", (low, high))
        withheld = set(np.unique(self._status[np.isnan(self._values)]).tolist())
        keys: list[Artist] = [
            Patch(
                facecolor=colour if status in withheld else "none",
                label=f"{STATUS_NAMES[status]} {self.counts[status] / self.counts.sum():.1%}",
            )
            for status, colour in _COLOURS.items()
            if self.counts[status]
        ]
        if outline and self._outlined.any():
            keys.append(Line2D([], [], color="black", linewidth=1, label=outline))
        return keys + [_draw_marks(axes, each) for each in marks]

    def draw_widths(self, axes: Axes, *, marks: Sequence[Marks] = ()) -> None:
        label = "width of the 90% interval (m)"
        self._draw(axes, self._widths, label, "PuBu", _span(self._widths))
        for each in marks:
            _draw_marks(axes, each)

    def _draw(
        self, axes: Axes, pixels: Array, label: str, colours: str, span: tuple[float, float]
    ) -> None:
        grid, (rows, columns), step = self._grid, pixels.shape, self._step
        to_map = Affine2D(np.reshape(grid.transform[:9], (3, 3))) + axes.transData
        placement: dict[str, Any] = {
            "extent": (0, columns * step, rows * step, 0),
            "transform": to_map,
            "interpolation": "nearest",
        }
        behind = (255 * to_rgba_array(list(_COLOURS.values()))).astype(np.uint8)
        axes.imshow(behind[self._status], **placement)
        image = axes.imshow(pixels, colours, vmin=span[0], vmax=span[1], **placement)
        # As an inset, the bar is as tall as the map whatever the map's shape.
        bar = axes.inset_axes((1.03, 0, 0.035, 1))
        axes.figure.colorbar(image, bar, extend="both")
        if self._outlined.any():
            centres = ((np.arange(-1, count + 1) + 0.5) * step for count in (columns, rows))
            edge = axes.contour(
                *centres, np.pad(self._outlined, 1), [0.5], colors="black", transform=to_map
            )
            edge.set(linewidth=1, path_effects=_HALO)
        x, y, aspect = self._corners()
        axes.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()), aspect=aspect)
        axes.set(**_axis_labels(grid))
        axes.set_title(label, fontsize="medium", parse_math=False)
        axes.ticklabel_format(useOffset=False, style="plain")
        axes.locator_params("x", nbins=4 if self._tallness() < 2.5 else 1)

    def _corners(self) -> tuple[Floats, Floats, float]:
        """Their x and y, and how much longer a unit of y is on the ground than one of x."""
        grid = self._grid
        x, y = grid.transform @ tuple(np.meshgrid([0, grid.width], [0, grid.height]))
        return x, y, 1 / math.cos(math.radians(y.mean())) if grid.crs.is_geographic else 1

    def _tallness(self) -> float:
        x, y, aspect = self._corners()
        return float(aspect * np.ptp(y) / np.ptp(x))


def captioned_figure(title: str, height: float, cautions: Sequence[str]) -> Figure:
    """A figure with `height` inches for its axes, and every caution in full below them."""
    lines = [line for caution in cautions for line in textwrap.wrap(caution, 140)]
    foot = 0.19 * len(lines) + 0.2 * bool(lines)
    whole = 0.7 + height + foot  # with a line each for the title and a legend
    figure = Figure(figsize=(_WIDTH, whole), dpi=110)
    figure.set_layout_engine("constrained", rect=(0, foot / whole, 1, height / whole))
    plain: dict[str, Any] = {"parse_math": False, "va": "top"}
    figure.text(0.01, 1 - 0.12 / whole, title, fontsize="x-large", **plain)
    figure.text(0.01, (foot - 0.1) / whole, "\n".join(lines), color="#9c1c00", **plain)
    return figure


def _span(pixels: Array) -> tuple[float, float]:
    given = pixels[~np.isnan(pixels)]
    low, high = np.percentile(given, (1, 99)) if len(given) else (0, 1)
    return float(low), float(max(high, low + 0.001))


def _draw_marks(axes: Axes, marks: Marks) -> Artist:
    for name, x, y in zip(marks.names, marks.x, marks.y, strict=False):
        style: dict[str, Any] = {"fontsize": "small", "parse_math": False, "path_effects": _HALO}
        axes.annotate(name, (x, y), (5, 5), textcoords="offset points", **style)
    return axes.scatter(
        marks.x, marks.y, 50, "black", marker=marks.marker, edgecolors="white", label=marks.label
    )


def _axis_labels(grid: Grid) -> dict[str, str]:
    if grid.crs.is_geographic:
        return {"xlabel": "longitude (degrees)", "ylabel": "latitude (degrees)"}
    unit = "m" if grid.is_in_metres else grid.crs.linear_units
    return {"xlabel": f"easting ({unit})", "ylabel": f"northing ({unit})"}
