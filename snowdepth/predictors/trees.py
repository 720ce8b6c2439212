"""Ensembles of regression trees: single trees, forests and boosting.

All trees are stored together, a level at a time, with the roots first. The children of the k-th
split are then nodes `trees + 2k` and `trees + 2k + 1`, so no child index is stored.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snowdepth.arrays import Array, Floats, Stored, Values
from snowdepth.errors import LimitError
from snowdepth.kernels.cells import cell_order
from snowdepth.kernels.tree_walk import FEATURE_BITS, NODE, sum_leaves
from snowdepth.predictors.scaling import scale
from snowdepth.predictors.stored_arrays import require, take

_LEAF = 255
MAX_FEATURES = _LEAF
MAX_NODES = 2 ** (32 - FEATURE_BITS)
_SAMPLED_NODES = 15_000


class Tree(NamedTuple):
    """Arrays over the nodes, root first. A row goes left if its feature <= the threshold."""

    feature: Array
    threshold: Array
    left: Array  # negative in a leaf
    right: Array
    value: Array


def export_trees(
    scaling: Floats,
    trees: Sequence[Tree],
    *,
    weight: float,
    offset: float = 0.0,
    compares_float64: bool = False,
) -> dict[str, Array]:
    """Depth is the sum of a row's leaves, times `weight`, plus `offset`.

    scikit-learn's trees cast inputs to float32; its histogram boosting `compares_float64`.
    """
    features = scaling.shape[1]
    sizes = np.array([len(tree.left) for tree in trees])
    if features > MAX_FEATURES or sizes.sum() > MAX_NODES:
        raise LimitError(
            f"The trees have {sizes.sum():,} nodes and {features} features; "
            f"the limits are {MAX_NODES:,} and {MAX_FEATURES}."
        )
    feature, threshold, left, right, value = map(np.concatenate, zip(*trees, strict=True))
    roots = np.cumsum(sizes) - sizes
    root_of = np.repeat(roots, sizes)
    levels = [roots]
    while len(splits := levels[-1][left[levels[-1]] >= 0]):
        children = np.column_stack([left[splits], right[splits]]) + root_of[splits, None]
        levels.append(children.ravel())
    order = np.concatenate(levels)
    feature = np.where(left[order] >= 0, feature[order].astype(np.int64), _LEAF).astype(np.uint8)
    threshold = threshold[order].astype(np.float64)

    stored = {
        "kind": np.array("trees"),
        "scaling": scaling,
        "trees": np.array(len(trees), np.int64),
        "feature": feature,
        "output": np.array([weight, offset], np.float64),
    }
    if compares_float64:
        # Ranks among a feature's thresholds compare as the values do, and are exact in float32.
        for column in range(features):
            edges, ranks = np.unique(threshold[feature == column], return_inverse=True)
            stored[f"edges_{column}"] = np.minimum(edges, np.finfo(np.float64).max)
            threshold[feature == column] = ranks
    stored["number"] = np.where(feature == _LEAF, value[order].astype("f4"), _round_down(threshold))
    return stored


def _round_down(thresholds: Floats) -> Array:
    """For a float32 x, x <= t exactly when x <= t rounded down to float32."""
    nearest = np.minimum(thresholds, np.finfo(np.float32).max).astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


class Trees:
    def __init__(self, stored: Stored, features: int) -> None:
        self._scaling = take(stored, "scaling", np.float64, 4, features)
        self._trees = int(take(stored, "trees", np.int64))
        self._weight, self._offset = take(stored, "output", np.float64, 2).tolist()
        ranked = range(features if "edges_0" in stored else 0)
        self._edges = [take(stored, f"edges_{column}", np.float64, None) for column in ranked]
        feature = take(stored, "feature", np.uint8, None)
        number = take(stored, "number", np.float32, len(feature))

        splits = np.flatnonzero(feature != _LEAF)
        children = self._trees + 2 * np.arange(len(splits))
        require(self._trees > 0 and len(feature) <= MAX_NODES, "too few trees or too many nodes")
        require(len(feature) == self._trees + 2 * len(splits), "a split lacks its children")
        require((children > splits).all(), "a node is its own descendant")
        require((feature[splits] < features).all(), "a split names an unknown feature")
        self._nodes = np.zeros(len(feature), NODE)
        self._nodes["number"] = number
        self._nodes["link"][splits] = children << FEATURE_BITS | feature[splits]

        self._density = _crossings(self._nodes, self._trees, features)

    def __call__(self, values: Values) -> Floats:
        inputs = np.empty(values.shape, np.float32)
        if self._edges:
            scaled = scale(values, self._scaling, np.empty(values.shape))
            for column, edges in enumerate(self._edges):
                inputs[column] = edges.searchsorted(scaled[column])
        else:
            scale(values, self._scaling, inputs)
        sums = sum_leaves(inputs, cell_order(inputs, self._density), self._nodes, self._trees)
        depth: Floats = sums * self._weight + self._offset
        return depth


def _crossings(nodes: Array, trees: int, features: int) -> Floats:
    """How many leaves a row passes through, for each unit that it moves along each feature.

    A count of the splits would not do: leaves are thinnest along the features that matter most.
    """
    number, link = nodes["number"].astype(np.float64), nodes["link"]
    # Each level of a sample of the trees, as node numbers and (low or high, nodes, features).
    at = np.arange(0, trees, 1 + len(nodes) // _SAMPLED_NODES)
    boxes, leaves = np.tile(np.reshape([-np.inf, np.inf], (2, 1, 1)), (len(at), features)), []
    while len(at):
        is_leaf = link[at] == 0
        leaves.append(boxes[:, is_leaf])
        at, boxes = at[~is_leaf], np.tile(boxes[:, ~is_leaf], (2, 1))
        child, feature = np.divmod(link[at], 2**FEATURE_BITS)
        left = np.arange(len(at))
        boxes[1, left, feature] = boxes[0, left + len(at), feature] = number[at]
        at = np.concatenate([child, child + 1])
    boxes = np.concatenate(leaves, axis=1)
    is_split = np.isfinite(boxes)
    low = boxes.min(axis=(0, 1), where=is_split, initial=np.inf)
    high = boxes.max(axis=(0, 1), where=is_split, initial=-np.inf)
    # A feature with one threshold, such as a flag, is taken to be one unit long.
    density, used = is_split.any(axis=0).mean(axis=0), low < high
    span = (high - low)[used]
    shares = np.diff(boxes[..., used].clip(low[used], high[used]), axis=0)[0] / span
    density[used] = np.expm1(-np.log(shares.clip(1e-3)).mean(axis=0)) / span
    return np.asarray(density)
