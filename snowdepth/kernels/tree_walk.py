"""Sum the leaves that each row reaches in an ensemble of trees.

A cell of 64 neighbouring rows goes down all trees together, a level at a time. A visit is a node
with the mask of the rows that reached it: one vector comparison divides the mask between the two
children, and empty masks are dropped with no branch. So a step is paid for once a cell, not once a
row, and the next level's nodes are fetched from memory while this one's are visited.
"""

import numpy as np

from snowdepth.arrays import Array, Floats
from snowdepth.kernels.jit import inlined, kernel
from snowdepth.kernels.lanes import LANES, at_most, load, prefetch, repeat, store, where
from snowdepth.kernels.scratch import lane_rows

# `number` is a split's threshold or a leaf's value. `link` holds the left child's index above the
# feature's eight bits, and is 0 in a leaf. The right child follows the left.
NODE = np.dtype([("number", np.float32), ("link", np.uint32)], align=True)
FEATURE_BITS = 8
_FEATURE_MASK = np.uint64(2**FEATURE_BITS - 1)


@inlined
def _sum_for_one(row: Array, nodes: Array, trees: int) -> float:
    """A lone row shares nothing, so it goes down in the same way with no masks."""
    at, leaf_values = np.empty(trees, np.uint32), np.empty(trees + 1, np.float32)
    for tree in range(trees):
        at[tree] = tree
    visits, leaves = np.uint64(trees), np.uint64(0)
    while visits:
        queued = np.uint64(0)
        for visit in range(visits):
            number, link = nodes[at[visit]]["number"], np.uint64(nodes[at[visit]]["link"])
            goes_right = np.uint64(row[link & _FEATURE_MASK] > number)
            at[queued] = (link >> np.uint64(FEATURE_BITS)) + goes_right
            prefetch(nodes, at[queued])
            leaf_values[leaves] = number
            queued += np.uint64(link != 0)
            leaves += np.uint64(link == 0)
        visits = queued
    total = 0.0
    for tree in range(trees):
        total += leaf_values[tree]
    return total


@kernel
def sum_leaves(inputs: Array, order: Array, nodes: Array, trees: int) -> Floats:
    """`inputs` is float32 (features, rows); the first `trees` nodes are the roots."""
    features, rows = inputs.shape
    sums = np.empty(rows)
    if rows == 1:
        sums[0] = _sum_for_one(inputs.reshape(features), nodes, trees)
        return sums
    cell = lane_rows(features)
    cell_sums = np.empty(LANES)
    # A row is in one visit of each tree. Two more slots take the writes that are then dropped.
    room = trees * min(rows, LANES) + 2
    at, masks = np.empty(room, np.uint32), np.empty(room, np.uint64)
    next_at, next_masks = np.empty(room, np.uint32), np.empty(room, np.uint64)
    leaf_values, leaf_masks = np.empty(room, np.float32), np.empty(room, np.uint64)
    none, one = np.uint64(0), np.uint64(1)

    for first in range(0, rows, LANES):
        size = min(LANES, rows - first)
        for feature in range(features):
            for lane in range(LANES):
                cell[feature, lane] = inputs[feature, order[first + min(lane, size - 1)]]
        for tree in range(trees):
            at[tree], masks[tree] = tree, ~none >> np.uint64(LANES - size)

        visits, leaves = np.uint64(trees), none
        while visits:
            queued = none
            for visit in range(visits):
                index, mask = at[visit], masks[visit]
                number, link = nodes[index]["number"], np.uint64(nodes[index]["link"])
                is_leaf = np.uint64(link == none)
                leaf_values[leaves], leaf_masks[leaves] = number, mask
                leaves += is_leaf
                mask &= is_leaf - one
                column = load(cell, (link & _FEATURE_MASK) * np.uint64(LANES))
                left = mask & at_most(column, repeat(number))
                child = link >> np.uint64(FEATURE_BITS)
                prefetch(nodes, child)
                next_at[queued], next_masks[queued] = child, left
                queued += np.uint64(left != none)
                next_at[queued], next_masks[queued] = child + one, mask ^ left
                queued += np.uint64(mask != left)
            at, masks, next_at, next_masks = next_at, next_masks, at, masks
            visits = queued

        total = repeat(0.0)
        for leaf in range(leaves):
            value = repeat(np.float64(leaf_values[leaf]))
            total = where(leaf_masks[leaf], total + value, total)
        store(cell_sums, 0, total)
        for lane in range(size):
            sums[order[first + lane]] = cell_sums[lane]
    return sums
