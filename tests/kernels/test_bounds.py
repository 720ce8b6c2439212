"""That the second run of `make test` does check indices, and keeps its code apart."""

import numba
import numpy as np
import pytest

from snowdepth.kernels.jit import kernel
from snowdepth.kernels.lanes import LANES, load, store


def element(array, index):
    return array[index]


def copy_lanes(array, source, destination):
    store(array, destination, load(array, source))


@pytest.fixture
def checked(monkeypatch):
    """In that run it compiles as the product does; in any other, with checks and no cache."""
    if numba.config.BOUNDSCHECK:
        assert numba.config.CACHE_DIR, "With NUMBA_BOUNDSCHECK, set NUMBA_CACHE_DIR too"
        return kernel
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    return numba.njit


def test_an_index_past_the_end_is_caught(checked):
    with pytest.raises(IndexError):
        checked(element)(np.zeros(8)[:4], 4)


def test_lanes_past_either_end_are_caught(checked):
    copy, array = checked(copy_lanes), np.zeros(4 * LANES, np.float32)[LANES:-LANES]
    copy(array, 0, LANES)
    for source, destination in (LANES + 1, 0), (0, LANES + 1), (-1, 0):
        with pytest.raises(IndexError):
            copy(array, source, destination)
