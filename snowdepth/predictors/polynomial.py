"""Linear and polynomial models, in float64, as their terms can cancel."""

import numpy as np
from numpy.typing import ArrayLike

from snowdepth.arrays import Array, Floats, Stored, Values
from snowdepth.kernels.jit import kernel
from snowdepth.predictors.scaling import scale
from snowdepth.predictors.stored_arrays import take

_BLOCK = 512


def export_polynomial(
    scaling: Floats, powers: ArrayLike, coefficients: ArrayLike, intercept: float
) -> dict[str, Array]:
    """`powers` is (terms, features): the identity matrix for a linear model."""
    return {
        "kind": np.array("polynomial"),
        "scaling": scaling,
        "powers": np.asarray(powers, np.uint8),
        "coefficients": np.asarray(coefficients, np.float64),
        "intercept": np.array(intercept, np.float64),
    }


class Polynomial:
    def __init__(self, stored: Stored, features: int) -> None:
        self._scaling = take(stored, "scaling", np.float64, 4, features)
        self._powers = take(stored, "powers", np.uint8, None, features)
        self._coefficients = take(stored, "coefficients", np.float64, len(self._powers))
        self._intercept = float(take(stored, "intercept", np.float64))

    def __call__(self, values: Values) -> Floats:
        inputs = scale(values, self._scaling, np.empty(values.shape))
        return _sum_terms(inputs, self._powers, self._coefficients, self._intercept)


@kernel
def _sum_terms(inputs: Floats, powers: Array, coefficients: Floats, intercept: float) -> Floats:
    features, rows = inputs.shape
    sums = np.full(rows, intercept)
    product = np.empty(_BLOCK)
    for first in range(0, rows, _BLOCK):
        block = sums[first : first + _BLOCK]
        for term in range(len(powers)):
            product[: len(block)] = coefficients[term]
            for feature in range(features):
                for _ in range(powers[term, feature]):
                    column = inputs[feature, first : first + _BLOCK]
                    for row in range(len(block)):
                        product[row] *= column[row]
            for row in range(len(block)):
                block[row] += product[row]
    return sums
