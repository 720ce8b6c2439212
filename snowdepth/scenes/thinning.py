"""Choose pixels that are spread evenly over space."""

import numpy as np

from snowdepth.arrays import Array

# Each step spreads a number's bits further apart, until they take every other place.
_SPREAD = (
    (16, 0x0000FFFF0000FFFF),
    (8, 0x00FF00FF00FF00FF),
    (4, 0x0F0F0F0F0F0F0F0F),
    (2, 0x3333333333333333),
    (1, 0x5555555555555555),
)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 / phi, for Fibonacci hashing


def spread_evenly(columns: Array, rows: Array, count: int) -> Array:
    """The indices, in order, of at most `count` of the pixels.

    Space is halved again and again, and every cell gets one pixel before any gets a second. So a
    dense cluster of probes counts for no more than a lone one beside it.
    """
    if len(columns) <= count:
        return np.arange(len(columns))
    codes = _spaced(columns) | _spaced(rows) << np.uint64(1)
    order = np.argsort(codes, kind="stable")
    codes = codes[order]
    # Along the Z-order curve, the highest bit that changes gives the largest cell a pixel opens.
    level = np.frexp((codes ^ np.roll(codes, 1)).astype(np.float64))[1]
    level[0] = 65
    # The last level is only partly filled, and a hash scatters that part.
    rank = (65 - level).astype(np.uint64) << np.uint64(56) | codes * _GOLDEN >> np.uint64(8)
    return np.sort(order[np.argpartition(rank, count)[:count]])


def _spaced(numbers: Array) -> Array:
    bits = numbers.astype(np.uint64)
    for shift, mask in _SPREAD:
        bits = (bits | bits << np.uint64(shift)) & np.uint64(mask)
    return bits
