import json
import multiprocessing
import shutil
import time

import numpy as np
import pytest
from click.testing import CliRunner

import snowdepth
from snowdepth.cli.main import root
from snowdepth.errors import DamagedModelError, ModelFolderError, UnknownModelError
from snowdepth.scores import score
from snowdepth.store.folder import ModelFolder, find_folder, shipped_folder
from snowdepth.store.publishing import set_default, use
from tests.fakes import publish_fake


def test_a_rollback_holds_until_the_next_version(tmp_path):
    folder = ModelFolder(tmp_path)
    assert [publish_fake(tmp_path).version for _ in range(2)] == [1, 2]
    assert use(folder, "fake@1") == folder.resolve("fake") == ("fake", 1)
    assert folder.load("fake@2").version == 2
    publish_fake(tmp_path)
    assert folder.resolve() == ("fake", 3)


def test_a_model_with_no_skill_never_becomes_the_default_by_itself(tmp_path):
    folder = ModelFolder(tmp_path)
    publish_fake(tmp_path, "poor", beats_mean=False)
    with pytest.raises(ModelFolderError, match="none beats the mean"):
        folder.load()
    publish_fake(tmp_path, "good")
    publish_fake(tmp_path, "good", beats_mean=False)
    assert folder.resolve() == ("good", 1)
    publish_fake(tmp_path, "good")
    assert folder.resolve() == ("good", 3)
    set_default(folder, "poor")
    assert folder.resolve() == ("poor", 1)


@pytest.mark.parametrize("name", ["other", "fake@2", "fake@", "fake@x", "../inner/fake", "fake/1"])
def test_unknown_references(tmp_path, name):
    publish_fake(tmp_path / "inner")
    with pytest.raises(UnknownModelError):
        snowdepth.load(name, tmp_path / "inner")


def test_where_the_folder_is_found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models/unrelated/1").mkdir(parents=True)
    assert find_folder() == shipped_folder()
    publish_fake(tmp_path / "models")
    assert find_folder().path == tmp_path / "models"
    assert set(find_folder().names()) >= {"fake", *shipped_folder().names()}
    assert (snowdepth.load().name, snowdepth.load("radar-linear").version) == ("fake", 1)
    publish_fake(tmp_path / "models", beats_mean=False, name="radar-linear")
    assert not snowdepth.load("radar-linear").manifest.beats_mean
    shutil.rmtree(tmp_path / "models/fake")
    assert find_folder().default() is None  # and never a model of some other place
    monkeypatch.setenv("SNOWDEPTH_MODELS_DIR", "absent")
    with pytest.raises(ModelFolderError, match="does not exist"):
        find_folder()
    (tmp_path / "empty").mkdir()
    with pytest.raises(ModelFolderError, match="holds no models"):
        find_folder("empty")


@pytest.mark.parametrize(
    ("file", "spoil", "fault"),
    [
        ("arrays.npz", lambda content: content[:-9], "SHA-256 of arrays.npz"),
        ("manifest.json", lambda content: content[:99], "cut short"),
        ("manifest.json", lambda content: b"[]", "not a manifest"),
        ("manifest.json", lambda content: content.replace(b'"scores"', b'"s"'), "scores"),
        ("manifest.json", lambda content: content.replace(b'mat": 2', b'mat": 9'), "newer"),
    ],
)
def test_a_damaged_version_is_named_and_cannot_be_chosen(tmp_path, file, spoil, fault):
    publish_fake(tmp_path)
    path = tmp_path / "fake/1" / file
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(DamagedModelError, match=f"fake@1 .*{fault}"):
        use(ModelFolder(tmp_path), "fake@1")


def publish_until_killed(path):
    while True:
        publish_fake(path, files={"pipeline.joblib": bytes(200_000)})


@pytest.mark.filterwarnings("ignore:.*fork")
def test_publishers_that_race_and_are_killed_leave_only_whole_versions(tmp_path):
    folder = ModelFolder(tmp_path)
    for delay in np.random.default_rng(0).uniform(0, 0.02, 8):
        before = len(folder.versions("fake"))
        fork = multiprocessing.get_context("fork")
        rivals = [fork.Process(target=publish_until_killed, args=[tmp_path]) for _ in range(2)]
        for rival in rivals:
            rival.start()
        while len(folder.versions("fake")) < before + 2 and all(r.is_alive() for r in rivals):
            time.sleep(0.005)
        time.sleep(delay)
        for rival in rivals:
            rival.kill()
            rival.join()
            assert rival.exitcode == -9
    last = publish_fake(tmp_path).version
    assert [folder.load(f"fake@{v}").version for v in folder.versions("fake")] == [
        *range(1, last + 1)
    ]
    assert not list(tmp_path.glob(".draft-*"))


def test_the_models_command(tmp_path):
    def models(*arguments):
        command = ["models", "--models-dir", str(tmp_path), *arguments]
        return CliRunner().invoke(root, command, env={"SNOWDEPTH_MODELS_DIR": "absent"})

    for name in ("one", "two", "two"):
        publish_fake(tmp_path, name, notes=["[bold]A caution."])
    assert models("use", "two@1").exit_code == models("default", "two").exit_code == 0
    listed = json.loads(models("--json", "list").stdout)
    assert listed["default"] == "two"
    assert [(m["name"], m["version"]) for m in listed["models"]] == [("one", 1), ("two", 1)]
    assert "0.150" in models().stdout
    assert "[bold]A caution." in models("show", "two@2").stdout
    assert json.loads(models("show", "two", "--json").stdout)["versions"] == [1, 2]
    assert "The models are: one, two" in models("show", "three").stderr


def test_load_takes_a_name_and_not_a_path(tmp_path):
    with pytest.raises(UnknownModelError, match="models_dir"):
        snowdepth.load(tmp_path / "fake")


def test_scores_survive_zero_and_constant_depths():
    scores = score(np.array([0.0, 1, 2]), np.array([0.5, 1.5, 2.5]))
    assert (scores.rmse, scores.bias, scores.mape) == (0.5, 0.5, 37.5)
    assert scores.r2 == pytest.approx(0.625)
    bare = score(np.zeros(2), np.ones(2))
    assert (bare.r2, bare.mape, bare.mae) == (None, None, 1)


def test_use_never_writes_into_the_models_behind_a_folder(tmp_path):
    for _ in range(2):
        publish_fake(tmp_path / "shipped")
    folder = ModelFolder(tmp_path / "own", behind=tmp_path / "shipped")
    assert use(folder, "fake@2") == ("fake", 2)
    with pytest.raises(ModelFolderError, match="is shipped"):
        use(folder, "fake@1")
    assert not list(tmp_path.rglob("current.json"))
