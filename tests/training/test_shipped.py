import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from snowdepth.store.folder import shipped_folder
from snowdepth_training.data.datasets import DATASETS
from snowdepth_training.fitting.families import DEFAULT_FAMILIES
from snowdepth_training.fitting.recipes import make_recipe, settings_of

FOLDER = shipped_folder()
NAMES = [f"{table}-{family}" for table in DATASETS for family in DEFAULT_FAMILIES]
NAMES.append("radar-extra-trees")
REQUESTS = Path(__file__).parents[2] / "data" / "requests"


def test_the_set_is_small_and_its_default_is_the_best_on_radar():
    files = (file for name in NAMES for file in (FOLDER.path / name / "1").iterdir())
    assert sum(file.stat().st_size for file in files) <= 25_000_000
    radar = [FOLDER.manifest(f"{name}@1") for name in NAMES if name.startswith("radar")]
    assert FOLDER.chosen_default() == min(radar, key=lambda card: card.scores.rmse).name


@pytest.mark.parametrize("name", NAMES)
def test_a_shipped_model_is_from_todays_recipe_and_the_real_table(name):
    model = FOLDER.load(f"{name}@1")
    card, table = model.manifest, name.partition("-")[0]
    recipe = make_recipe({"family": card.family}).sized(3000, len(model.features))
    assert card.recipe == settings_of(recipe)
    assert (card.data.sha256, card.data.rows) == (DATASETS[table].sha256, 3000)
    assert (card.scene.sensor, card.scene.dates) == ("UAVSAR", ("2017-02",))
    assert card.beats_mean
    assert card.figures
    assert any("flatter" in note for note in card.notes) == (table == "radar")
    row = json.loads((REQUESTS / f"{table}.json").read_text())
    assert model.predict(pd.DataFrame([row])).status[0] == "ok"


def test_the_example_table_shows_every_status():
    answers = FOLDER.load("radar-extra-trees@1").predict(pd.read_csv(REQUESTS / "radar.csv"))
    assert answers.status.tolist() == ["ok", "ok", "ok", "outside", "missing", "invalid"]


@pytest.mark.parametrize("turn", [-2 * np.pi, 2 * np.pi])
def test_every_radar_row_is_outside_once_its_phase_is_a_cycle_off(real_data, turn):
    frame = pd.read_csv(real_data(DATASETS["radar"].file))
    model = FOLDER.load("radar-forest@1")
    assert (model.predict(frame).status == "ok").mean() > 0.99
    assert (model.predict(frame.assign(phase=frame.phase + turn)).status == "outside").all()
