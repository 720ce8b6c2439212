"""The first splits of a model's first tree, read back from its stored arrays."""

import math
from typing import NamedTuple

import numpy as np

from snowdepth.arrays import Array, Stored
from snowdepth_training.figures.canvas import BLUE, GREY, PALE, Plot, add_axes, new_figure
from snowdepth_training.figures.inputs import FigureInputs
from snowdepth_training.figures.labels import Labels

_LEVELS = 3


class Split(NamedTuple):
    """`threshold` is in the feature's own unit. A branch is a split, a leaf, or None if cut off."""

    feature: int
    threshold: float
    at_most: "Split | float | None"
    above: "Split | float | None"


def read_top(stored: Stored, levels: int = _LEVELS) -> Split | float | None:
    """The first tree, down to `levels` splits, with each leaf's stored value."""
    feature, number, scaling = stored["feature"], stored["number"], stored["scaling"]
    is_split = feature < scaling.shape[1]

    def read(node: int, level: int) -> Split | float | None:
        if not is_split[node]:
            return float(number[node])
        if level == levels:
            return None
        column, scaled = int(feature[node]), float(number[node])
        if f"edges_{column}" in stored:
            scaled = float(stored[f"edges_{column}"][int(scaled)])
        subtract, divide, multiply, add = scaling[:, column].tolist()
        child = int(stored["trees"]) + 2 * np.count_nonzero(is_split[:node])
        threshold = (scaled - add) / multiply * divide + subtract
        return Split(
            column, threshold, read(int(child), level + 1), read(int(child) + 1, level + 1)
        )

    return read(0, 0)


def top_of_tree(inputs: FigureInputs, labels: Labels) -> Plot | None:
    if (stored := inputs.trees) is None:
        return None
    trees, (weight, offset) = int(stored["trees"]), stored["output"].tolist()
    # In boosting, a leaf is a correction to the depth and not a depth.
    gives_depth = trees == 1 or (offset == 0 and math.isclose(weight * trees, 1))
    figure = new_figure(height=4.6)
    axes = add_axes(figure, left=0.05, right=0.05, bottom=0.05, top=0.05)
    axes.set_axis_off()

    def words(node: Split | float | None, rows: Array) -> str:
        if node is None:
            return f"mean\n{inputs.observed[rows].mean():.2f} m" if rows.any() else "…"
        if not isinstance(node, Split):
            return (
                f"{node * weight * trees + offset:.2f} m" if gives_depth else _step(node * weight)
            )
        summary = inputs.manifest.features[node.feature]
        unit = summary.unit if summary.unit in ("m", "rad", "degrees") else ""
        threshold = _threshold(node.threshold, summary.std)
        return f"{labels.name(summary.name, 18)}\n≤ {threshold} {unit}".rstrip()

    def draw(node: Split | float | None, rows: Array, level: int, y: float) -> int:
        """Draw a node and all below it, and give the level of the deepest."""
        box = {"boxstyle": "round,pad=0.35", "linewidth": 0.9, "facecolor": PALE, "edgecolor": PALE}
        deepest = level
        if isinstance(node, Split):
            box |= {"facecolor": "white", "edgecolor": BLUE}
            at_most = inputs.values[node.feature] <= node.threshold
            for answer, branch, side in (("yes", node.at_most, 1), ("no", node.above, -1)):
                to = y + side * 0.5 ** (level + 2)
                axes.plot([level, level, level + 1], [y, to, to], color=GREY, linewidth=0.9)
                axes.text(level - 0.04, to, answer, size=8, color=GREY, ha="right", va="center")
                reached = rows & (at_most if side > 0 else ~at_most)
                deepest = max(deepest, draw(branch, reached, level + 1, to))
        axes.text(level, y, words(node, rows), size=8.5, ha="center", va="center", bbox=box)
        return deepest

    levels = draw(read_top(stored), np.ones(len(inputs.observed), bool), 0, 0.5)
    axes.set(xlim=(-0.62, levels + 0.42), ylim=(0, 1))
    caption = "The first splits of the tree"
    if trees > 1:
        caption = f"The first splits of the first of {trees:,} trees"
    caption += ", from its root on the left. A grey box is a leaf"
    caption += " with its depth" if gives_depth else " with what it adds to the depth"
    caption += "; where more splits follow, it gives the mean observed depth of the rows there."
    return Plot(figure, "The top of a tree", caption)


def _step(metres: float) -> str:
    return f"{metres:+.3f} m"


def _threshold(value: float, spread: float) -> str:
    """Enough digits to place the value within a thousandth of the feature's spread."""
    digits = 4 + math.floor(math.log10(max(abs(value) / (spread or 1), 1)))
    return f"{value:.{min(digits, 10)}g}"
