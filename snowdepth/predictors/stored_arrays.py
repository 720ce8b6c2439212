"""Checked access to stored arrays. Kernels check no index, so all is checked on the way in."""

from typing import Any

import numpy as np

from snowdepth.arrays import Array, Stored
from snowdepth.errors import DamagedModelError


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise DamagedModelError(f"The export is malformed: {fault}.")


def take(stored: Stored, name: str, dtype: Any, *shape: int | None) -> Array:
    """A finite array of this type and shape, where None is any length."""
    require(name in stored, f"{name} is absent")
    array = stored[name]
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    require(array.dtype == dtype and fits, f"{name} has the wrong type or shape")
    require(np.isfinite(array).all(), f"{name} is not finite")
    return np.require(array, requirements=("C", "W"))
