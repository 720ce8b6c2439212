"""Dense layers in float32, 64 units at a time, with no work for the inputs that ReLU has zeroed."""

from itertools import pairwise
from typing import Any

import numpy as np

from snowdepth.arrays import Array, Floats
from snowdepth.kernels.jit import inlined, kernel
from snowdepth.kernels.lanes import (
    LANES,
    MANY_REGISTERS,
    at_most,
    first_lanes,
    load,
    lowest_lane,
    multiply_add,
    repeat,
    store,
    where,
)
from snowdepth.kernels.scratch import lane_rows

ACTIVATIONS = ("linear", "relu", "sigmoid", "tanh")
_LINEAR, _RELU, _SIGMOID, _TANH = range(4)
# Rows that share each load of weights. The more alike they are, the more inputs they can skip.
_GROUP = 4 if MANY_REGISTERS else 1
# Rows that go through a layer together, while its weights are in the cache.
_TILE = 32


def pack_weights(weights: Array, widths: list[int]) -> Array:
    """As `run_network` takes them: for each LANES units, a row for each input and then the biases.

    They are stored with a row for each unit.
    """
    blocks = []
    for inputs, units in pairwise(widths):
        layer, weights = np.split(weights, [(inputs + 1) * units])
        layer = np.pad(layer.reshape(units, -1), ((0, -units % LANES), (0, 0)))
        blocks += [layer[unit : unit + LANES].T for unit in range(0, units, LANES)]
    return np.concatenate(blocks, out=lane_rows(sum(map(len, blocks))))


@inlined
def _sigmoid(x: float) -> float:
    # exp(-x) as the 256th power of a short series. It is exact to float32, and unlike a call to
    # the C library, it vectorises.
    r = min(max(-x, -40.0), 40.0) / 256
    e = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    for _ in range(8):
        e *= e
    return 1 / (1 + e)


@inlined
def _activate(values: Array, activation: int) -> None:
    if activation == _SIGMOID:
        for at in range(len(values)):
            values[at] = _sigmoid(np.float64(values[at]))
    else:
        for at in range(len(values)):
            values[at] = 2 * _sigmoid(2 * np.float64(values[at])) - 1


@inlined
def _add_input(sums: Any, weights: Any, source: Array, row: int, at: int) -> Any:
    # Unsigned, so that Numba does not test them for counting from the end.
    return multiply_add(weights, repeat(source[np.uint64(row), np.uint64(at)]), sums)


@inlined
def _finish(sums: Any, relu: bool, result: Array, row: int, unit: int) -> Any:
    """Store a row's outputs from `unit` on, and return a mask of those that ReLU has made zero."""
    zero = repeat(np.float32(0))
    silent = at_most(sums, zero) if relu else np.uint64(0)
    store(result, row * result.shape[1] + unit, where(silent, zero, sums))
    return silent


@inlined
def _units(
    source: Array, masks: Array, row: int, weights: Array, relu: bool, result: Array, unit: int
) -> Any:
    """LANES units for a group of rows. Returns a mask of those that are zero for the whole group.

    Only the inputs in the group's `masks` are summed. The rest are zero, so no bit of a row's sum
    depends on the rows beside it.
    """
    inputs = len(weights) - 1
    a = b = c = d = load(weights, inputs * LANES)
    for word in range(-(-inputs // LANES)):
        mask = masks[np.uint64(row), np.uint64(word)]
        while mask:
            at: Any = word * LANES + np.intp(lowest_lane(mask))
            mask &= mask - np.uint64(1)
            column = load(weights, at * LANES)
            a = _add_input(a, column, source, row, at)
            if MANY_REGISTERS:
                b = _add_input(b, column, source, row + 1, at)
                c = _add_input(c, column, source, row + 2, at)
                d = _add_input(d, column, source, row + 3, at)
    silent = _finish(a, relu, result, row, unit)
    if MANY_REGISTERS:
        silent &= _finish(b, relu, result, row + 1, unit)
        silent &= _finish(c, relu, result, row + 2, unit)
        silent &= _finish(d, relu, result, row + 3, unit)
    return silent


@kernel
def run_network(inputs: Array, widths: Array, activations: Array, weights: Array) -> Floats:
    """`inputs` is float32 (features, rows), and `weights` is from `pack_weights`."""
    features, rows = inputs.shape
    outputs = np.empty(rows)
    words = 0
    for width in widths:
        words = max(words, -(-width // LANES))
    source = lane_rows(_TILE * words).reshape(_TILE, -1)
    result = lane_rows(_TILE * words).reshape(_TILE, -1)
    masks, live = np.empty((_TILE, words), np.uint64), np.empty((_TILE, words), np.uint64)
    for first in range(0, rows, _TILE):
        size = min(_TILE, rows - first)
        padded = size + -size % _GROUP
        for row in range(padded):
            for feature in range(features):
                source[row, feature] = inputs[feature, first + min(row, size - 1)]
            for feature in range(0, features, LANES):
                masks[row, feature // LANES] = first_lanes(features - feature)
        start = 0
        for layer, activation in enumerate(activations):
            length, units = widths[layer] + 1, widths[layer + 1]
            for unit in range(0, units, LANES):
                block = weights[start : start + length]
                for row in range(0, size, _GROUP):
                    silent = _units(source, masks, row, block, activation == _RELU, result, unit)
                    live[row, unit // LANES] = ~silent & first_lanes(units - unit)
                start += length
            if activation in (_SIGMOID, _TANH):
                for row in range(padded):
                    _activate(result[row, :units], activation)
            source, result, masks, live = result, source, live, masks
        for row in range(size):
            outputs[first + row] = source[row, 0]
    return outputs
