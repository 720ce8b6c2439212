"""Stopping, losing a worker, and models that are slow or that fail."""

import io
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from importlib.metadata import version

import httpx
import joblib
import psutil
import pytest

from snowdepth.predictors.pickled import export_pickled
from tests.fakes import RADAR, publish_fake
from tests.live import live_server, until
from tests.service.callers import begin, json_reply, load, post_head, refused
from tests.service.gated import Gated

ROW = json.dumps(RADAR).encode()


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_under_load_drops_no_accepted_request(tmp_path, workers):
    publish_fake(tmp_path)
    with (
        live_server(tmp_path, "--workers", workers) as server,
        load(server, RADAR) as on_kept_connections,
        begin(server, post_head(len(ROW)) + ROW[:10]) as uploading,
    ):
        until(lambda: len(on_kept_connections) > 100)
        # While the processes are stopped, callers can only wait in the kernel's queue.
        processes = [psutil.Process(entry["pid"]) for entry in server.logged("warm")]
        for process in processes:
            process.suspend()
        queued = [begin(server, post_head(len(ROW)) + ROW) for _ in range(200)]
        server.process.send_signal(signal.SIGTERM)
        for process in processes:
            process.resume()
        server.wait_for_log("draining")
        uploading.sendall(ROW[10:])
        for caller in (uploading, *queued):
            with caller:
                assert json_reply(caller)[1]["snow_depth"] == 1
        assert server.process.wait(30) == 0
        assert len(server.logged("stopped")) == workers
        assert "Traceback" not in server.output


def test_a_killed_worker_is_replaced_and_its_counts_are_kept(tmp_path):
    publish_fake(tmp_path)
    with live_server(tmp_path, "--workers", 2) as server:
        workers = [psutil.Process(entry["pid"]) for entry in server.logged("warm")]
        server.client.headers["connection"] = "close"

        def counts():
            metrics = server.client.get("/metrics?format=json").json()
            model = metrics["models"]["fake"]
            requests = metrics["routes"]["/predict"]["requests"]["200"]
            return requests, model["answered"]["ok"], model["drift"]["rows"]

        def send_while_stopped(worker):
            worker.suspend()
            for _ in range(5):
                assert server.client.post("/predict", json=[RADAR] * 3).is_success
            counts()  # a request is counted just after its reply
            worker.resume()

        for worker in workers:
            send_while_stopped(worker)
        assert counts() == (10, 30, 30)
        shutil.rmtree(server.scratch / "tmp")  # as a cleaner of temporary files might
        assert all(counts() == (10, 30, 30) for _ in range(10))
        workers[0].kill()
        replacement = psutil.Process(server.wait_for_log("warm", 3)["pid"])
        assert counts() == (10, 30, 30)
        assert all(server.client.get("/readyz").is_success for _ in range(10))
        send_while_stopped(workers[1])
        assert counts() == (15, 45, 45)

        # Workers do not outlive their supervisor and keep its port.
        server.process.kill()
        try:
            until(lambda: len(server.logged("stopped")) == 2)
        finally:
            for orphan in (replacement, workers[1]):
                with suppress(psutil.NoSuchProcess):
                    orphan.kill()


def test_a_log_that_nobody_reads_stops_neither_answers_nor_the_exit(fake_folder):
    flags = ["--port", "0", "--models-dir", fake_folder, "--access-log"]
    command = [sys.executable, "-m", "snowdepth", "serve", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            url = json.loads(process.stderr.readline())["url"]
            with httpx.Client(base_url=url, timeout=240, trust_env=False) as client:
                assert client.post("/predict", json=RADAR).is_success
                # Each line has about 200 bytes, and a pipe holds 64 KiB.
                assert all(client.get("/no", timeout=10).status_code == 404 for _ in range(1000))
            process.terminate()
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_the_soft_limit_on_open_files_is_raised(fake_folder):
    def lower():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 4096))

    with live_server(fake_folder, preexec_fn=lower) as server, ExitStack() as stack:
        callers = [
            stack.enter_context(begin(server, post_head(len(ROW)) + ROW)) for _ in range(300)
        ]
        assert all(json_reply(caller)[0] == 200 for caller in callers)


def test_connections_that_one_worker_took_are_shared_out(tmp_path):
    publish_fake(tmp_path)
    with live_server(tmp_path, "--workers", 2, "--access-log") as server:
        idle = psutil.Process(server.logged("warm")[0]["pid"])
        idle.suspend()
        with load(server, RADAR, callers=6):
            until(lambda: len(server.logged("request")) > 50)
            idle.resume()
            until(lambda: idle.pid in {entry["pid"] for entry in server.logged("request")})


def test_a_slow_or_failing_model_holds_up_nothing_else(tmp_path, pytestconfig):
    gate, pickled = tmp_path / "gate", io.BytesIO()
    joblib.dump(Gated(gate), pickled)
    publish_fake(tmp_path / "models", "quick")
    publish_fake(
        tmp_path / "models",
        "slow",
        export=export_pickled(),
        files={"pipeline.joblib": pickled.getvalue()},
        libraries={"scikit-learn": version("scikit-learn")},
    )
    env = {"PYTHONPATH": os.pathsep.join([str(pytestconfig.rootpath), *sys.path])}
    with (
        ThreadPoolExecutor() as pool,
        live_server(tmp_path / "models", "--drain-seconds", 1, env=env, wait=False) as server,
    ):

        def ask(model, **change):
            url = f"{server.url}/predict?model={model}"
            return httpx.post(url, json=RADAR | change, timeout=60, trust_env=False)

        def wait_until_stuck():
            until(gate.with_suffix(".waiting").exists, 240)
            gate.with_suffix(".waiting").unlink()

        wait_until_stuck()
        assert server.client.get("/healthz").is_success
        assert "warming up" in refused(server.client.get("/readyz"), 503, "not_ready")["error"]
        gate.touch()
        until(lambda: server.client.get("/readyz").is_success, 240)

        error = refused(ask("slow", amplitude=0.13), 500, "internal_error")
        assert "unlucky" not in error["error"]
        (logged,) = until(lambda: [x for x in server.logged("request") if x["status"] == 500])
        assert logged["request_id"] == error["request_id"]
        assert "unlucky" in logged["traceback"]

        gate.unlink()
        stuck = pool.submit(ask, "slow")
        wait_until_stuck()
        assert ask("quick").is_success
        server.process.terminate()
        assert server.process.wait(30) == 0
        refused(stuck.result(), 503, "not_ready")
