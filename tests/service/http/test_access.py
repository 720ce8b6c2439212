import json
import re
import socket
import time
from collections import Counter

import httpx
import pytest
from click.testing import CliRunner

from snowdepth.cli.main import root
from snowdepth_service.monitoring.logs import WARNINGS_A_SECOND
from snowdepth_service.server import supervisor
from tests.fakes import RADAR, publish_fake
from tests.live import live_server, until
from tests.service.callers import begin, json_reply, refused

OPEN = ["/healthz", "/readyz", "/v2/health/live", "/v2/health/ready"]


@pytest.fixture
def stranger(keyed_server):
    with httpx.Client(base_url=keyed_server.url, trust_env=False) as client:
        yield client


def test_every_route_but_the_probes_needs_a_key(client, stranger):
    paths = client.get("/openapi.json").json()["paths"]
    assert len(paths) > 15
    for path, operations in paths.items():
        for method, operation in operations.items():
            response = stranger.request(method, path.format(name="fake", version=1, file="fit.png"))
            assert ("security" in operation) == (path not in OPEN)
            if path in OPEN:
                assert response.status_code == 200
            else:
                refused(response, 401, "unauthorized")
                assert response.headers["www-authenticate"] == "Bearer"


def test_open_pages_tell_nothing_of_the_models(stranger):
    for path in ("/", "/docs", "/docs/start.js", "/openapi.json"):
        response = stranger.get(path)
        assert response.status_code == 200
        assert "fake" not in response.text


@pytest.mark.parametrize(
    "path", [b"/page/../models", b"/docs/../../access.py", b"/page/%2e%2e/app.py"]
)
def test_an_open_folder_leads_nowhere_else(keyed_server, path):
    with begin(keyed_server, b"GET %b HTTP/1.1\r\n\r\n" % path) as caller:
        assert json_reply(caller)[0] == 404


@pytest.mark.parametrize(
    ("header", "status"),
    [
        (b"Bearer second-key", 200),
        (b"bearer  first-key", 200),
        (b"Bearer first-ke", 401),
        (b"Bearer first-key2", 401),
        (b"Bearer", 401),
        (b"Digest first-key", 401),
        (b"Bearer \xff", 401),
    ],
)
def test_only_a_whole_key_is_admitted(stranger, header, status):
    response = stranger.post("/predict", json=RADAR, headers={"authorization": header})
    assert response.status_code == status


def test_refusals_are_logged_by_request_id_and_keys_never_are(keyed_server, client):
    time.sleep(1)  # other tests may have used up this second's warnings
    client.get("/models/first-key?key=first-key", headers={"x-request-id": "trace-1"})
    entry = until(
        lambda: [x for x in keyed_server.logged("request") if x["request_id"] == "trace-1"]
    )
    assert (entry[0]["route"], entry[0]["status"]) == ("/models/{name}", 422)
    assert "first-key" not in keyed_server.output
    assert all(map(json.loads, keyed_server.output.splitlines()))
    odd = client.get("/models", headers={"x-request-id": 'a "b'})
    assert re.fullmatch(r"\w+-\d+", odd.headers["x-request-id"])


def test_strangers_cannot_flood_the_log(keyed_server, stranger):
    def flood():
        for _ in range(100):
            stranger.get("/models")
        warnings = [x for x in keyed_server.logged("request") if x["level"] == "warning"]
        busiest = max(Counter(entry["time"][:19] for entry in warnings).values())
        return busiest >= WARNINGS_A_SECOND and busiest

    assert until(flood) == WARNINGS_A_SECOND


def test_beyond_loopback_one_key_is_made_for_all_workers(tmp_path):
    publish_fake(tmp_path)
    env = {"SNOWDEPTH_HOST": "0.0.0.0", "SNOWDEPTH_API_KEYS": "", "SNOWDEPTH_ACCESS_LOG": "1"}
    with live_server(tmp_path, "--workers", 2, env=env) as server:
        (key,) = re.findall(r"API key: (\w{40,})", server.output)
        assert server.client.get("/models").status_code == 401
        headers = {"authorization": f"Bearer {key}", "connection": "close"}

        def both_have_answered():
            assert server.client.get("/models", headers=headers).status_code == 200
            return len({x["pid"] for x in server.logged("request") if x["status"] == 200}) == 2

        until(both_have_answered)
        assert server.output.count(key) == 1


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Run `serve` up to the point where it would start its workers."""
    publish_fake(tmp_path / "models")
    started = []

    def run(settings, listener, workers, drain_seconds):
        with listener:
            started.append((settings, listener.getsockname()[0]))

    def start(*flags, **env):
        command = ["serve", "--port", "0", "--models-dir", tmp_path / "models", *flags]
        result = CliRunner().invoke(root, list(map(str, command)), env=env)
        result.settings, result.host = started.pop() if started else (None, None)
        return result

    monkeypatch.setattr(supervisor, "run", run)
    return start


def test_the_default_is_loopback_with_no_key(start):
    result = start()
    assert (result.host, result.settings.api_keys, result.output) == ("127.0.0.1", (), "")


def test_anonymous_access_is_asked_for_by_name(start):
    assert start("--host", "0.0.0.0", SNOWDEPTH_ALLOW_ANONYMOUS="false").settings.api_keys
    assert not start("--host", "0.0.0.0", SNOWDEPTH_ALLOW_ANONYMOUS="true").settings.api_keys
    assert "Choose one" in start("--allow-anonymous", SNOWDEPTH_API_KEYS="a").output


def test_keys_come_from_a_file_as_people_save_it(start, tmp_path):
    file = tmp_path / "keys"
    file.write_bytes(b"\xef\xbb\xbf# the office\r\nabc \r\n\r\ndef\r\n")
    result = start(SNOWDEPTH_API_KEYS_FILE=str(file), SNOWDEPTH_API_KEYS="xyz,")
    assert result.settings.api_keys == ("xyz", "abc", "def")
    assert "abc" not in result.output + repr(result.settings)


def test_key_settings_that_hold_no_usable_key_stop_the_start(start, tmp_path):
    (tmp_path / "keys").write_text("\n")
    assert "holds no keys" in start("--api-keys-file", tmp_path / "keys").output
    assert "does not exist" in start("--api-keys-file", tmp_path / "absent").output
    result = start(SNOWDEPTH_API_KEYS="open sesame")
    assert (result.exit_code, "sesame" in result.output) == (1, False)


def test_start_up_errors_name_the_cause(start, tmp_path):
    assert "does not exist" in start("--models-dir", tmp_path / "absent").output
    assert "holds no models" in start("--models-dir", tmp_path / "models" / "fake" / "1").output
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = start("--port", taken.getsockname()[1])
    assert (result.exit_code, "is in use" in result.output) == (1, True)
