import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import snowdepth
from snowdepth.inference.applicability import Applicability, export_applicability
from tests.fakes import RADAR, publish_fake


@pytest.fixture
def model(tmp_path):
    publish_fake(tmp_path)
    return snowdepth.load("fake", tmp_path)


def rows(*changes):
    return pd.DataFrame([RADAR | change for change in changes])


def test_each_status_and_its_numbers(model):
    frame = rows({}, {"amplitude": 5}, {"coherence": None}, {"amplitude": -9999}, {"coherence": 2})
    frame.index = list("edcba")
    answers = model.predict(frame)
    assert list(answers.index) == list("edcba")
    assert list(answers.status) == ["ok", "outside", "missing", "missing", "invalid"]
    assert list(answers.iloc[0, :3]) == [1, 0.75, 1.25]
    assert answers.iloc[1:, :3].isna().all(axis=None)


def test_extrapolating_gives_numbers_but_keeps_the_status(model):
    answers = model.predict(
        rows({"amplitude": 5.2}, {"unwrapped_phase": -20}, {"coherence": 2}), extrapolate=True
    )
    assert list(answers.status) == ["outside", "outside", "invalid"]
    np.testing.assert_array_equal(answers.snow_depth, [6, 0, np.nan])
    np.testing.assert_array_equal(answers.lower, [5.75, 0, np.nan])


def test_one_bad_row_never_fails_a_batch(model):
    answers = model.predict(rows({"incidence_angle": 45}, {"incidence_angle": None}))
    assert list(answers.status) == ["invalid", "missing"]


def test_the_example_is_ok(model):
    assert model.example() == RADAR


@pytest.mark.parametrize("name", ["radar-forest", "radar-dnn", "terrain-linear"])
def test_answers_do_not_depend_on_batch_order_or_threads(name):
    model = snowdepth.load(name)
    random = np.random.default_rng(0)
    values = np.array([random.normal(f.mean, f.std, 20_001) for f in model.manifest.features])
    values[0, ::11] = np.nan
    whole = np.array(model.answer(values, extrapolate=True, threads=3))
    for size in (1, 65, 9000):
        chosen = random.permutation(20_001)[:size]
        part = model.answer(values[:, chosen], extrapolate=True, threads=1)
        np.testing.assert_array_equal(part, whole[:, chosen])


@given(st.integers(0, 2**31), st.integers(1, 40), st.sampled_from([0, 1, 64, 130]))
def test_distance_is_to_the_nearest_prototype(seed, features, count):
    random = np.random.default_rng(seed)
    prototypes, values = random.normal(size=(30, features)), random.normal(9, 2, (features, count))
    stored = export_applicability(np.full(features, 9), np.full(features, 2), prototypes, 1)
    nearest, distance = Applicability(stored, features).nearest(values)
    distances = cdist((values.T - 9) / 2, prototypes)
    np.testing.assert_allclose(distance, distances.min(axis=1), atol=1e-5)
    np.testing.assert_allclose(distance, distances[np.arange(count), nearest], atol=1e-5)


@pytest.mark.system
def test_a_plain_processor_with_nowhere_to_cache_gives_the_same_depths():
    script = """
import pandas, snowdepth
for name in ("radar-forest", "radar-dnn"):
    model = snowdepth.load(name)
    print(model.predict(pandas.DataFrame([model.example()] * 70)).snow_depth.iloc[-1])
"""
    # The only cache locator left is one that needs a folder to be named.
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    env = os.environ | plain | {"NUMBA_CACHE_DIR": ""}
    depths = subprocess.check_output([sys.executable, "-c", script], env=env, text=True).split()
    models = map(snowdepth.load, ["radar-forest", "radar-dnn"])
    expected = [model.predict(pd.DataFrame([model.example()])).snow_depth[0] for model in models]
    np.testing.assert_allclose(np.array(depths, float), expected, atol=1e-5)
