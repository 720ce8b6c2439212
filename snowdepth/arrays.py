"""Names for the array types that pass between modules."""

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


def is_instance(value: object, library: str, kind: str) -> bool:
    """For an optional library, which whoever holds one of its objects has imported."""
    return isinstance(value, getattr(sys.modules.get(library), kind, ()))
