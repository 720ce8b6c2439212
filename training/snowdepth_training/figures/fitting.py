"""What the model learnt, and how its fit went."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from snowdepth.arrays import Floats
from snowdepth_training.figures.canvas import (
    BLUE,
    GREY,
    ORANGE,
    SHARED_AXES,
    Plot,
    add_axes,
    new_figure,
)
from snowdepth_training.figures.inputs import FigureInputs
from snowdepth_training.figures.labels import Labels

_MOST_BARS = 15


def importances(inputs: FigureInputs, labels: Labels) -> Plot | None:
    shares = {name: 100 * share for name, share in inputs.manifest.importances.items()}
    if not shares:
        return None
    figure, left_out = _bars(shares, labels, "share of importance (%)", "{:.1f}%")
    figure.axes[0].set_xlim(0, 100)
    caption = "How much the error grows when one feature is shuffled, as a share of the total."
    return Plot(figure, "Permutation importances", caption + left_out + SHARED_AXES)


def coefficients(inputs: FigureInputs, labels: Labels) -> Plot | None:
    if not inputs.coefficients:
        return None
    label = "depth (m) per standard deviation"
    figure, left_out = _bars(inputs.coefficients, labels, label, "{:+.3g}")
    caption = "The change in depth when one term rises by its standard deviation."
    return Plot(figure, "Coefficients", caption + left_out)


def _bars(
    amounts: Mapping[str, float], labels: Labels, axis_label: str, number: str
) -> tuple[Figure, str]:
    """The largest amounts as bars, each under its name, and words on any that were left out."""
    names = sorted(amounts, key=lambda name: -abs(amounts[name]))[:_MOST_BARS]
    lengths = np.array([amounts[name] for name in names])
    figure = new_figure(height=0.7 + len(names) * (0.5 if len(names) <= 7 else 0.34))
    axes = add_axes(figure, left=0.3, right=0.3)
    colours = [BLUE if length >= 0 else ORANGE for length in lengths]
    axes.barh(np.arange(len(names)) + 0.72, lengths, height=0.4, color=colours)
    beside = axes.get_yaxis_transform()
    for row, name in enumerate(names):
        axes.text(0, row + 0.4, labels.name(name, 42), transform=beside, size=9.5)
        axes.text(1, row + 0.4, number.format(amounts[name]), transform=beside, ha="right")
    low, high = min(lengths.min(), 0), max(lengths.max(), 0)
    axes.set(xlabel=axis_label, xlim=(low, high if high > low else 1), ylim=(len(names) + 0.15, 0))
    if low < 0:
        rows = np.arange(len(names))
        axes.vlines(np.zeros(len(names)), rows + 0.48, rows + 0.96, color=GREY, linewidth=0.8)
    axes.yaxis.set_major_locator(NullLocator())
    axes.spines["left"].set_visible(False)
    is_cut = len(names) < len(amounts)
    return figure, f" These are the {len(names)} largest of {len(amounts):,}." if is_cut else ""


def loss_curves(inputs: FigureInputs, labels: Labels) -> Plot | None:
    curves = {name: np.array(curve) for name, curve in inputs.losses.items() if len(curve)}
    if not curves:
        return None
    figure = new_figure()
    axes = add_axes(figure, left=0.85)
    first = 0 if inputs.trees else 1  # boosting's curves start before its first round
    for name, curve in curves.items():
        colour = BLUE if name == "training" else ORANGE
        marker = "o" if len(curve) <= 20 else ""
        axes.plot(
            np.arange(len(curve)) + first, curve, color=colour, label=name, marker=marker, ms=3
        )
    losses = np.concatenate(list(curves.values()))
    losses = losses[np.isfinite(losses)]
    is_steep = len(losses) > 0 and 0 < 8 * losses.min() < losses.max()
    if is_steep:
        axes.set_yscale("log")
        few_decades = losses.max() < 1000 * losses.min()
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if few_decades else (1,)))
        axes.yaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(FuncFormatter(lambda loss, _: f"{loss:g}"))
    step = "boosting round" if inputs.trees else "epoch"
    kept = first + _kept(inputs, curves)
    axes.axvline(kept, color=GREY, linewidth=1.2, linestyle="--", label=f"kept: {step} {kept}")
    axes.set(xlabel=step, ylabel=inputs.loss_label)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.grid(axis="y")
    axes.legend(loc="upper right", frameon=True, edgecolor="none", framealpha=1)
    caption = f"The loss after each {step}{', on a logarithmic scale' if is_steep else ''}."
    if "validation" in curves:
        caption += " A validation loss that rises while the training loss falls is overfitting."
    if _goes_back(inputs):
        caption += " A short last run on all the rows, not drawn, may follow the kept epoch."
    return Plot(figure, "Loss curves", caption)


def _kept(inputs: FigureInputs, curves: Mapping[str, Floats]) -> int:
    last = max(map(len, curves.values())) - 1
    return last - int(np.nanargmin(curves["validation"][::-1])) if _goes_back(inputs) else last


def _goes_back(inputs: FigureInputs) -> bool:
    """A network with patience goes back to its last best epoch. All else keeps its last step."""
    return not inputs.trees and bool(inputs.manifest.recipe.get("patience"))
