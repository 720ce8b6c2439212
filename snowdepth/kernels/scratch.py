"""Working memory for kernels."""

import numpy as np

from snowdepth.arrays import Array
from snowdepth.kernels.jit import kernel
from snowdepth.kernels.lanes import LANES


@kernel
def lane_rows(count: int) -> Array:
    """Uninitialised float32 of shape (count, LANES), starting on a 64-byte cache line."""
    spare = np.empty(count * LANES + 16, np.float32)
    skip = (16 - np.intp(spare.ctypes.data) // 4 % 16) % 16
    return spare[skip : skip + count * LANES].reshape(count, LANES)
