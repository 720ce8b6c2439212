"""Networks of dense layers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snowdepth.arrays import Array, Floats, Stored, Values
from snowdepth.kernels.dense import ACTIVATIONS, pack_weights, run_network
from snowdepth.predictors.scaling import scale
from snowdepth.predictors.stored_arrays import require, take


class Layer(NamedTuple):
    weights: Array  # (inputs, units), as Keras and scikit-learn hold them
    biases: Array
    activation: str  # one of ACTIVATIONS


def export_network(
    scaling: Floats, layers: Sequence[Layer], *, weight: float = 1.0, offset: float = 0.0
) -> dict[str, Array]:
    """Depth is the last layer's one unit, times `weight`, plus `offset`."""
    rows = [np.column_stack([layer.weights.T, layer.biases]).ravel() for layer in layers]
    widths = [len(layers[0].weights), *(len(layer.biases) for layer in layers)]
    return {
        "kind": np.array("network"),
        "scaling": scaling,
        "widths": np.array(widths, np.int64),
        "activations": np.array([ACTIVATIONS.index(each.activation) for each in layers], np.uint8),
        "weights": np.concatenate(rows).astype(np.float32),
        "output": np.array([weight, offset], np.float64),
    }


class Network:
    def __init__(self, stored: Stored, features: int) -> None:
        self._scaling = take(stored, "scaling", np.float64, 4, features)
        self._activations = take(stored, "activations", np.uint8, None)
        self._widths = take(stored, "widths", np.int64, len(self._activations) + 1)
        widths = self._widths.tolist()
        require(min(widths) > 0 and (widths[0], widths[-1]) == (features, 1), "wrong layer widths")
        require((self._activations < len(ACTIVATIONS)).all(), "an activation is not known")
        count = sum((widths[at] + 1) * units for at, units in enumerate(widths[1:]))
        self._weights = pack_weights(take(stored, "weights", np.float32, count), widths)
        self._weight, self._offset = take(stored, "output", np.float64, 2).tolist()

    def __call__(self, values: Values) -> Floats:
        inputs = scale(values, self._scaling, np.empty(values.shape, np.float32))
        outputs = run_network(inputs, self._widths, self._activations, self._weights)
        depth: Floats = outputs * self._weight + self._offset
        return depth
