import json
import pickle

import numpy as np
import pytest
from sklearn import ensemble, linear_model, preprocessing
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import snowdepth
from snowdepth.store.folder import ModelFolder
from snowdepth.store.versions import read_arrays
from snowdepth_training.figures.labels import Labels
from snowdepth_training.figures.rows import fold_map
from snowdepth_training.importing import import_pipeline
from snowdepth_training.versions import build
from tests.training.simulated import survey

pytestmark = [
    pytest.mark.usefixtures("no_figures"),
    pytest.mark.filterwarnings("ignore:Stochastic"),
]


def their_table(seed, elevation="bare_earth_dem"):
    frame = survey(100, seed).rename(columns={"unwrapped_phase": "phase", "elevation": elevation})
    frame[elevation] /= 0.3048 if elevation.endswith("_ft") else 1
    return frame.iloc[:, :-1], frame.snow_depth


def forest():
    return make_pipeline(MinMaxScaler(), ensemble.RandomForestRegressor(5, random_state=0))


@pytest.fixture
def bring(run, tmp_path):
    def bring(model, *flags, seed=1, code=0):
        (tmp_path / "model.pkl").write_bytes(pickle.dumps(model))
        survey(100, seed).to_csv("unseen.csv")
        arguments = ("model.pkl", "--name", "mine", "--data", "unseen.csv", *flags)
        return run("models", "import", *arguments, code=code)

    return bring


@pytest.mark.parametrize(
    ("model", "elevation", "kind"),
    [
        (forest(), "bare_earth_dem", "trees"),
        (forest(), "dem_ft", "trees"),
        (
            GridSearchCV(forest(), {"randomforestregressor__max_depth": [2, 4]}, cv=2),
            "dem",
            "trees",
        ),
        (ensemble.GradientBoostingRegressor(n_estimators=9, random_state=0), "dem", "trees"),
        (
            make_pipeline(
                preprocessing.RobustScaler(),
                preprocessing.PolynomialFeatures(),
                StandardScaler(),
                linear_model.Lasso(0.001),
            ),
            "dem",
            "polynomial",
        ),
        (
            TransformedTargetRegressor(
                make_pipeline(
                    StandardScaler(),
                    MLPRegressor(hidden_layer_sizes=(6,), max_iter=20, random_state=0),
                ),
                transformer=MinMaxScaler(),
            ),
            "dem",
            "network",
        ),
        (make_pipeline(StandardScaler(), linear_model.PoissonRegressor()), "dem", "pickle"),
        (make_pipeline(StandardScaler(), KNeighborsRegressor()), "dem_ft", "pickle"),
    ],
)
def test_an_imported_model_answers_as_it_did(bring, tmp_path, model, elevation, kind):
    result = bring(model.fit(*their_table(0, elevation)), "--json")
    assert "A pickle runs code" in result.stderr
    (card,) = json.loads(result.stdout)["models"]
    assert card["validation"]["scheme"] == "held-out-table"
    assert ("served from its pickle" in card["notes"][-1]) == (kind == "pickle")
    rows, depth = their_table(1, elevation)
    expected = np.maximum(model.predict(rows), 0)
    assert card["scores"]["rmse"] == pytest.approx(
        np.mean((expected - depth) ** 2) ** 0.5, abs=1e-5
    )
    served = snowdepth.load("mine")
    path = ModelFolder(tmp_path / "models").version_path("mine")
    assert read_arrays(path, served.manifest)["kind"] == kind
    answers = served.predict(survey(100, 1), extrapolate=True)
    assert answers.snow_depth.to_numpy() == pytest.approx(expected, abs=1e-5)


def test_a_model_without_column_names_needs_them(bring):
    rows, depth = their_table(0)
    model = linear_model.LinearRegression().fit(rows.to_numpy()[:, ::-1], depth)
    assert "its 3 inputs in order with --features" in bring(model, code=1).stderr
    bring(model, "--features", "dem,phase,coherence")
    assert snowdepth.load().manifest.scores.r2 > 0.95


def test_what_cannot_be_imported(bring, run, tmp_path):
    rows, depth = their_table(0)
    for model, message in [
        ({"weights": 1}, "holds a dict"),
        (forest(), "if it is fitted"),
        (linear_model.RidgeClassifier().fit(rows, depth > 1), "classifier"),
        (forest().fit(rows, depth * 100), "must predict metres"),
        (forest().fit(rows, np.column_stack([depth, depth])), "no single depth"),
        (forest().fit(rows.assign(slope=1), depth), "Missing slope"),
    ]:
        assert message in bring(model, code=1).stderr
    assert "was trained on unseen.csv" in bring(forest().fit(rows, depth), seed=0, code=1).stderr
    arguments = ("unseen.csv", "--name", "mine", "--data", "unseen.csv")
    assert "does not open as a pickle" in run("models", "import", *arguments, code=1).stderr
    assert not ModelFolder(tmp_path / "models").names()


@pytest.mark.parametrize(
    "model",
    [
        forest(),
        ensemble.ExtraTreesRegressor(3, random_state=0),
        TransformedTargetRegressor(forest(), transformer=MinMaxScaler()),
    ],
)
def test_the_whole_table_is_refused_for_a_forest_fitted_to_most_of_it(bring, model):
    rows, depth = their_table(0, "dem_ft")
    refused = bring(model.fit(rows[:80], depth[:80]), seed=0, code=1)
    assert "on many of its rows" in refused.stderr


def test_an_imported_model_shows_no_folds_as_it_was_fitted_to_none(tmp_path, monkeypatch):
    drawn = []
    monkeypatch.setattr(build, "draw_figures", lambda inputs: drawn.append(inputs) or [])
    (path := tmp_path / "model.pkl").write_bytes(pickle.dumps(forest().fit(*their_table(0))))
    placed = survey(100, 1).assign(x=np.arange(100) % 10 * 50, y=np.arange(100) // 10 * 50)
    import_pipeline(path, name="mine", data=placed, models_dir=tmp_path / "models")
    assert drawn[0].coordinates is not None
    assert fold_map(drawn[0], Labels(drawn[0].manifest)) is None
