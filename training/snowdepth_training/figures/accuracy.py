"""How the held-out predictions and their intervals compare with the observed depths."""

import numpy as np
from matplotlib.ticker import MaxNLocator, NullLocator

from snowdepth.arrays import Array, Floats
from snowdepth.inference.intervals import LEVEL
from snowdepth_training.figures.canvas import BLUE, ORANGE, PALE, Plot, add_axes, new_figure
from snowdepth_training.figures.density import Span, draw_density
from snowdepth_training.figures.inputs import FigureInputs
from snowdepth_training.figures.labels import Labels

_PREDICTED = "predicted snow depth (m)"
_MOST_GROUPS = 8
# With fewer rows in a group, chance alone moves its coverage by more than three points.
_GROUP_ROWS = 100


def _held_out(inputs: FigureInputs) -> tuple[Floats, Floats]:
    """Observed and predicted depths of the rows that were held out."""
    known = np.isfinite(inputs.held_out)
    return inputs.observed[known], inputs.held_out[known]


def predicted_against_observed(inputs: FigureInputs, labels: Labels) -> Plot:
    observed, predicted = _held_out(inputs)
    lows, highs = zip(Span.of(observed), Span.of(predicted), strict=True)
    span = Span(min(lows), max(highs))
    figure = new_figure()
    axes = add_axes(figure)
    shading = draw_density(axes, observed, predicted, span, span)
    axes.plot(span, span, color=ORANGE, linewidth=1.2, label="predicted = observed")
    axes.set(xlabel="observed snow depth (m)", ylabel=_PREDICTED, xlim=span, ylim=span)
    axes.legend(loc="upper left")
    caption = f"{len(observed):,} rows, each predicted by a model that was not trained on it."
    return Plot(figure, "Predicted against observed", caption + shading)


def residuals(inputs: FigureInputs, labels: Labels) -> Plot:
    observed, predicted = _held_out(inputs)
    residual = predicted - observed
    reach = max(map(abs, Span.of(residual)))
    span = Span(-reach, reach)
    figure = new_figure()
    axes = add_axes(figure, right=1.35)
    shading = draw_density(axes, predicted, residual, Span.of(predicted), span)
    axes.set(xlabel=_PREDICTED, ylabel="predicted minus observed (m)")

    bins = int(np.clip(len(residual) ** 0.5, 9, 61)) | 1  # odd, so that one is centred on zero
    share = 100 * np.bincount(span.cells(residual, bins), minlength=bins) / len(residual)
    margin = add_axes(figure, left=3.85)
    edges = np.linspace(*span, bins + 1)
    margin.stairs(share, edges, orientation="horizontal", fill=True, color=BLUE)
    margin.set(xlabel="rows (%)", ylim=span)
    margin.xaxis.set_major_locator(MaxNLocator(3, integer=True))
    margin.yaxis.set_major_locator(NullLocator())
    for each in (axes, margin):
        each.axhline(0, color=ORANGE, linewidth=1.2)
    caption = "Held-out errors. Above the line, the model predicts too much snow."
    return Plot(figure, "Residuals and their histogram", caption + shading)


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
    figure = new_figure()
    above = add_axes(figure, bottom=1.85)
    above.stairs(100 * coverage, edges, baseline=None, color=BLUE, linewidth=2, label="measured")
    above.axhline(
        100 * LEVEL, color=ORANGE, linewidth=1.2, linestyle="--", label=f"aim, {LEVEL:.0%}"
    )
    floor = min(70, 100 * coverage.min() - 12)
    above.set(ylabel="inside the interval (%)", xlim=edges[[0, -1]], ylim=(floor, 101))
    above.tick_params(labelbottom=False)
    above.grid(axis="y")
    above.legend(loc="lower center", ncols=2)

    below = add_axes(figure, top=2.35)
    below.stairs(width, edges, fill=True, color=PALE)
    below.stairs(width, edges, baseline=None, color=BLUE, linewidth=2)
    below.set(xlabel=_PREDICTED, ylabel="width (m)", xlim=edges[[0, -1]])
    below.set_ylim(0, 1.15 * width.max() or 1)
    below.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    caption = (
        "How often a held-out row's interval holds its observed depth, and the mean width of the "
        "intervals. Each step is a group of rows, of about equal size."
    )
    return Plot(figure, "Interval coverage by depth", caption)
