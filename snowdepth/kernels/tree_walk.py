"""Sum the leaves that each row reaches in an ensemble of trees.

A cell of 64 neighbouring rows goes down all trees together, a level at a time. A visit is a node
with the mask of the rows that reached it: one vector comparison divides the mask between the two
children, and those that no row reached are passed over. So a step is paid for once a cell, not once
a row. A level's leaves are summed first, while the children of its splits are fetched from memory.

Neighbouring cells mostly turn the same way too. So the trees are first pruned for a group of cells,
to the splits that lie among its rows.
"""

import numpy as np

from snowdepth.arrays import Array, Floats
from snowdepth.kernels.jit import inlined, kernel
from snowdepth.kernels.lanes import (
    LANES,
    at_most,
    first_lanes,
    load,
    lowest_lane,
    prefetch,
    repeat,
    store,
    where,
)
from snowdepth.kernels.scratch import lane_rows

# `number` is a split's threshold or a leaf's value. `link` holds the left child's index above the
# feature's eight bits, and is 0 in a leaf. The right child follows the left.
NODE = np.dtype([("number", np.float32), ("link", np.uint32)], align=True)
FEATURE_BITS = 8
_FEATURE_MASK = np.uint64(2**FEATURE_BITS - 1)
# Read as one little-endian word, a leaf is no more than this.
_LAST_LEAF = np.uint64(2**32 - 1)
_GROUP = 64 * LANES  # rows
# For each tree. Rows that need more are so scattered that pruning would cost more than it saves.
_MOST_KEPT = 384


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
def _gather(inputs: Array, rows: Array) -> tuple[Array, Array, Array]:
    """These rows as (cells, features, LANES), and each feature's least and greatest value."""
    features, count = len(inputs), -(-len(rows) // LANES)
    cells = lane_rows(count * features).reshape(count, features, LANES)
    low, high = np.empty(features, np.float32), np.empty(features, np.float32)
    for feature in range(features):
        least = most = inputs[feature, rows[0]]
        for at in range(np.uint64(count * LANES)):
            value = inputs[feature, rows[at] if at < len(rows) else rows[-1]]
            cells[at // np.uint64(LANES), feature, at % np.uint64(LANES)] = value
            least, most = min(least, value), max(most, value)
        low[feature], high[feature] = least, most
    return cells, low, high


@kernel
def _pruned(nodes: Array, trees: int, low: Array, high: Array) -> Array:
    """Trees that give the rows of a box the same leaves, less the splits that lie outside it."""
    kept = np.empty(min(trees * _MOST_KEPT, len(nodes)), NODE)
    for tree in range(trees):
        kept[tree] = nodes[tree]
    at, size = 0, trees
    while at < size:
        if size + 2 > len(kept):
            return nodes
        number, link = kept[at]["number"], np.uint64(kept[at]["link"])
        while link:
            feature, child = link & _FEATURE_MASK, link >> np.uint64(FEATURE_BITS)
            if low[feature] <= number < high[feature]:
                link = np.uint64(size << FEATURE_BITS) | feature
                for side in range(2):
                    kept[size] = nodes[child + np.uint64(side)]
                    prefetch(nodes, kept[size]["link"] >> FEATURE_BITS)
                    size += 1
                break
            child += np.uint64(low[feature] > number)
            number, link = nodes[child]["number"], np.uint64(nodes[child]["link"])
        kept[at]["number"], kept[at]["link"] = number, link
        at += 1
    return kept


@kernel
def _sum_for_cells(cells: Array, order: Array, nodes: Array, trees: int, sums: Floats) -> None:
    rows, cell_sums = len(order), np.empty(LANES)
    # A row is in one split of each tree, which has two children. Visits are read 64 at a time.
    room = 2 * trees * min(rows, LANES) + LANES
    # A visit holds a copy of its node, moved as one word.
    words = nodes.view(np.uint64)
    at, next_at = np.empty(room, np.uint64), np.empty(room, np.uint64)
    masks, next_masks = np.empty(room, np.uint64), np.empty(room, np.uint64)
    pending = np.empty(room, np.uint32)
    none, one, lanes = np.uint64(0), np.uint64(1), np.uint64(LANES)

    for first in range(0, rows, LANES):
        cell, size = cells[first // LANES], min(LANES, rows - first)
        for tree in range(trees):
            at[tree], masks[tree] = words[tree], first_lanes(size)

        visits, total = np.uint64(trees), repeat(0.0)
        while visits:
            count, level = none, at.view(NODE)
            for start in range(none, visits, lanes):
                reached = first_lanes(visits - start) & ~at_most(load(masks, start), repeat(none))
                leaves = reached & at_most(load(at, start), repeat(_LAST_LEAF))
                splits = reached ^ leaves
                while splits:
                    visit = start + lowest_lane(splits)
                    splits &= splits - one
                    prefetch(nodes, level[visit]["link"] >> FEATURE_BITS)
                    pending[count] = visit
                    count += one
                while leaves:
                    visit = start + lowest_lane(leaves)
                    leaves &= leaves - one
                    value = repeat(np.float64(level[visit]["number"]))
                    total = where(masks[visit], total + value, total)
            queued = none
            for visit in pending[:count]:
                link, mask = np.uint64(level[visit]["link"]), masks[visit]
                column = load(cell, (link & _FEATURE_MASK) * lanes)
                left = mask & at_most(column, repeat(level[visit]["number"]))
                child = link >> np.uint64(FEATURE_BITS)
                next_at[queued], next_at[queued + one] = words[child], words[child + one]
                next_masks[queued], next_masks[queued + one] = left, mask ^ left
                queued += one + one
            at, masks, next_at, next_masks = next_at, next_masks, at, masks
            visits = queued

        store(cell_sums, 0, total)
        for lane in range(size):
            sums[order[first + lane]] = cell_sums[lane]


@kernel
def sum_leaves(inputs: Array, order: Array, nodes: Array, trees: int) -> Floats:
    """`inputs` is float32 (features, rows); the first `trees` nodes are the roots."""
    sums = np.empty(len(order))
    if len(order) == 1:
        sums[0] = _sum_for_one(inputs.reshape(len(inputs)), nodes, trees)
        return sums
    for first in range(0, len(order), _GROUP):
        group = order[first : first + _GROUP]
        cells, low, high = _gather(inputs, group)
        kept = _pruned(nodes, trees, low, high) if len(group) == _GROUP else nodes
        _sum_for_cells(cells, group, kept, trees, sums)
    return sums
