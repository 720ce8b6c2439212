"""Versions as released formats stored them, fitted to simulated rows. They must always open."""

from pathlib import Path

import joblib
import pandas as pd
import pytest

import snowdepth
from snowdepth.store.folder import shipped_folder

FORMAT_1 = Path(__file__).with_name("format-1")
FORMAT_2 = Path(__file__).with_name("format-2")
PICKLES = sorted(
    pickle
    for folder in (FORMAT_1, FORMAT_2, shipped_folder().path)
    for pickle in folder.glob("*/*/*.joblib")
)


@pytest.mark.parametrize("family", ["forest", "boosting", "polynomial", "dnn"])
def test_format_1_gives_the_answers_that_it_gave_when_released(family):
    name = f"simulated-{family}"
    released = pd.read_csv(FORMAT_1 / "answers.csv").query("model == @name")
    model = snowdepth.load(name, FORMAT_1)
    answers = model.predict(released, extrapolate=True)
    assert len(answers) == 4 and model.manifest.scene.simulated
    pd.testing.assert_frame_equal(answers, released[answers.columns], atol=1e-5)


@pytest.mark.parametrize("name", ["local-forest", "raw-linear"])
def test_format_2_gives_the_answers_that_it_gave_when_released(name):
    """The rows are on the training ground, off it, of another pair and of another component."""
    released = pd.read_csv(FORMAT_2 / "answers.csv").query("model == @name")
    model = snowdepth.load(name, FORMAT_2)
    answers = model.predict(released, extrapolate=True)
    assert len(answers) == 4 and model.manifest.format == 2
    pd.testing.assert_frame_equal(answers, released[answers.columns], atol=1e-5)


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: path.parts[-3])
def test_every_released_pickle_opens_and_agrees_with_its_export(path):
    """A pickle names the classes that it needs, so moving or renaming one would break it."""
    model = snowdepth.load(f"{path.parts[-3]}@{path.parts[-2]}", path.parents[2])
    rows = pd.DataFrame({each.name: each.quartiles for each in model.manifest.features})
    expected = model.predict(rows, extrapolate=True).snow_depth
    assert joblib.load(path).predict(rows) == pytest.approx(expected, abs=1e-4)
