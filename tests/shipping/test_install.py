import os
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

import snowdepth
from tests.live import live_server

CHECKOUT = Path(__file__).parents[2]

pytestmark = pytest.mark.system


def pip(*arguments):
    flags = "--quiet", "--no-deps", "--no-build-isolation", "--no-index"
    subprocess.run([sys.executable, "-m", "pip", *map(str, arguments), *flags], check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout_serves_the_shipped_models(
    source, tmp_path, monkeypatch, unavailable
):
    if source == "wheel":
        pip("wheel", CHECKOUT, "--wheel-dir", tmp_path)
        (package,) = tmp_path.glob("*.whl")
    elif (CHECKOUT / ".git").exists():
        package = f"git+{CHECKOUT.as_uri()}"
    else:
        unavailable("needs a git checkout")
    site = tmp_path / "site"
    pip("install", package, "--target", site)
    tops = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert tops == {"bin", "snowdepth", "snowdepth_service", "snowdepth_training"}

    monkeypatch.chdir(tmp_path)
    env = {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": str(site.with_name("kernels"))}
    listing = subprocess.run(
        [site / "bin/snowdepth", "models"], env=os.environ | env, capture_output=True, text=True
    )
    assert str(site / "snowdepth/shipped") in listing.stderr
    model = snowdepth.load("radar-forest")
    with live_server(None, env=env | {"NUMBA_DEBUG_CACHE": "1", "PYTHONUNBUFFERED": "1"}) as server:
        answer = httpx.post(f"{server.url}/predict?model=radar-forest", json=model.example()).json()
        # The wheel brought every kernel.
        assert "data loaded" in server.output
        assert "data saved" not in server.output
    assert (answer["model"], answer["status"]) == ("radar-forest", "ok")
