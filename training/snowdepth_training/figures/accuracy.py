"""How the held-out predictions and their intervals compare with the observed depths.

The axes' ranges come from the observed depths alone, so that models can stand side by side.
"""

import numpy as np
from matplotlib.ticker import MaxNLocator

from snowdepth.arrays import Array, Floats
from snowdepth.inference.intervals import LEVEL
from snowdepth_training.figures.canvas import (
    BLUE,
    ORANGE,
    PALE,
    SHARED_AXES,
    Plot,
    add_axes,
    new_figure,
)
from snowdepth_training.figures.density import Span, draw_density
from snowdepth_training.figures.inputs import FigureInputs
from snowdepth_training.figures.labels import Labels

_PREDICTED = "predicted snow depth (m)"
_MOST_GROUPS = 8
# With fewer rows in a group, chance alone moves its coverage by more than three points.
_GROUP_ROWS = 100
_LEAST_COVERAGE = 60  # %
# In standard deviations of depth. Always predicting the mean would need an interval of about 3.3.
_WIDEST = 5


def _held_out(inputs: FigureInputs) -> tuple[Floats, Floats]:
    """Observed and predicted depths of the rows that were held out."""
    known = np.isfinite(inputs.held_out)
    return inputs.observed[known], inputs.held_out[known]


def predicted_against_observed(inputs: FigureInputs, labels: Labels) -> Plot:
    observed, predicted = _held_out(inputs)
    span = Span.of(observed)
    figure = new_figure()
    axes = add_axes(figure)
    shading = draw_density(axes, observed, predicted, span, span)
    axes.plot(span, span, color=ORANGE, linewidth=1.2, label="predicted = observed")
    axes.set(xlabel="observed snow depth (m)", ylabel=_PREDICTED, xlim=span, ylim=span)
    axes.legend(loc="upper left")
    caption = f"{len(observed):,} rows, each predicted by a model that was not trained on it."
    return Plot(figure, "Predicted against observed", caption + shading + SHARED_AXES)


def residuals(inputs: FigureInputs, labels: Labels) -> Plot:
    observed, predicted = _held_out(inputs)
    residual = predicted - observed
    reach = max(map(abs, Span.of(observed - observed.mean())))  # the errors of the mean
    span = Span(-reach, reach)
    figure = new_figure()
    axes = add_axes(figure, right=1.35)
    shading = draw_density(axes, predicted, residual, Span.of(observed), span)
    axes.set(xlabel=_PREDICTED, ylabel="predicted minus observed (m)")

    bins = int(np.clip(len(residual) ** 0.5, 9, 61)) | 1  # odd, so that one is centred on zero
    counts = np.bincount(span.cells(residual, bins), minlength=bins)
    margin = add_axes(figure, left=3.85)
    edges = np.linspace(*span, bins + 1)
    margin.stairs(counts, edges, orientation="horizontal", fill=True, color=BLUE)
    margin.set(ylim=span, xticks=[], yticks=[])
    margin.spines["bottom"].set_visible(False)
    for each in (axes, margin):
        each.axhline(0, color=ORANGE, linewidth=1.2)
    caption = "Held-out errors. Above the line, the model predicts too much snow."
    return Plot(figure, "Residuals and their histogram", caption + shading + SHARED_AXES)


def coverage_groups(inputs: FigureInputs) -> tuple[Floats, Floats, Floats]:
    """Groups of about equal size by predicted depth: their edges, coverage and mean width."""
    known = np.isfinite(inputs.held_out + inputs.lower + inputs.upper)
    observed, predicted = inputs.observed[known], inputs.held_out[known]
    lower, upper = inputs.lower[known], inputs.upper[known]
    count = int(np.clip(len(predicted) // _GROUP_ROWS, 1, _MOST_GROUPS))
    # Each start is a predicted depth, so no group is empty even if the model gives few depths.
    starts = np.unique(np.quantile(predicted, np.arange(count) / count, method="lower"))
    group = starts.searchsorted(predicted, "right") - 1

    def mean(values: Array) -> Floats:
        return np.asarray(np.bincount(group, values) / np.bincount(group), np.float64)

    span = Span.of(predicted)
    edges = np.r_[span.low, starts[1:].clip(*span), span.high]
    return edges, mean((lower <= observed) & (observed <= upper)), mean(upper - lower)


def coverage_by_depth(inputs: FigureInputs, labels: Labels) -> Plot:
    edges, coverage, width = coverage_groups(inputs)
    observed = _held_out(inputs)[0]
    widest = _WIDEST * observed.std()
    # A failure is worth more than shared axes, so they give way to show it.
    fits = 100 * coverage.min() > _LEAST_COVERAGE and width.max() < widest
    span = Span.of(observed) if fits else Span(edges[0], edges[-1])
    floor = _LEAST_COVERAGE if fits else min(_LEAST_COVERAGE, 100 * coverage.min() - 12)
    figure = new_figure()
    above = add_axes(figure, bottom=1.85)
    above.stairs(100 * coverage, edges, baseline=None, color=BLUE, linewidth=2, label="measured")
    above.axhline(
        100 * LEVEL, color=ORANGE, linewidth=1.2, linestyle="--", label=f"aim, {LEVEL:.0%}"
    )
    above.set(ylabel="inside the interval (%)", xlim=span, ylim=(floor, 101))
    above.tick_params(labelbottom=False)
    above.grid(axis="y")
    above.legend(loc="lower center", ncols=2)

    below = add_axes(figure, top=2.35)
    below.stairs(width, edges, fill=True, color=PALE)
    below.stairs(width, edges, baseline=None, color=BLUE, linewidth=2)
    below.set(xlabel=_PREDICTED, ylabel="width (m)", xlim=span)
    below.set_ylim(0, widest if fits else 1.15 * width.max() or 1)
    below.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    caption = (
        "How often a held-out row's interval holds its observed depth, and the mean width of the "
        "intervals. Each step is a group of rows, of about equal size."
    )
    return Plot(figure, "Interval coverage by depth", caption + SHARED_AXES * bool(fits))
