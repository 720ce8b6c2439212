from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import snowdepth
from snowdepth.inference import effects
from snowdepth.inference.effects import Shapley

FORMAT_1 = Path(__file__).parents[1] / "store/format-1"


def tangled(values):
    return 1 + np.sin(values[0] * values[1] * values[2]) + values[1:].max(axis=0) - values[-1]


def by_definition(predictor, row, background):
    """What a feature adds to those before it, as a mean over every order."""
    orders, total = list(permutations(range(len(row)))), np.zeros(len(row))
    for order in orders:
        mixed = background.copy()
        for feature in order:
            total[feature] -= predictor(mixed).clip(0).mean()
            mixed[feature] = row[feature]
            total[feature] += predictor(mixed).clip(0).mean()
    return total / len(orders)


@pytest.mark.parametrize("features", [3, 5])
def test_few_features_get_exact_values(features):
    background, rows = np.split(np.random.default_rng(1).normal(size=(features, 23)), [20], axis=1)
    expected = np.transpose([by_definition(tangled, row, background) for row in rows.T])
    assert Shapley(tangled, background).effects(rows) == pytest.approx(expected, abs=1e-12)


def test_many_features_get_close_values_that_add_up_and_never_vary(monkeypatch):
    background, rows = np.split(np.random.default_rng(2).normal(size=(9, 105)), [100], axis=1)
    shapley = Shapley(tangled, background)
    sampled = shapley.effects(rows)
    assert sampled.sum(axis=0) + shapley.typical_depth == pytest.approx(tangled(rows).clip(0))
    alone = Shapley(tangled, background).effects(rows[:, 3:4])
    assert alone[:, 0] == pytest.approx(sampled[:, 3], abs=1e-12)
    monkeypatch.setattr(effects, "MOST_EXACT", 9)
    assert 0 < np.abs(Shapley(tangled, background).effects(rows) - sampled).max() < 0.04


@pytest.mark.parametrize("name", ["radar-forest", "terrain-dnn"])
def test_a_shipped_models_effects_are_those_of_its_own_depths(name):
    model = snowdepth.load(name, Path(__file__).parents[2] / "models")
    row = model.example()
    answer = model.predict(pd.DataFrame([row]), explain=True).iloc[0]
    expected = by_definition(model._predictor, list(row.values()), model.prototypes())
    found = answer[[f"effect_{name}" for name in row]].to_numpy(float)
    assert found == pytest.approx(expected, abs=5e-6)
    assert found.sum() + answer.typical_depth == pytest.approx(answer.snow_depth, abs=1e-9)


def test_every_format_1_model_explains_itself():
    manifests = list(FORMAT_1.rglob("manifest.json"))
    assert manifests
    for path in manifests:
        model = snowdepth.load(path.parents[1].name, path.parents[2])
        answer = model.predict(pd.DataFrame([model.example()]), explain=True)
        parts = answer.filter(regex="^effect_|typical_depth")
        assert parts.shape == (1, len(model.features) + 1)
        assert parts.sum(axis=1)[0] == pytest.approx(answer.snow_depth[0], abs=1e-9)
