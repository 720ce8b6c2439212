"""The running service follows its folder."""

import json
import shutil

import numpy as np
import pytest

from snowdepth.predictors.scaling import export_scaling
from snowdepth.predictors.trees import Tree, export_trees
from snowdepth.store.folder import ModelFolder
from snowdepth.store.publishing import set_default, use
from snowdepth_service.models.cache import SPARE_VERSIONS, ModelCache
from snowdepth_service.monitoring.row_counts import RowCounts
from snowdepth_service.monitoring.shared_counts import SharedCounts
from tests.fakes import RADAR, publish_fake
from tests.live import live_server, until
from tests.service.callers import load, refused


def cut_short(path):
    path.write_bytes(path.read_bytes()[:200])


def copy_in(path, name, version, spoil):
    """Add a version that was spoilt on its way, in one rename."""
    staged = path / ".staged"
    publish_fake(staged, name, depth=version)
    spoil(staged / name / "1")
    (path / name).mkdir(exist_ok=True)
    (staged / name / "1").rename(path / name / str(version))


def truncate(version):
    cut_short(version / "arrays.npz")


@pytest.mark.system
def test_publishes_rollbacks_and_a_corrupt_version_lose_no_request(tmp_path):
    folder = ModelFolder(tmp_path)
    publish_fake(tmp_path, depth=1)
    with (
        live_server(tmp_path, "--workers", 2) as server,
        load(server, RADAR, reuse=False) as answers,
    ):

        def both_workers_take(change):
            swaps = len(server.logged("serving"))
            version = change()
            server.wait_for_log("serving", swaps + 2)
            assert {x["model"] for x in server.logged("serving")[swaps:]} == {f"fake@{version}"}
            seen = len(answers)
            until(lambda: any(answer["version"] == version for answer in answers[seen:]))

        for version in range(2, 12):
            both_workers_take(lambda v=version: publish_fake(tmp_path, depth=v).version)
            both_workers_take(lambda v=version: use(folder, f"fake@{v - 1}")[1])
        copy_in(tmp_path, "fake", 12, truncate)
        server.wait_for_log("damaged version", 2)
        listed = until(lambda: (now := server.client.get("/models").json())["damaged"] and now)
        assert "SHA-256" in listed["damaged"]["fake@12"]
        # Version 11 was rolled back from, so it is not the last good one.
        assert listed["models"][0]["version"] == 10
        both_workers_take(lambda: publish_fake(tmp_path, depth=13).version)
    assert {answer["version"] for answer in answers} == {*range(1, 12), 13}
    assert all(answer["snow_depth"] == answer["version"] for answer in answers)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """A server that started with nothing but a damaged model."""
    path = tmp_path_factory.mktemp("models")
    copy_in(path, "first", 1, truncate)
    (path / "default").write_text("first")
    with live_server(path) as server:
        server.path = path
        server.at_start = [server.client.get("/readyz"), server.client.post("/predict", json=RADAR)]
        server.was_live = server.client.get("/healthz").is_success
        yield server


def depth(server, model=""):
    return server.client.post(f"/predict?model={model}", json=RADAR).json().get("snow_depth")


def damaged(server):
    return server.client.get("/models").json()["damaged"]


def test_with_no_usable_model_it_is_live_but_not_ready(running):
    assert running.was_live
    for response in running.at_start:
        refused(response, 503, "not_ready")
    assert "first@1" in running.at_start[1].json()["error"]
    publish_fake(running.path, "first", depth=2)
    until(lambda: running.client.get("/readyz").is_success)
    assert depth(running) == 2


def test_a_new_name_answers_at_once_and_can_become_the_default(running):
    publish_fake(running.path, "second", depth=7)
    assert depth(running, "second") == 7
    set_default(ModelFolder(running.path), "second")
    until(lambda: depth(running) == 7)


def test_each_kind_of_damage_is_shown_while_the_good_version_serves(running):
    def from_the_future(version):
        manifest = json.loads((version / "manifest.json").read_text())
        (version / "manifest.json").write_text(json.dumps(manifest | {"format": 99}))

    publish_fake(running.path, "third", depth=1)
    copy_in(running.path, "third", 2, from_the_future)
    copy_in(running.path, "third", 3, lambda version: cut_short(version / "manifest.json"))
    stump = Tree(*map(np.array, ([0, -2, -2], [0.5, 0, 0], [1, -1, -1], [2, -1, -1], [0.0, 1, 2])))
    export = export_trees(export_scaling(4), [stump], weight=1)
    export["feature"][:] = 0  # every node now splits, so children lie past the end
    publish_fake(running.path, "third", export=export)
    until(lambda: damaged(running).keys() >= {"third@2", "third@3", "third@4"})
    assert "newer snowdepth" in damaged(running)["third@2"]
    assert "malformed" in damaged(running)["third@4"]
    assert depth(running, "third") == 1
    assert "third@3" in running.client.get("/models/third").json()["damaged"]
    refused(running.client.post("/predict?model=third@3", json=RADAR), 409, "damaged_model")


def test_a_version_copied_in_slowly_is_taken_once_it_is_whole(running, tmp_path):
    publish_fake(running.path, "fourth", depth=1)
    publish_fake(tmp_path, "fourth", depth=2)
    source, target = tmp_path / "fourth" / "1", running.path / "fourth" / "2"
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("*.npz"))
    until(lambda: "fourth@2" in damaged(running))
    shutil.copy(source / "arrays.npz", target)
    until(lambda: depth(running, "fourth") == 2 and "fourth@2" not in damaged(running))


def test_a_model_outlives_its_spoilt_files_but_not_its_removal(running):
    publish_fake(running.path, "fifth", depth=5)
    assert depth(running, "fifth") == 5
    truncate(running.path / "fifth" / "1")
    until(lambda: "fifth@1" in damaged(running))
    assert depth(running, "fifth") == 5
    shutil.rmtree(running.path / "fifth")
    until(lambda: depth(running, "fifth") is None and "fifth@1" not in damaged(running))


def test_without_its_default_model_it_is_not_ready(running):
    folder = ModelFolder(running.path)
    publish_fake(running.path, "sixth", depth=6)
    publish_fake(running.path, "seventh", depth=7)
    set_default(folder, "sixth")
    until(lambda: depth(running) == 6)
    shutil.rmtree(running.path / "sixth")
    until(lambda: running.client.get("/readyz").status_code == 503)
    assert "sixth" not in running.client.get("/readyz").text
    error = refused(running.client.post("/predict", json=RADAR), 503, "not_ready")["error"]
    assert "sixth" in error and "snowdepth models default" in error
    assert depth(running, "seventh") == 7
    set_default(folder, "seventh")
    until(lambda: running.client.get("/readyz").is_success)


def test_only_a_few_old_versions_stay_in_memory(tmp_path):
    loaded = ModelCache(
        ModelFolder(tmp_path), lambda manifest: RowCounts(manifest, SharedCounts(), 60)
    )
    versions = [publish_fake(tmp_path).version for _ in range(SPARE_VERSIONS + 4)]
    current = loaded.open("fake", 1)
    for version in versions:
        loaded.open("fake", version)
        loaded.prune([current])
    kept = sorted(served.model.version for served in loaded.served.values())
    assert kept == [1, *versions[-SPARE_VERSIONS:]]
