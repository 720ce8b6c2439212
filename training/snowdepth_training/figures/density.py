"""Scatterplots as counts on a grid, which are as quick and legible at a million rows as at ten."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from snowdepth.arrays import Array, Floats

_SHADES = LinearSegmentedColormap.from_list("rows", ["#9cc4e4", "#2a76b3", "#0a2140"], 12)


class Span(NamedTuple):
    """The range of an axis."""

    low: float
    high: float

    @classmethod
    def of(cls, values: Floats) -> "Span":
        """All of the values, unless a few lie so far out that they would crush the rest."""
        first, last = np.quantile(values[:: 1 + len(values) // 50_000], [0.005, 0.995])
        reach = 0.75 * (last - first) or np.inf
        low, high = max(values.min(), first - reach), min(values.max(), last + reach)
        margin = max(0.03 * (high - low), 1e-9 * abs(high)) if high > low else abs(high) / 10 or 1
        return cls(float(low - margin), float(high + margin))

    def cells(self, values: Floats, count: int) -> Array:
        """Which of `count` equal cells each value is in. Those beyond go in the end cells."""
        position = (values - self.low) * (count / (self.high - self.low))
        return position.clip(0, count - 1).astype(np.intp)

    def beyond(self, values: Floats) -> Array:
        return (values < self.low) | (values > self.high)


def cells_across(rows: int, most: int) -> int:
    """A grid that is coarse enough for a lone row to show, and finer as the rows allow."""
    return int(np.clip(1.6 * rows**0.5, most // 3, most))


def count_cells(across: Array, up: Array, size: int) -> Array:
    """Rows in each cell of a square grid, with the lowest row of cells first."""
    return np.bincount(up * size + across, minlength=size * size).reshape(size, size)


def shade(counts: Array) -> Array:
    """RGBA bytes: clear where there is no row, and darker with the logarithm of the count."""
    colours: Array = _SHADES(np.log(counts.clip(1)) / np.log(max(counts.max(), 2)), bytes=True)
    colours[counts == 0] = 0
    return colours


def show_cells(axes: Axes, colours: Array, across: Span, up: Span) -> None:
    axes.imshow(
        colours, origin="lower", extent=(*across, *up), aspect="auto", interpolation="nearest"
    )


def draw_density(axes: Axes, x: Floats, y: Floats, across: Span, up: Span) -> str:
    """Draw the rows, and give the words that explain the shading."""
    size = cells_across(len(x), 130)
    counts = count_cells(across.cells(x, size), up.cells(y, size), size)
    show_cells(axes, shade(counts), across, up)
    words = f" Darker cells hold more rows, up to {counts.max():,}." if counts.max() > 1 else ""
    if beyond := np.count_nonzero(across.beyond(x) | up.beyond(y)):
        words += f" Rows beyond the axes ({beyond:,}) are drawn at the edge."
    return words
