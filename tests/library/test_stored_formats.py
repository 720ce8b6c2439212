"""Versions as released formats stored them, fitted to simulated rows. They must always open."""

from pathlib import Path

import pandas as pd
import pytest

import snowdepth


@pytest.mark.parametrize("family", ["forest", "boosting", "polynomial", "dnn"])
def test_format_1_gives_the_answers_that_it_gave_when_released(family):
    folder, name = Path(__file__).with_name("format-1"), f"simulated-{family}"
    released = pd.read_csv(folder / "answers.csv").query("model == @name")
    model = snowdepth.load(name, folder)
    answers = model.predict(released, extrapolate=True)
    assert len(answers) == 4 and model.manifest.scene.simulated
    pd.testing.assert_frame_equal(answers, released[answers.columns], atol=1e-5)
