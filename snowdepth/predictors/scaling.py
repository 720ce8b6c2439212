"""Input scaling, bit for bit as scikit-learn's scalers do it."""

import numpy as np
from numpy.typing import ArrayLike

from snowdepth.arrays import Array, Floats, Values
from snowdepth.kernels.jit import kernel


def export_scaling(
    features: int,
    *,
    subtract: ArrayLike = 0.0,
    divide: ArrayLike = 1.0,
    multiply: ArrayLike = 1.0,
    add: ArrayLike = 0.0,
) -> Floats:
    """The four steps, applied in this order in float64.

    They are kept apart because folding them together changes the last bit, which is enough to send
    a row down the other side of a split.
    """
    steps = (subtract, divide, multiply, add)
    return np.array([np.broadcast_to(step, features) for step in steps], np.float64)


@kernel
def scale(values: Values, scaling: Floats, scaled: Array) -> Array:
    """Fill `scaled`, which is float32 or float64, and return it."""
    for feature in range(len(values)):
        subtract, divide = scaling[0, feature], scaling[1, feature]
        multiply, add = scaling[2, feature], scaling[3, feature]
        for row in range(values.shape[1]):
            scaled[feature, row] = (values[feature, row] - subtract) / divide * multiply + add
    return scaled
