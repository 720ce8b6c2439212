"""create_app() is the whole service, and is safe, however it is run."""

import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx
import pytest
import uvicorn
from fastapi import FastAPI
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

from snowdepth import SnowdepthError
from snowdepth_service import create_app
from tests.fakes import RADAR, publish_fake
from tests.live import until
from tests.service.callers import refused


@pytest.fixture(scope="module")
def app(fake_folder):
    return create_app(models_dir=fake_folder)


def test_under_test_client_with_and_without_its_lifespan(app):
    assert TestClient(app).post("/predict", json=RADAR).json()["snow_depth"] == 1
    assert TestClient(app).get("/models").json()["default"] == "fake"
    with TestClient(app) as client:
        assert client.get("/readyz").is_success
        assert client.post("/predict", json=[RADAR] * 1000).json()["snow_depth"] == [1] * 1000
        refused(client.post("/predict?model=nope", json=RADAR), 404, "unknown_model")
        refused(client.get("/predict"), 405, "method_not_allowed")
        routes = client.get("/metrics?format=json").json()["routes"]
        assert routes["/predict"]["requests"] == {"200": 2, "404": 1, "405": 1}


def test_keywords_outrank_variables(fake_folder, monkeypatch):
    monkeypatch.setenv("SNOWDEPTH_MAX_ROWS", "2")
    monkeypatch.setenv("SNOWDEPTH_API_KEYS", "123,456")
    client = TestClient(create_app(models_dir=fake_folder, max_rows=3))
    refused(client.post("/predict", json=RADAR), 401, "unauthorized")
    client.headers["authorization"] = "Bearer 456"
    assert client.post("/predict", json=[RADAR] * 3).is_success
    refused(client.post("/predict", json=[RADAR] * 4), 413, "too_large")


def test_mistaken_settings_stop_the_start(fake_folder, tmp_path):
    with pytest.raises(ValueError, match="api_key"):
        create_app(models_dir=fake_folder, api_key="abc")
    with pytest.raises(SnowdepthError, match="holds no models"):
        create_app(models_dir=tmp_path)


def test_under_uvicorns_factory_flag(fake_folder, monkeypatch):
    monkeypatch.setenv("SNOWDEPTH_MODELS_DIR", str(fake_folder))
    command = [sys.executable, "-m", "uvicorn", "snowdepth_service:create_app", "--factory"]
    with subprocess.Popen([*command, "--port", "0"], stderr=subprocess.PIPE, text=True) as process:
        try:
            running = next(line for line in process.stderr if "running on" in line)
            with httpx.Client(base_url=running.split()[4], trust_env=False) as client:
                assert client.post("/predict", json=RADAR).json()["snow_depth"] == 1
                refused(client.get("/models", headers={"host": "a.example"}), 403, "forbidden")
            process.terminate()
            assert "Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()


def test_a_program_that_ends_while_models_load_logs_no_error():
    program = (
        "from fastapi.testclient import TestClient; from snowdepth_service import create_app; "
        "print(TestClient(create_app()).post('/predict', json=%r).json()['status'])"
    )
    ended = subprocess.run([sys.executable, "-c", program % RADAR], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (0, "ok\n")
    assert "Traceback" not in ended.stderr


@contextmanager
def served(app):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            until(lambda: server.started)
            server.should_exit = True
            thread.join()


def test_mounted_under_a_prefix_it_keeps_its_keys_and_follows_its_folder(tmp_path):
    publish_fake(tmp_path)
    (host := FastAPI()).mount("/snow", create_app(models_dir=tmp_path, api_keys=["key"]))
    with TestClient(host) as client:
        until(lambda: client.get("/snow/readyz").is_success)
        refused(client.post("/snow/predict", json=RADAR), 401, "unauthorized")
        client.headers["authorization"] = "Bearer key"
        publish_fake(tmp_path, depth=2)
        until(lambda: client.post("/snow/predict", json=RADAR).json()["snow_depth"] == 2)
        routes = client.get("/snow/metrics?format=json").json()["routes"]
        assert routes.keys() == {"/readyz", "/predict", "other"}


def test_mounted_under_a_prefix_the_page_and_the_docs_work(fake_folder, unavailable):
    if not (chromium := shutil.which("chromium")):
        unavailable("needs chromium")
    (host := FastAPI()).mount("/snow", create_app(models_dir=fake_folder))
    with served(host) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(60_000)
        page.goto(f"{url}/snow")
        page.click("#use-example")
        with page.expect_response("**/snow/predict?*") as answered:
            page.get_by_role("textbox", name="amplitude").press("Enter")
        assert answered.value.json()["snow_depth"] == 1
        page.get_by_role("link", name="API reference").click()
        page.get_by_text("Snow depth, with an interval and a status").click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text(
            '"status": "ok"', timeout=30_000
        )


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "localhost:8000", "origin": "http://localhost:8000"},
        {"host": "[::1]:8000"},
        {"host": "127.0.0.2"},
        {"host": "Snow.Localhost."},
        {"x-forwarded-for": "::1, 127.0.0.1", "forwarded": 'for="[::1]:5";host=localhost'},
    ],
)
def test_with_no_keys_this_machine_is_answered(app, headers):
    client = TestClient(app, "http://127.0.0.1", client=("::ffff:127.0.0.1", 5))
    assert client.post("/predict", json=RADAR, headers=headers).is_success


@pytest.mark.parametrize(
    ("server", "caller", "headers"),
    [
        ("127.0.0.1", "192.0.2.1", {}),
        ("192.0.2.1", "127.0.0.1", {"host": "localhost"}),
        ("127.0.0.1", "127.0.0.1", {"host": "snow.example"}),
        ("127.0.0.1", "127.0.0.1", {"host": "localhost.example"}),
        ("127.0.0.1", "127.0.0.1", {"host": "127.0.0.1.example:8000"}),
        ("127.0.0.1", "127.0.0.1", {"host": "0.0.0.0:8000"}),
        ("127.0.0.1", "testclient", {"host": "testserver"}),
        ("127.0.0.1", "127.0.0.1", {"origin": "https://site.example"}),
        ("127.0.0.1", "127.0.0.1", {"origin": "http://127.0.0.1:8888"}),
        ("127.0.0.1", "127.0.0.1", {"origin": "null"}),
        ("127.0.0.1", "127.0.0.1", {"x-forwarded-for": "127.0.0.1, 192.0.2.1"}),
        ("127.0.0.1", "127.0.0.1", {"forwarded": "for=192.0.2.1;proto=https"}),
    ],
)
def test_with_no_keys_strangers_are_refused_unless_invited(
    app, fake_folder, server, caller, headers
):
    def ask(app):  # in this process: the addresses are only labels
        client = TestClient(app, f"http://{server}", client=(caller, 5))
        return client.post("/predict", json=RADAR, headers=headers)

    assert "SNOWDEPTH_API_KEYS" in refused(ask(app), 403, "forbidden")["error"]
    assert ask(create_app(models_dir=fake_folder, allow_anonymous=True)).is_success
