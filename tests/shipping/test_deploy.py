"""The deployment files, under the real docker-compose, Caddy and Prometheus, on loopback."""

import json
import os
import ssl
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from tests.fakes import RADAR, publish_fake
from tests.live import free_port, live_server

CHECKOUT = Path(__file__).parents[2]
DEPLOY = CHECKOUT / "deploy"
KEYS = {"SNOWDEPTH_API_KEYS": "first-key-0123456789abcdef,second-key-0123456789abcdef"}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    publish_fake(models)
    with live_server(models, env=KEYS) as server:
        yield server.url.removeprefix("http://")


def free_address():
    return f"127.0.0.1:{free_port()}"


@contextmanager
def running(script, *arguments, env):
    with subprocess.Popen(["sh", DEPLOY / script, *arguments], env=os.environ | env) as process:
        try:
            yield
        finally:
            process.kill()


def eventually(attempt):
    deadline = time.monotonic() + 60
    while True:
        try:
            return attempt()
        except (httpx.HTTPError, OSError, LookupError, ValueError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def test_compose_publishes_only_tls_beyond_loopback(program):
    def services(*flags):
        command = [program("docker-compose"), "--env-file", os.devnull, *flags, "config"]
        printed = subprocess.check_output([*command, "--format", "json"], cwd=CHECKOUT)
        return json.loads(printed)["services"]

    assert list(services()) == ["snowdepth"]
    every = services("--profile", "*")
    public = {
        (name, port["target"])
        for name, each in every.items()
        for port in each.get("ports", [])
        if port.get("host_ip") != "127.0.0.1"
    }
    assert public == {("caddy", 80), ("caddy", 443)}
    assert "SNOWDEPTH_ALLOW_ANONYMOUS" not in every["snowdepth"]["environment"]
    for name in ("snowdepth", "train"):
        assert ("models", "/models") in [(v["source"], v["target"]) for v in every[name]["volumes"]]
    # `run` must not find an older release's image, and nothing may depend on the clone's umask.
    assert every["train"]["pull_policy"] == "build"
    mounts = [(name, v["type"]) for name, each in every.items() for v in each["volumes"]]
    assert [name for name, kind in mounts if kind == "bind"] == ["train"]


@pytest.mark.parametrize("script", ["start-caddy.sh", "start-prometheus.sh"])
def test_the_profiles_need_a_key(script):
    done = subprocess.run(["sh", DEPLOY / script], capture_output=True, text=True)
    assert done.returncode and "needs a key" in done.stderr


def test_caddy_serves_guarded_https_and_passes_over_a_dead_replica(program, service, tmp_path):
    address = free_address()
    env = KEYS | {
        "SNOWDEPTH_DOMAIN": "localhost",
        "SNOWDEPTH_UPSTREAMS": f"{free_address()} {service}",
        "XDG_DATA_HOME": str(tmp_path),
        "XDG_CONFIG_HOME": str(tmp_path),
    }
    adapt = [program("caddy"), "adapt", "--config", DEPLOY / "Caddyfile"]
    config = json.loads(subprocess.check_output(adapt, env=os.environ | env))
    # Only what would reach beyond the test changes: the ports, and the system's trust store.
    (site,) = config["apps"]["http"]["servers"].values()
    port = int(address.split(":")[1])
    site.update(listen=[address], automatic_https={"disable_redirects": True})
    config["apps"]["http"]["https_port"] = port
    config["apps"]["pki"] = {"certificate_authorities": {"local": {"install_trust": False}}}
    (tmp_path / "caddy.json").write_text(json.dumps(config))

    def predict(**headers):
        trust = ssl.create_default_context(cafile=tmp_path / "caddy/pki/authorities/local/root.crt")
        url = f"https://localhost:{port}/predict"
        return httpx.post(url, json=RADAR, headers=headers, verify=trust)

    with running("start-caddy.sh", "--config", tmp_path / "caddy.json", env=env):
        assert eventually(predict).status_code == 401
        for key in KEYS["SNOWDEPTH_API_KEYS"].split(",") * 3:
            assert predict(authorization=f"Bearer {key}").json()["snow_depth"] == 1


def test_prometheus_scrapes_with_the_key(program, service, tmp_path):
    program("prometheus")
    address, key_file = free_address(), tmp_path / "key"
    config = (DEPLOY / "prometheus.yml").read_text().replace("15s", "1s")
    config = config.replace("snowdepth:8000", service).replace("/run/snowdepth/key", str(key_file))
    (tmp_path / "prometheus.yml").write_text(config)
    flags = [
        f"--config.file={tmp_path}/prometheus.yml",
        f"--storage.tsdb.path={tmp_path}/series",
        f"--web.listen-address={address}",
    ]

    def scraped():
        found = httpx.get(f"http://{address}/api/v1/query", params={"query": '{model="fake"}'})
        return found.json()["data"]["result"][0]["metric"]

    with running("start-prometheus.sh", key_file, *flags, env=KEYS):
        assert eventually(scraped)["__name__"].startswith("snowdepth_")
