"""Where a map errs, and how its values follow the measured ones."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from rasterio.windows import Window

from snowdepth.answers import Status
from snowdepth.arrays import Array
from snowdepth.scenes.grid import Grid
from snowdepth.scenes.scoring.comparison import Comparison
from snowdepth.scenes.writers.quick_look import QuickLook, captioned_figure

_MOST_PAIRS = 500_000
# QuickLook colours a pixel by its status. Here two of them say which side had no value.
_GAPS = {Status.OUTSIDE: "not in the map", Status.MISSING: "not measured"}


class ErrorPicture:
    def __init__(self, grid: Grid) -> None:
        self._look = QuickLook(grid)
        self._stride = (grid.width * grid.height // _MOST_PAIRS) | 1  # odd, unlike a window's width
        self._pairs: list[Array] = []

    def add(self, window: Window, pairs: tuple[Array, Array, Array] | None) -> None:
        """`pairs` are as for Comparison.add, or None if nothing was measured."""
        shape = window.height, window.width
        bands, outlined = np.full((4, shape[0] * shape[1]), np.nan, np.float32), None
        bands[3] = Status.MISSING
        if pairs:
            observed, (predicted, *_), is_seen = pairs
            bands[0], outlined = predicted - observed, is_seen.reshape(shape)
            scored = ~np.isnan(bands[0])
            bands[3, ~np.isnan(observed)] = Status.OUTSIDE
            bands[3, scored] = Status.OK
            kept = np.flatnonzero(scored & ~is_seen)[:: self._stride]
            self._pairs.append(np.array([observed[kept], predicted[kept]], np.float32))
        self._look.add(bands.reshape(4, *shape), window, outlined)

    def save(self, path: Path, title: str, found: Comparison) -> None:
        figure = captioned_figure("SIMULATED: " * found.simulated + title, 5.2, found.cautions())
        left, right = figure.subplots(1, 2, width_ratios=(3, 2))
        what = found.name.replace("_", " ").replace("swe", "SWE")
        label = f"{what}, map minus measured (m)"
        drawn = self._look.draw(left, label, signed=True, outline="training ground")
        keys = [key for key in drawn if isinstance(key, Line2D | Patch) and _relabel(key)]
        below_title = (0, 1 - 0.35 / figure.get_figheight())
        figure.legend(
            handles=keys, loc="upper left", bbox_to_anchor=below_title, ncols=4, frameon=False
        )
        self._draw_pairs(right, found)
        figure.savefig(path, format="png", pil_kwargs={"compress_level": 1})

    def _draw_pairs(self, axes: Axes, found: Comparison) -> None:
        pairs, scores = np.hstack(self._pairs), found.new.scores()
        if not scores:
            axes.set_axis_off()
            return
        low, high = np.percentile(pairs, (0.1, 99.9)).tolist()
        high = max(high, low + 0.001)
        cells = axes.hexbin(*pairs, gridsize=45, bins="log", mincnt=1, extent=(low, high) * 2)
        bar = axes.inset_axes((1.03, 0, 0.035, 1))
        axes.figure.colorbar(cells, bar, label="pixels" + " sampled" * (self._stride > 1))
        axes.axline((low, low), slope=1, color="black", linewidth=1)
        axes.set(xlim=(low, high), ylim=(low, high), aspect=1)
        axes.set(xlabel="measured (m)", ylabel="map (m)")
        where = "new ground: " * bool(found.seen.parts)
        figures = f"RMSE {scores.rmse:.3f} m, bias {scores.bias:+.3f} m"
        axes.set_title(where + figures, fontsize="medium")


def _relabel(key: Line2D | Patch) -> bool:
    """Returns whether the key is still needed."""
    name, _, share = str(key.get_label()).partition(" ")
    for status, label in _GAPS.items():
        if name == status.name.lower():
            key.set_label(f"{label} {share}")
    return name != Status.OK.name.lower()
