import json
import subprocess
import sys

import numpy as np
import pytest

import snowdepth
from snowdepth.store.folder import ModelFolder
from tests.training.simulated import survey

NO_SKILL = survey().assign(snow_depth=np.random.default_rng(5).uniform(0, 2, 240))


def test_a_first_run(run, tmp_path):
    frame = survey().assign(id=range(240), scene_sensor="UAVSAR", scene_grid_spacing=5)
    frame.loc[:2, "snow_depth"] = [0, -1, np.nan]
    frame.to_csv("my site (2).csv", index=False)
    result = run("train", "my site (2).csv", "--family", "tree,linear")
    for line in (
        "238 used, 2 dropped (missing: 1, negative depth: 1)",
        "Features:   coherence, unwrapped_phase, elevation",
        "Left out:   'id' (an id or an index)",
        "random-split RMSE",
        "always the mean",
        "The default is my-site-2-linear.",
        "snowdepth predict TABLE --model my-site-2-linear\n",
    ):
        assert line in result.stdout
    assert "Warning" not in result.stderr
    assert snowdepth.load("radar-linear").manifest.family == "linear"
    card = snowdepth.load().manifest
    assert (card.scene.sensor, card.scene.grid_spacing) == ("UAVSAR", 5)
    assert card.scores.mape < 10
    assert "coefficients.png" in card.files

    again = run("train", "my site (2).csv", "--family", "tree", "--json")
    summary = json.loads(again.stdout)
    assert (summary["references"], summary["default"]) == (["my-site-2-tree@2"], card.name)


def test_a_model_with_no_skill_says_so_and_is_not_the_default(run, tmp_path, no_figures):
    NO_SKILL.to_csv("site.csv")
    result = run("train", "site.csv", "--family", "linear", "--models-dir", "mine")
    assert "site-linear: No skill: it does not beat the mean" in result.stdout
    assert "There is no default." in result.stdout
    folder = ModelFolder(tmp_path / "mine")
    assert (folder.default(), folder.manifest("site-linear").beats_mean) == (None, False)

    for frame in (survey(), NO_SKILL):
        frame.to_csv("site.csv")
        result = run("train", "site.csv", "--family", "linear", "--models-dir", "mine")
    assert folder.resolve() == ("site-linear", 2)
    assert "site-linear@2 stays current" in result.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--family", "svm"], "Choose from: linear, polynomial, dnn"),
        (["--name", "../up"], "cannot name a model"),
        (["--family", "linear", "--recipe", "r.toml"], "The recipe is for tree"),
        (["--block-size", "50"], "needs coordinates"),
    ],
)
def test_a_mistake_is_found_before_any_work(run, tmp_path, flags, message):
    survey().to_csv("site.csv")
    (tmp_path / "r.toml").write_text('family = "tree"')
    assert message in run("train", "site.csv", *flags, code=1).stderr
    assert not (tmp_path / "models").exists()


# Forks a trainer for each moment: the nth is killed just before its nth use of the model folder.
KILLED_AT_EVERY_STEP = """
import itertools, os, signal, sys
from snowdepth.store.folder import ModelFolder
from snowdepth_training.versions import build, publish
from snowdepth_training import train, training

build.draw_figures = lambda inputs: []
training.publish_versions = lambda *ready: ready
ready = train("site.csv", families=["linear", "tree"], models_dir="mine")
folder = ready[0]
for moment in itertools.count():
    if not (child := os.fork()):
        changes = itertools.count()

        def kill(event, arguments):
            writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if (writes or event in ("os.mkdir", "os.rename")) and next(changes) == moment:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(kill)
        publish.publish_versions(*ready)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    for name in folder.names():
        for version in folder.versions(name):
            folder.load(f"{name}@{version}").warm_up()
        folder.load()
    if status != -signal.SIGKILL:
        print(moment)
        sys.exit(status)
"""


@pytest.mark.system
def test_a_run_killed_at_any_moment_leaves_the_folder_loadable(tmp_path):
    survey(60).to_csv(tmp_path / "site.csv")
    command = [sys.executable, "-W", "ignore", "-c", KILLED_AT_EVERY_STEP]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 15
    assert ModelFolder(tmp_path / "mine").chosen_default() == "site-linear"
    assert not list((tmp_path / "mine").glob(".draft*"))


def test_two_runs_at_once_both_publish(tmp_path):
    survey(60).to_csv(tmp_path / "site.csv")
    command = [sys.executable, "-m", "snowdepth", "train", "site.csv", "--family", "linear"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    runs = [subprocess.Popen(command, cwd=tmp_path, **quiet) for _ in range(2)]
    assert [run.wait(200) for run in runs] == [0, 0]
    folder = ModelFolder(tmp_path / "models")
    assert [folder.load(f"site-linear@{version}").version for version in (1, 2)] == [1, 2]
