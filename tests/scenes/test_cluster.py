"""A real scheduler and two worker processes, all on loopback."""

import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import distributed
import pytest
from numpy.testing import assert_array_equal

import snowdepth
from snowdepth import SnowdepthError, map_scene, open_scene
from tests.scenes.rasters import (
    flags,
    grid_at,
    radar_layers,
    read_bands,
    run,
    write_gunw,
    write_raster,
)

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        local = distributed.LocalCluster(
            n_workers=0, scheduler_kwargs={"dashboard": False}, **LOOPBACK
        )
        address = stack.enter_context(local).scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        command += [
            "--nthreads=1",
            "--no-dashboard",
            "--host=127.0.0.1",
            "--dashboard-address=127.0.0.1:0",
        ]
        workers = []
        for _ in range(2):
            process = subprocess.Popen(
                command, cwd=tmp_path_factory.mktemp("worker"), stderr=subprocess.DEVNULL
            )
            workers.append(stack.enter_context(process))
            stack.callback(process.kill)
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(
            address=address, workers=workers, client=client, scheduler=local.scheduler
        )


def test_the_map_equals_the_local_one(cluster, tmp_path, fake_folder, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_gunw(tmp_path / "a.h5")
    write_raster(tmp_path / "amp.tif", read_bands(radar_layers(tmp_path)["amplitude"]), grid_at(9))
    command = [
        "map",
        "a.h5",
        *flags({"amp": "amp.tif"}),
        "--models-dir",
        fake_folder,
        "--transfer",
        "-o",
    ]
    assert run(*command, "local.tif").exit_code == 0
    assert run(*command, "dask.tif", "--scheduler", cluster.address).exit_code == 0
    assert (read_bands("local.tif")[3] == 0).any()
    assert_array_equal(read_bands("dask.tif"), read_bands("local.tif"))
    assert not any(name.startswith("snowdepth") for name in cluster.scheduler.worker_plugins)


def test_a_file_that_the_workers_cannot_see(cluster, tmp_path, fake):
    layers = radar_layers(tmp_path)
    scene = open_scene(layers=layers)
    scene.read()  # The scene holds its files open from here on.
    layers["coherence"].unlink()
    with pytest.raises(SnowdepthError, match=r"coherence\.tif.*No such file"):
        map_scene(scene, fake, tmp_path / "map.tif", scheduler=cluster.address)


def test_a_worker_killed_midway_and_the_model_sent_once(cluster, tmp_path):
    scene, model = (
        open_scene(layers=radar_layers(tmp_path, (160, 160))),
        snowdepth.load("radar-forest"),
    )
    finished_by, task_sizes = {}, []

    class Weigh(distributed.SchedulerPlugin):
        """Every task as it is sent out, since at any one moment the scheduler may hold none."""

        def transition(self, key, start, finish, *args, **kwargs):
            if finish == "processing":
                task = cluster.scheduler.tasks[key]
                task_sizes.append(len(distributed.protocol.pickle.dumps(task.run_spec)))

    def kill_one(step, done, total):
        if step == "Mapping" and done == total // 2:
            finished_by.update(
                cluster.client.run(lambda dask_worker: dask_worker.state.executed_count)
            )
            cluster.workers[0].kill()

    cluster.scheduler.add_plugin(Weigh())
    options = {"window_size": 16, "extrapolate": True, "transfer": True}
    map_scene(
        scene, model, tmp_path / "dask.tif", scheduler=cluster.address, progress=kill_one, **options
    )
    map_scene(scene, model, tmp_path / "local.tif", extrapolate=True, transfer=True)
    assert_array_equal(read_bands(tmp_path / "dask.tif"), read_bands(tmp_path / "local.tif"))
    assert len(finished_by) == 2 and len(cluster.client.nthreads()) == 1
    assert len(task_sizes) >= 100 and max(task_sizes) < 2000


def test_an_address_that_is_no_scheduler(tmp_path, fake):
    with pytest.raises(SnowdepthError, match="Cannot reach a Dask scheduler"):
        map_scene(
            open_scene(layers=radar_layers(tmp_path)),
            fake,
            tmp_path / "a.tif",
            scheduler="nonsense://127.0.0.1:1",
        )


def test_without_the_extra(tmp_path, fake, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "snowdepth.scenes.cluster", raising=False)
    with pytest.raises(SnowdepthError, match=r"pip install.*\[dask\]"):
        map_scene(
            open_scene(layers=radar_layers(tmp_path)),
            fake,
            tmp_path / "a.tif",
            scheduler="unused",
        )


def test_a_change_map_equals_the_local_one(cluster, tmp_path):
    files = snowdepth.simulate_season(tmp_path, pairs=1, size=(40, 40), components=2)
    maps = [
        snowdepth.retrieve_change(
            files["pair-2026-01-05"], tmp_path / name, stations=files["stations"], **settings
        ).map
        for name, settings in (("a.tif", {}), ("b.tif", {"scheduler": cluster.address}))
    ]
    assert_array_equal(*map(read_bands, maps))
