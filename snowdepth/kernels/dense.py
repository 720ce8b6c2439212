"""Dense layers in float32, 64 rows at a time, so that activations never leave the cache."""

from typing import Any

import numpy as np

from snowdepth.arrays import Array, Floats
from snowdepth.kernels.jit import inlined, kernel
from snowdepth.kernels.lanes import (
    LANES,
    MANY_REGISTERS,
    at_most,
    load,
    multiply_add,
    repeat,
    store,
    where,
)
from snowdepth.kernels.scratch import lane_rows

ACTIVATIONS = ("linear", "relu", "sigmoid", "tanh")
_LINEAR, _RELU, _SIGMOID, _TANH = range(4)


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
    elif activation == _TANH:
        for at in range(len(values)):
            values[at] = 2 * _sigmoid(2 * np.float64(values[at])) - 1


@inlined
def _finish(sums: Any, unit: int, relu: bool, result: Array, live: Array, count: int) -> int:
    """Store a unit's outputs, and list it as live unless ReLU has made them all zero."""
    zero = repeat(np.float32(0))
    silent = at_most(sums, zero) if relu else np.uint64(0)
    store(result, unit * LANES, where(silent, zero, sums))
    live[count] = unit
    return count + int(silent != ~np.uint64(0))


@inlined
def _layer(
    source: Array, sources: Array, weights: Array, relu: bool, result: Array, live: Array
) -> int:
    """`weights` has a row for each unit: a weight for each input, then the bias.

    Only the inputs listed in `sources` are summed, as the others are zero in every lane. Lists the
    same for the next layer in `live`, and returns their count.
    """
    units, bias = weights.shape[0], weights.shape[1] - 1
    grouped = units - units % 4 if MANY_REGISTERS else 0
    count = 0
    for unit in range(0, grouped, 4):
        a, b = repeat(weights[unit, bias]), repeat(weights[unit + 1, bias])
        c, d = repeat(weights[unit + 2, bias]), repeat(weights[unit + 3, bias])
        for index in range(len(sources)):
            at = sources[index]
            column = load(source, at * LANES)
            a = multiply_add(column, repeat(weights[unit, at]), a)
            b = multiply_add(column, repeat(weights[unit + 1, at]), b)
            c = multiply_add(column, repeat(weights[unit + 2, at]), c)
            d = multiply_add(column, repeat(weights[unit + 3, at]), d)
        count = _finish(a, unit, relu, result, live, count)
        count = _finish(b, unit + 1, relu, result, live, count)
        count = _finish(c, unit + 2, relu, result, live, count)
        count = _finish(d, unit + 3, relu, result, live, count)
    for unit in range(grouped, units):
        a = repeat(weights[unit, bias])
        for index in range(len(sources)):
            at = sources[index]
            a = multiply_add(load(source, at * LANES), repeat(weights[unit, at]), a)
        count = _finish(a, unit, relu, result, live, count)
    return count


@kernel
def run_network(inputs: Array, widths: Array, activations: Array, weights: Array) -> Floats:
    """`inputs` is float32 (features, rows), and `weights` is every layer's rows, end to end."""
    features, rows = inputs.shape
    outputs = np.empty(rows)
    widest = 0
    for width in widths:
        widest = max(widest, width)
    source, result = lane_rows(widest), lane_rows(widest)
    sources, live = np.empty(widest, np.uint32), np.empty(widest, np.uint32)
    for first in range(0, rows, LANES):
        size = min(LANES, rows - first)
        for feature in range(features):
            sources[feature] = feature
            for lane in range(LANES):
                source[feature, lane] = inputs[feature, first + min(lane, size - 1)]
        start, count = 0, features
        for layer in range(len(activations)):
            units, length = widths[layer + 1], widths[layer] + 1
            rows_of_layer = weights[start : start + units * length].reshape(units, length)
            relu = activations[layer] == _RELU
            count = _layer(source, sources[:count], rows_of_layer, relu, result, live)
            _activate(result.reshape(-1)[: units * LANES], activations[layer])
            start += units * length
            source, result, sources, live = result, source, live, sources
        for lane in range(size):
            outputs[first + lane] = source[0, lane]
    return outputs
