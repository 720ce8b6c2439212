"""The real tables. Scores on the tutorials' test rows are from their training rows alone."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

import snowdepth
from snowdepth.scores import score
from snowdepth_training import train
from snowdepth_training.data.datasets import DATASETS
from snowdepth_training.data.rows import read_rows
from snowdepth_training.fitting.cross_validation import cross_validate
from snowdepth_training.fitting.fit import fit
from snowdepth_training.fitting.recipes import make_recipe
from snowdepth_training.tutorials import reproduction
from snowdepth_training.tutorials.reproduction import SPLITS
from snowdepth_training.uncertainty.intervals import conformal_quantile
from snowdepth_training.versions import build

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def tables(real_data):
    return {name: pd.read_csv(real_data(dataset.file)) for name, dataset in DATASETS.items()}


@pytest.fixture(scope="module", params=SPLITS)
def forest(request, tables, tmp_path_factory):
    """Trained on a tutorial's training rows alone, with its test rows and its held-out depths."""
    frame, path, seen = tables[request.param], tmp_path_factory.mktemp("tutorial"), []
    if request.param == "radar":
        training = frame.sample(frac=0.8, random_state=0)
    else:
        training = train_test_split(frame, test_size=0.2, random_state=42)[0]
    assert SPLITS[request.param].divide(3000)[0].tolist() == training.index.tolist()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(build, "draw_figures", lambda inputs: seen.append(inputs) or [])
        train(training, name=request.param, families="forest", models_dir=path)
    return snowdepth.load(None, path), frame.drop(training.index), seen[0]


def test_the_forest_on_the_tutorials_test_rows(forest):
    model, test, _ = forest
    answers = model.predict(test, extrapolate=True)
    rmse = score(test.snow_depth.to_numpy(), answers.snow_depth.to_numpy()).rmse
    ok = answers.status == "ok"
    covered = test.snow_depth.between(answers.lower, answers.upper)[ok].mean()
    assert ok.mean() >= 0.98
    if model.name == "radar-forest":
        assert rmse <= 0.18
        assert covered >= 0.87
    else:
        assert rmse <= 0.190
        assert 0.87 <= covered <= 0.94


def test_intervals_hold_in_each_third_and_beat_a_constant_width(forest):
    model, _, held = forest
    covered = (held.lower <= held.observed) & (held.observed <= held.upper)
    thirds = [covered[rows].mean() for rows in np.array_split(np.argsort(held.held_out), 3)]
    half = conformal_quantile(np.abs(held.observed - held.held_out))
    constant = np.mean(half + np.minimum(half, held.held_out))
    width = model.manifest.validation.interval_width
    assert 0.86 <= min(thirds) <= max(thirds) <= 0.94
    assert width < constant


@pytest.mark.parametrize(
    ("table", "recipe", "most"),
    [
        ("radar", {"family": "linear"}, 0.42),
        ("radar", {"family": "dnn"}, 0.215),
        ("radar", {"family": "dnn", "seed": 4}, 0.215),
        ("radar", {"family": "extra-trees"}, 0.165),
        # What the search of `snowdepth reproduce` picks on the training rows.
        ("terrain", {"family": "extra-trees", "min_samples_split": 8}, 0.185),
    ],
)
def test_other_families_on_the_tutorials_test_rows(tables, table, recipe, most):
    training, test = reproduction.tutorial_rows(table, SPLITS[table])
    rmse = score(test.depth, fit(make_recipe(recipe), training)(test.values)).rmse
    assert rmse <= most


def test_radar_under_ten_plain_folds_of_consecutive_rows(tables):
    examples = replace(build.FoldedRows(read_rows("radar")).examples, fold=np.arange(3000) // 300)
    # One seed's score moves by 0.001 m, which is as far as the recipe is from the bound.
    recipes = [make_recipe({"family": "extra-trees", "seed": seed}) for seed in range(4)]
    held_out = [cross_validate(recipe, examples, lambda: None).depth for recipe in recipes]
    assert np.mean([score(examples.depth, depth).rmse for depth in held_out]) <= 0.235


def test_the_tutorials_trees_match_to_every_digit(tables, run):
    results = json.loads(run("reproduce", "tree", "small-forest", "--json").stdout)
    assert len(results) == 6
    for result in results:
        digits = len(result["published"].partition(".")[2])
        assert f"{result['reproduced']:.{digits}f}" == result["published"]
    assert "not one of the recipes" in run("reproduce", "bush", code=1).stderr


def test_cameron_pass_has_next_to_no_skill(real_data, run, no_figures):
    names = ("vegetation_height", "sentinel1_depth")
    layers = (f"--layer={name}={real_data(f'cameron/{name}.tif')}" for name in names)
    run("sample", *layers, "--target", real_data("cameron/lidar_depth.tif"), "-o", "pass.csv")
    output = run("train", "pass.csv", "--family", "linear,forest").stdout
    assert "pass-linear: Next to no skill: it is only 2% better" in output
    assert "pass-forest: No skill: it does not beat the mean" in output
    card = snowdepth.load("pass-forest").manifest
    assert (card.feature_names, card.data.dropped) == (names, {"negative depth": 50})
    assert card.validation.scheme == "spatial-blocks"
    assert not card.beats_mean
    assert card.validation.mean_baseline.rmse == pytest.approx(0.486, abs=0.003)


def test_the_middle_third_of_the_lakes_basin_answers_for_the_rest(real_data, run, no_figures):
    files = {"dem": "dem", "vegetation_height": "veg_height"}
    layers = (f"--layer={name}={real_data(f'lakes/{file}.tif')}" for name, file in files.items())
    lidar = real_data("lakes/depth.tif")
    run("sample", *layers, "--derive", "terrain", "--target", lidar, "-o", "lakes.csv")
    rows = pd.read_csv("lakes.csv")
    middle = pd.cut(rows.y, 3, labels=False) == 1
    train(rows[middle], name="third", families="forest")
    answers = snowdepth.load("third-forest").predict(rows[~middle], extrapolate=True)
    depth, ok = rows.snow_depth[~middle], answers.status == "ok"
    assert score(depth.to_numpy(), answers.snow_depth.to_numpy()).rmse <= 0.63
    assert ok.mean() >= 0.85
    assert depth.between(answers.lower, answers.upper)[ok].mean() >= 0.85
