import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from snowdepth.store.folder import shipped_folder
from snowdepth_training.data.datasets import DATASETS
from snowdepth_training.figures.canvas import SHARED_AXES
from snowdepth_training.fitting.families import DEFAULT_FAMILIES
from snowdepth_training.fitting.recipes import make_recipe, settings_of

FOLDER = shipped_folder()
NAMES = [f"{table}-{family}" for table in DATASETS for family in DEFAULT_FAMILIES]
NAMES.append("radar-extra-trees")
REQUESTS = Path(__file__).parents[2] / "data" / "requests"
# The depth and interval that each version gave for its example request when it was released.
RELEASED = {
    "radar-dnn@1": (1.091473, 0.558307, 1.62464),
    "radar-dnn@2": (1.123742, 0.606556, 1.640927),
    "radar-extra-trees@1": (1.003138, 0.525932, 1.480344),
    "radar-forest@1": (0.904831, 0.496864, 1.312798),
    "radar-linear@1": (0.984201, 0.533041, 1.435362),
    "terrain-dnn@1": (1.126264, 0.86807, 1.384458),
    "terrain-dnn@2": (1.167177, 0.905504, 1.428851),
    "terrain-forest@1": (1.337433, 1.08348, 1.591386),
    "terrain-linear@1": (1.128385, 0.859551, 1.397218),
}


def test_the_set_is_small_and_its_default_is_the_best_on_radar():
    files = (file for name in NAMES for file in (FOLDER.path / name).glob("*/*"))
    assert sum(file.stat().st_size for file in files) <= 25_000_000
    radar = [FOLDER.manifest(name) for name in NAMES if name.startswith("radar")]
    assert FOLDER.chosen_default() == min(radar, key=lambda card: card.scores.rmse).name


@pytest.mark.parametrize("name", NAMES)
def test_a_shipped_model_is_from_todays_recipe_and_the_real_table(name):
    model = FOLDER.load(name)
    card, table = model.manifest, name.partition("-")[0]
    recipe = make_recipe({"family": card.family}).sized(3000, len(model.features))
    assert card.recipe == settings_of(recipe)
    assert (card.data.sha256, card.data.rows) == (DATASETS[table].sha256, 3000)
    assert (card.scene.sensor, card.scene.dates) == ("UAVSAR", ("2017-02",))
    assert card.beats_mean
    assert card.figures[0].caption.endswith(SHARED_AXES)
    assert all(FOLDER.read_file(name, file) for file in card.files)
    assert any("flatter" in note for note in card.notes) == (table == "radar")
    row = json.loads((REQUESTS / f"{table}.json").read_text())
    assert model.predict(pd.DataFrame([row])).status[0] == "ok"


@pytest.mark.parametrize("reference", RELEASED)
def test_a_released_version_keeps_its_answers(reference):
    row = json.loads((REQUESTS / f"{reference.partition('-')[0]}.json").read_text())
    answer = FOLDER.load(reference).predict(pd.DataFrame([row])).iloc[0]
    assert (answer.snow_depth, answer.lower, answer.upper) == pytest.approx(
        RELEASED[reference], abs=1e-5
    )


def test_the_example_table_shows_every_status():
    answers = FOLDER.load("radar-extra-trees@1").predict(pd.read_csv(REQUESTS / "radar.csv"))
    assert answers.status.tolist() == ["ok", "ok", "ok", "outside", "missing", "invalid"]


@pytest.mark.parametrize("turn", [-2 * np.pi, 2 * np.pi])
def test_every_radar_row_is_outside_once_its_phase_is_a_cycle_off(real_data, turn):
    frame = pd.read_csv(real_data(DATASETS["radar"].file))
    model = FOLDER.load("radar-forest@1")
    assert (model.predict(frame).status == "ok").mean() > 0.99
    assert (model.predict(frame.assign(phase=frame.phase + turn)).status == "outside").all()
