from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from snowdepth.errors import DamagedModelError
from snowdepth.predictors import open_predictor
from snowdepth.predictors.network import Layer, export_network
from snowdepth.predictors.polynomial import export_polynomial
from snowdepth.predictors.scaling import export_scaling

ACTIVATE = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": expit,
    "tanh": np.tanh,
}
SEEDS = st.integers(0, 2**31)
ROWS = st.sampled_from([0, 1, 3, 64, 65, 600])


def random_layers(random, widths, activation):
    return [
        Layer(random.normal(size=(a, b)) / a**0.5, random.normal(size=b), activation)
        for a, b in pairwise([*widths, 1])
    ]


@given(
    SEEDS, st.lists(st.integers(1, 140), min_size=1, max_size=4), ROWS, st.sampled_from([*ACTIVATE])
)
def test_network_equals_matrix_products(seed, widths, rows, activation):
    random = np.random.default_rng(seed)
    layers = random_layers(random, widths, activation)
    values = random.normal(5, 6, (widths[0], rows))
    expected = (values.T - 5) / 2
    for layer in layers:
        expected = ACTIVATE[activation](expected @ layer.weights + layer.biases)
    scaling = export_scaling(widths[0], subtract=5, divide=2)
    network = open_predictor(export_network(scaling, layers, weight=0.5, offset=1), widths[0])
    np.testing.assert_allclose(network(values), expected[:, 0] * 0.5 + 1, atol=1e-5)
    assert list(network(values[:, :1].copy())) == list(network(values)[:1])


def test_a_row_that_overflows_spoils_no_other():
    layers = random_layers(np.random.default_rng(0), [2, 70, 5], "relu")
    network = open_predictor(export_network(export_scaling(2), layers), 2)
    values = np.random.default_rng(1).normal(size=(2, 9))
    alone = network(values[:, 1:].copy())
    values[:, 0] = 1e300, -1e300
    assert list(network(values)[1:]) == list(alone)


@pytest.mark.parametrize("activation", ["sigmoid", "tanh"])
def test_activations_are_exact_to_float32_and_saturate(activation):
    values = np.r_[np.linspace(-50, 50, 2001), -1e30, 1e30][None]
    export = export_network(export_scaling(1), [Layer(np.ones((1, 1)), np.zeros(1), activation)])
    expected = ACTIVATE[activation](values[0])
    np.testing.assert_allclose(open_predictor(export, 1)(values), expected, atol=2e-7)


@pytest.mark.parametrize(
    "change",
    [
        {"widths": np.array([2, 9, 1])},
        {"widths": np.array([3, 2, 1])},
        {"activations": np.array([0, 9], np.uint8)},
    ],
)
def test_a_malformed_network_is_refused(change):
    layers = random_layers(np.random.default_rng(0), [2, 3], "relu")
    with pytest.raises(DamagedModelError):
        open_predictor(export_network(export_scaling(2), layers) | change, 2)


@given(SEEDS, st.integers(1, 40), ROWS)
def test_polynomial_equals_its_terms(seed, features, rows):
    random = np.random.default_rng(seed)
    powers, coefficients = random.integers(3, size=(6, features)), random.normal(size=6)
    values = random.uniform(-1.5, 1.5, (features, rows))
    expected = np.prod(values.T[:, None] ** powers, axis=2) @ coefficients + 2
    export = export_polynomial(export_scaling(features), powers, coefficients, 2)
    np.testing.assert_allclose(open_predictor(export, features)(values), expected)
