import json
import subprocess
import sys

import joblib
import numpy as np
import pytest

import snowdepth
from snowdepth.store.folder import ModelFolder
from snowdepth.store.versions import PIPELINE
from snowdepth_training import train
from snowdepth_training.errors import TrainingError
from snowdepth_training.fitting.families import FAMILIES
from snowdepth_training.networks.tensorflow import load_tensorflow
from tests.training.simulated import FEATURES, survey

SMALL = {
    "dnn": {"layers": [16, 8], "activations": ["relu", "tanh"], "epochs": 40},
    "forest": {"trees": 10},
    "extra-trees": {"trees": 10, "scaler": "min-max", "rows_per_tree": 150},
    "boosting": {"rounds": 25, "learning_rate": 0.2},
}
# Far below the training rows, where a straight line is negative.
PROBES = survey(200, seed=1)[FEATURES].assign(unwrapped_phase=np.linspace(-9, 3, 200))


def train_small(family, path, **options):
    recipe = {"family": family, **SMALL.get(family, {})}
    return train(survey(), name="site", recipe=recipe, models_dir=path, **options).models[0]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, no_figures):
    path = tmp_path_factory.mktemp("families")
    for family in FAMILIES:
        train_small(family, path)
    return ModelFolder(path)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_learns_and_is_served_as_its_pickle_predicts(folder, family):
    model = folder.load(f"site-{family}")
    assert model.manifest.scores.r2 > 0.85
    assert max(model.manifest.importances, key=model.manifest.importances.get) == "unwrapped_phase"
    pipeline = joblib.load(folder.version_path(model.name) / PIPELINE)
    reordered = PROBES.iloc[:, ::-1].rename(columns={"elevation": "DEM"}).assign(id="a")
    expected = pipeline.predict(reordered)
    answers = model.predict(PROBES, extrapolate=True)
    assert answers.snow_depth.to_numpy() == pytest.approx(expected, abs=1e-5)
    assert expected.min() == 0 if family == "linear" else expected.min() >= 0
    assert (answers.lower <= answers.snow_depth).all()
    assert (answers.snow_depth < answers.upper).all()


def test_a_pickle_gives_no_depth_for_a_fill_value_or_a_wrong_unit(folder):
    pipeline = joblib.load(folder.version_path("site-forest") / PIPELINE)
    for frame, cause in [
        (PROBES.assign(elevation=PROBES.elevation.mask(PROBES.index == 7, -9999)), "row 7, elev"),
        (PROBES.assign(coherence=100 * PROBES.coherence), "a percentage"),
    ]:
        with pytest.raises(snowdepth.SnowdepthError, match=cause):
            pipeline.predict(frame)


@pytest.mark.parametrize("family", ["dnn", "forest", "boosting"])
def test_the_same_seed_gives_the_same_arrays(folder, family, tmp_path):
    first = folder.manifest(f"site-{family}")
    again = train_small(family, tmp_path)
    assert (again.files["arrays.npz"], again.scores) == (first.files["arrays.npz"], first.scores)
    if family != "boosting":
        assert train_small(family, tmp_path, seed=1).scores != first.scores


def test_early_stopping_waits_from_the_best_epoch():
    load_tensorflow()
    options = {**SMALL["dnn"], "epochs": 500, "patience": 5}
    recipe = FAMILIES["dnn"](**options).sized(240, 3)
    frame = survey(noise=1)
    pipeline = recipe.pipeline(FEATURES).fit(frame, frame.snow_depth)
    losses = pipeline[-1].regressor_.regressor_.losses_["validation"]
    assert np.argmin(losses) == len(losses) - 6 < 400


def test_a_network_ends_by_learning_from_the_rows_that_it_set_aside():
    from snowdepth_training.networks.dense import fit_network, keras_network

    # Each row has a feature of its own, so no row says anything about another.
    rows, depth = np.eye(64), np.random.default_rng(0).normal(size=64)
    options = {"layers": [], "activations": [], "loss": "mse", "learning_rate": 0.05, "seed": 0}
    options |= {"cosine_decay": True, "epochs": 100, "batch_size": 4, "validation_share": 0.25}

    def error(patience):
        layers, _ = fit_network(rows, depth, patience=patience, **options)
        return np.mean((keras_network(layers)(rows).numpy()[:, 0] - depth) ** 2)

    assert error(patience=50) < error(patience=0) / 2


def test_divergence_is_an_error_and_publishes_nothing(tmp_path):
    recipe = {"family": "dnn", **SMALL["dnn"], "learning_rate": 1e30}
    with pytest.raises(TrainingError, match="diverged"):
        train(survey(), recipe=recipe, models_dir=tmp_path)
    assert not ModelFolder(tmp_path).names()


@pytest.mark.system
def test_without_tensorflow(folder, tmp_path):
    survey(60).to_csv(tmp_path / "site.csv")
    script = f"""
import json, pathlib, sys
sys.modules["tensorflow"] = sys.modules["keras"] = None
import joblib, snowdepth, snowdepth_training
for path in pathlib.Path({str(folder.path)!r}).glob("*/1/pipeline.joblib"):
    joblib.load(path)
try:
    snowdepth_training.train("absent.csv")
except snowdepth.SnowdepthError as error:
    print(error, file=sys.stderr)
print(json.dumps(snowdepth_training.train("site.csv", families=["linear", "tree"]).references))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert b'pip install -c constraints.txt ".[train]"' in done.stderr
    assert json.loads(done.stdout) == ["site-linear@1", "site-tree@1"]


def test_a_network_as_keras_and_lite_files(folder, run, capfd):
    where = ("--models-dir", folder.path)
    result = run("models", "export", "site-dnn", "-o", "n.keras", "-o", "n.tflite", *where)
    assert "coherence (0 to 1), unwrapped_phase (rad), elevation (m)" in result.stdout
    assert capfd.readouterr() == ("", "")

    tf, keras = load_tensorflow()
    rows = PROBES.astype(np.float32)
    expected = snowdepth.load("site-dnn", folder.path).predict(rows, extrapolate=True).snow_depth
    in_keras = keras.saving.load_model("n.keras")(rows.to_numpy())
    with pytest.warns(UserWarning, match="deprecated"):
        lite = tf.lite.Interpreter("n.tflite").get_signature_runner()
    in_lite = next(iter(lite(features=rows.to_numpy()).values()))
    for depth in (in_keras, in_lite):
        assert np.ravel(depth) == pytest.approx(expected.to_numpy(), abs=1e-4)

    for model, file, message in [
        ("site-dnn", "n.keras", "--overwrite"),
        ("site-dnn", "n.onnx", ".keras or .tflite"),
        ("site-forest", "f.keras", "not a network"),
    ]:
        assert message in run("models", "export", model, "-o", file, *where, code=1).stderr
