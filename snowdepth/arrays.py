"""The arrays that pass between modules: names for their types, and the grouping of their rows."""

import sys
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
# Shape (features, rows), C order, canonical units. NaN is missing; infinity is unreadable.
Values: TypeAlias = NDArray[np.float64]
# The contents of an arrays.npz.
Stored: TypeAlias = Mapping[str, Array]


def rows_by_code(codes: Array) -> list[Array]:
    """For each code that occurs, from the lowest, its rows in their order."""
    order = np.argsort(codes, kind="stable")
    ordered = codes[order]
    return np.split(order, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1) if len(codes) else []


def is_instance(value: object, library: str, kind: str) -> bool:
    """For an optional library, which whoever holds one of its objects has imported."""
    return isinstance(value, getattr(sys.modules.get(library), kind, ()))
