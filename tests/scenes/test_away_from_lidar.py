"""Intervals and errors on ground that a model never saw, and scores that keep that ground apart."""

import json

import numpy as np
import pandas as pd
import pytest

import snowdepth
from benchmarks.away_from_lidar import ACROSS, trial
from snowdepth_training import train
from tests.scenes.rasters import grid_at, read_bands, run, write_raster

pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.mark.parametrize(("air", "most"), [(ACROSS, 0.6), ("clean", 1.35)])
def test_beyond_a_simulated_strip(tmp_path, air, most):
    ours, raw, _ = trial(tmp_path, {"family": "linear"}, 20, air, False, spacing=60, rows=1500)
    assert ours.ok >= 0.8 and ours.coverage >= 0.85
    assert ours.rmse <= most * raw.rmse


def open_lakes(real_data):
    layers = {"dem": real_data("lakes/dem.tif"), "vegetation_ht": real_data("lakes/veg_height.tif")}
    return snowdepth.open_scene(layers=layers)


@pytest.fixture(scope="module")
def lakes(real_data, tmp_path_factory, no_figures):
    """The real basin's rows, and the model and map from the middle third of them."""
    folder = tmp_path_factory.mktemp("lakes")
    with open_lakes(real_data) as scene:
        snowdepth.sample_scene(scene, folder / "all.csv", target=real_data("lakes/depth.tif"))
        rows = pd.read_csv(folder / "all.csv")
        middle = rows.y.between(*np.linspace(rows.y.min(), rows.y.max(), 4)[1:3])
        train(rows[middle], recipe={"family": "forest", "trees": 15}, models_dir=folder)
        model = snowdepth.load("table-forest", folder)
        snowdepth.map_scene(scene, model, folder / "map.tif")
    return folder, rows, middle, model


def test_intervals_hold_on_the_rest_of_a_real_basin(lakes):
    folder, rows, middle, model = lakes
    answers, depth = model.predict(rows[~middle]), rows.snow_depth[~middle]
    ok = answers.status == "ok"
    covered = depth.between(answers.lower, answers.upper)[ok].mean()
    assert ok.mean() >= 0.85 and covered >= 0.85
    mapped = snowdepth.evaluate_map(folder / "map.tif", rows[~middle])
    assert mapped.interval_coverage == pytest.approx(covered, abs=0.015)


def test_terrain_helps_on_the_rest_of_a_real_basin_and_withholds_little(real_data, tmp_path):
    with open_lakes(real_data) as scene:
        lidar = real_data("lakes/depth.tif")
        snowdepth.sample_scene(scene, tmp_path / "all.csv", target=lidar, derive="terrain")
    rows = pd.read_csv(tmp_path / "all.csv")
    middle = pd.cut(rows.y, 3, labels=False) == 1
    train(rows[middle][::3], recipe={"family": "forest", "trees": 10}, models_dir=tmp_path)
    answers = snowdepth.load("table-forest", tmp_path).predict(rows[~middle])
    depth, ok = rows.snow_depth[~middle], answers.status == "ok"
    assert ok.mean() >= 0.85 and depth.between(answers.lower, answers.upper)[ok].mean() >= 0.85
    assert ((answers.snow_depth - depth) ** 2).mean() ** 0.5 < 0.75


def test_intervals_widen_only_off_the_training_ground(lakes):
    _, rows, middle, model = lakes
    placed, unplaced = model.predict(rows), model.predict(rows[list(model.features)])
    pd.testing.assert_frame_equal(placed[middle], unplaced[middle])
    added = (placed.upper - unplaced.upper)[~middle].dropna()
    distance = (rows.y - rows.y[middle].mean()).abs()
    assert added.min() >= 0 and added.corr(distance) > 0.6
    elsewhere = rows[middle].assign(longitude=-100.0)
    assert set(model.predict(elsewhere).status) == {"outside"}


def test_training_ground_is_never_the_headline_of_a_map(lakes):
    folder, rows, middle, _ = lakes
    both = snowdepth.evaluate_map(folder / "map.tif", rows)
    assert both.scores.rmse > 1.5 * both.training_ground.rmse
    assert both.scores.rows <= (~middle).sum()
    rows[middle].to_csv(folder / "middle.csv", index=False)
    printed = run("evaluate", folder / "map.tif", "--points", folder / "middle.csv", "--json")
    result = json.loads(printed.stdout)
    assert (result["scores"], result["interval_coverage"]) == (None, None)
    assert "no fair score" in result["notes"][-1]


def test_a_raster_is_split_into_the_same_ground_as_its_pixels_are(lakes, real_data):
    folder, rows, _, _ = lakes
    points = snowdepth.evaluate_map(folder / "map.tif", rows)
    raster = snowdepth.evaluate_map(folder / "map.tif", target=real_data("lakes/depth.tif"))
    for ground in ("scores", "training_ground"):
        ours, theirs = (getattr(each, ground).model_dump() for each in (raster, points))
        assert ours == pytest.approx(theirs, rel=1e-3)


def test_a_table_says_when_it_is_training_ground(lakes):
    folder, rows, middle, _ = lakes

    def evaluate(part):
        part.to_parquet(folder / "part.parquet")
        command = ("evaluate", folder / "part.parquet", "--models-dir", folder, "--json")
        return json.loads(run(*command, "--model", "table-forest").stdout)

    assert "trained on this table" in evaluate(rows[middle][::-1])["notes"][0]
    assert "Every row is on the training ground" in evaluate(rows[middle][::7])["notes"][0]
    mixed = evaluate(rows)
    assert mixed["scores"]["rmse"] > 1.5 * mixed["training_ground"]["rmse"]


def test_coarse_lidar_sets_the_spacing_of_the_table_and_the_map(tmp_path):
    random = np.random.default_rng(0)
    depth = random.uniform(0.5, 2, (8, 9))
    trees = np.kron(5 * depth, np.ones((5, 5))) + random.normal(0, 1, (40, 45))
    layers = {"vegetation_height": write_raster(tmp_path / "trees.tif", trees)}
    lidar = write_raster(tmp_path / "lidar.tif", depth, grid_at(50))
    scene = snowdepth.open_scene(layers=layers)
    summary = snowdepth.sample_scene(scene, tmp_path / "a.csv", target=lidar)
    assert (summary.rows, summary.scene.grid_spacing) == (72, 50)
    train(tmp_path / "a.csv", families=["linear"], models_dir=tmp_path)
    model = snowdepth.load("a-linear", tmp_path)
    followed = snowdepth.map_scene(scene, model, tmp_path / "a.tif", extrapolate=True)
    assert read_bands(followed.map)[0] == pytest.approx(depth, abs=0.15)
    told = snowdepth.open_scene(layers=layers, spacing=10)
    assert read_bands(snowdepth.map_scene(told, model, tmp_path / "b.tif").map).shape == (4, 40, 45)
