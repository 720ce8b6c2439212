"""Order a batch so that each run of 64 rows is a small box in feature space.

The rows of such a cell mostly take the same way through a tree, so they share its steps. The order
affects speed only.
"""

import numpy as np

from snowdepth.arrays import Array
from snowdepth.kernels.jit import inlined, kernel
from snowdepth.kernels.lanes import LANES

_SAMPLE = 16


@inlined
def _busiest_feature(inputs: Array, order: Array, start: int, stop: int, density: Array) -> int:
    """The feature along which a sample of these rows crosses the most leaves."""
    step = (stop - start) // _SAMPLE
    busiest, most = 0, -1.0
    for feature in range(len(inputs)):
        low = high = inputs[feature, order[start]]
        for sample in range(1, _SAMPLE):
            value = inputs[feature, order[start + sample * step]]
            low, high = min(low, value), max(high, value)
        crossed = (high - low) * density[feature]
        if crossed > most:
            busiest, most = feature, crossed
    return busiest


@inlined
def _select(keys: Array, order: Array, start: int, stop: int, middle: int) -> None:
    """Quickselect with no branch on the data: smaller keys end up before `middle`."""
    for _ in range(12):  # a rough split is good enough, and no input can make this quadratic
        if stop - start < 4:
            return
        quarter = (stop - start) // 4
        a, b, c = keys[start + quarter], keys[start + 2 * quarter], keys[stop - quarter]
        pivot = max(min(a, b), min(max(a, b), c))
        edge = np.uint64(start)
        for at in range(np.uint64(start), np.uint64(stop)):
            key, row = keys[at], order[at]
            keys[at], order[at] = keys[edge], order[edge]
            keys[edge], order[edge] = key, row
            edge += np.uint64(key < pivot)
        split = np.intp(edge)
        if split in (start, middle):
            return
        if split < middle:
            start = int(split)
        else:
            stop = int(split)


@kernel
def cell_order(inputs: Array, density: Array) -> Array:
    """Row numbers in k-d tree order. `density` is the leaves per unit of each feature."""
    rows = inputs.shape[1]
    order = np.empty(rows, np.uint32)
    for row in range(rows):
        order[row] = row
    if rows <= LANES:
        return order
    keys = np.empty(rows, np.float32)
    pending = np.empty((64, 2), np.intp)
    pending[0, 0], pending[0, 1] = 0, rows
    count = 1
    while count:
        count -= 1
        start, stop = pending[count, 0], pending[count, 1]
        while stop - start > LANES:
            feature = inputs[_busiest_feature(inputs, order, start, stop, density)]
            for at in range(np.uint64(start), np.uint64(stop)):
                keys[at] = feature[order[at]]
            middle = start + (stop - start + LANES - 1) // LANES // 2 * LANES
            _select(keys, order, start, stop, middle)
            pending[count, 0], pending[count, 1] = middle, stop
            count += 1
            stop = middle
    return order
