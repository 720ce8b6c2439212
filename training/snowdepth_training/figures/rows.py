"""The training rows: feature against feature, and where each fold lies."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from snowdepth.arrays import Array
from snowdepth.features.quantities import quantity
from snowdepth_training.figures.canvas import GREY, WIDTH, Plot, add_axes, new_figure
from snowdepth_training.figures.density import Span, cells_across, count_cells, shade, show_cells
from snowdepth_training.figures.inputs import FigureInputs
from snowdepth_training.figures.labels import Labels

_MOST_FEATURES = 6
_PANEL_COLOUR = (233, 236, 239, 255)
_PANEL = 0.88  # of the distance from one panel to the next


def scatterplot_matrix(inputs: FigureInputs, labels: Labels) -> Plot:
    """All panels are one image on one pair of axes, as each further pair costs 30 ms."""
    manifest = inputs.manifest
    importance = [manifest.importances.get(name, 0) for name in manifest.feature_names]
    shown = sorted(np.argsort(-np.array(importance), kind="stable")[:_MOST_FEATURES])
    names = [*(manifest.feature_names[index] for index in shown), manifest.target.name]
    columns = [*(inputs.values[index] for index in shown), inputs.observed]
    spans = [Span.of(column) for column in columns]
    count = len(names)

    side = max(WIDTH, 1.2 + 1.15 * count)
    figure = new_figure(side, side)
    axes = add_axes(figure, left=1.1, right=0.1, bottom=1.1, top=0.1)
    pitch = cells_across(len(inputs.observed), 75) // 25 * 25  # so that a panel is whole cells
    size = round(pitch * _PANEL)
    cells = [span.cells(column, size) for span, column in zip(spans, columns, strict=True)]
    mosaic = np.zeros((count * pitch, count * pitch, 4), np.uint8)
    for row in range(count):
        for column in range(row + 1):
            if column == row:
                panel = _histogram(cells[row], size)
            else:
                panel = shade(count_cells(cells[column], cells[row], size))
                panel[panel[..., 3] == 0] = _PANEL_COLOUR
            bottom, left = (count - 1 - row) * pitch, column * pitch
            mosaic[bottom : bottom + size, left : left + size] = panel
    show_cells(axes, mosaic, Span(0, count), Span(0, count))
    _label_panels(axes, names, spans, labels)

    caption = (
        f"Each pair of columns in the {len(inputs.observed):,} rows, with each column's "
        "histogram on the diagonal. Darker cells hold more rows."
    )
    if len(shown) < len(importance):
        caption += f" These are the {len(shown)} most important of {len(importance)} features."
    if any(span.beyond(column).any() for span, column in zip(spans, columns, strict=True)):
        caption += " Rows far beyond the rest are drawn at the edge."
    return Plot(figure, "Scatterplot matrix", caption)


def _histogram(cells: Array, size: int) -> Array:
    counts = np.bincount(cells // 2, minlength=size // 2).repeat(2)
    is_filled = np.arange(size)[:, None] < size * counts / counts.max()
    return np.asarray(is_filled[..., None] * 255 * to_rgba_array(GREY), np.uint8)


def _label_panels(axes: Axes, names: list[str], spans: list[Span], labels: Labels) -> None:
    count = len(names)
    across, up = {}, {}
    for index, span in enumerate(spans):
        level = count - 1 - index
        ticks = np.array(MaxNLocator(3, steps=[1, 2, 5, 10], min_n_ticks=2).tick_values(*span))
        for tick in ticks[~span.beyond(ticks)]:
            within = _PANEL * (tick - span.low) / (span.high - span.low)
            across[index + within] = f"{tick:.7g}"
            if index:  # the first row holds only a histogram, whose height is a count
                up[level + within] = f"{tick:.7g}"
    gap = min(12 + 5 * max(map(len, across.values())), 54)  # points, to clear the numbers
    common: dict[str, Any] = {"size": 8.5, "textcoords": "offset points", "ma": "center"}
    for index, name in enumerate(names):
        title = labels.name(name, 17) + (f"\n({unit})" if (unit := labels.unit(name)) else "")
        axes.annotate(title, (index + _PANEL / 2, 0), (0, -gap), ha="center", va="top", **common)
        if index:
            at = (0, count - 1 - index + _PANEL / 2)
            axes.annotate(title, at, (-gap, 0), ha="right", va="center", rotation=90, **common)
    axes.set_xticks(list(across), list(across.values()), rotation=90, size=8)
    axes.set_yticks(list(up), list(up.values()), size=8)
    axes.spines[:].set_visible(False)


def fold_map(inputs: FigureInputs, labels: Labels) -> Plot | None:
    # An imported model's rows are dealt into folds too, but it was fitted to none of them.
    if inputs.coordinates is None or inputs.manifest.validation.scheme == "held-out-table":
        return None
    placed = np.isfinite(inputs.coordinates).all(axis=0) & (inputs.fold >= 0)
    folds, fold = np.unique(inputs.fold[placed], return_inverse=True)
    if len(folds) < 2:
        return None
    x, y = inputs.coordinates[:, placed]
    is_degrees = quantity(inputs.coordinate_names[0]).unit == "degrees"
    across, up = _square(Span.of(x), Span.of(y), is_degrees)
    size = cells_across(len(x) // 4, 180)
    palette = colormaps["tab10" if len(folds) <= 10 else "tab20"]
    colours = palette(np.arange(len(folds)) % palette.N, bytes=True)
    picture = np.zeros((size, size, 4), np.uint8)
    picture[up.cells(y, size), across.cells(x, size)] = colours[fold]

    figure = new_figure(height=3.75)
    axes = add_axes(figure, left=1.05, right=0.9)
    show_cells(axes, picture, across, up)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    x_name, y_name = (labels.name(name) for name in inputs.coordinate_names)
    unit = "degrees" if is_degrees else "m"
    axes.set(xlabel=f"{x_name} ({unit})", ylabel=f"{y_name} ({unit})")
    if len(folds) <= 12:
        swatches = [Patch(color=c / 255, label=str(i + 1)) for i, c in enumerate(colours)]
        axes.legend(handles=swatches, title="fold", loc="upper left", bbox_to_anchor=(1.02, 1))
    caption = f"Where the rows lie. Each of the {len(folds)} folds was held out in its turn."
    if beyond := np.count_nonzero(across.beyond(x) | up.beyond(y)):
        caption += f" Rows far from the rest ({beyond:,}) are drawn at the edge."
    return Plot(figure, "The folds on a map", caption)


def _square(across: Span, up: Span, is_degrees: bool) -> tuple[Span, Span]:
    """Spans that cover equal distances on the ground, so that the map is not stretched."""
    x, y = sum(across) / 2, sum(up) / 2
    shrink = max(float(np.cos(np.radians(y))), 0.01) if is_degrees else 1
    half = max((across.high - x) * shrink, up.high - y)
    return Span(x - half / shrink, x + half / shrink), Span(y - half, y + half)
