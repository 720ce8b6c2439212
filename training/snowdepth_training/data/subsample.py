"""Samples that bound the cost of a step on a large table, and are the same in every run."""

import numpy as np

from snowdepth.arrays import Array


def sample_rows(count: int, rows: int) -> Array:
    """Row numbers in order: all of them, or a fixed random sample of `count`."""
    if rows <= count:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, count, replace=False))
