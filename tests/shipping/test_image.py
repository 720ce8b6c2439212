"""The serving image, built and run by Buildah.

SNOWDEPTH_TESTS_BUILD_IMAGE names a script that builds the current folder's Dockerfile as TAG, on a
base named debian-python.
"""

import json
import os
import secrets
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import rasterio

from tests.fakes import RADAR, publish_fake
from tests.live import free_port, logged_server

pytestmark = pytest.mark.system

BASE = "localhost/debian-python"
MOST_ABOVE_BASE = 700e6
BUILDAH = "env", "STORAGE_DRIVER=vfs", "BUILDAH_ISOLATION=chroot", "buildah"


def buildah(*arguments, **options):
    command = [*BUILDAH, *map(str, arguments)]
    return subprocess.check_output(command, text=True, **options).strip()


@contextmanager
def container_of(image):
    container = buildah("from", "--pull-never", image)
    try:
        yield container
    finally:
        buildah("rm", container)


@pytest.fixture(scope="module")
def container(clone, unavailable):
    script = os.environ.get("SNOWDEPTH_TESTS_BUILD_IMAGE")
    tag = f"snowdepth-test-{secrets.token_hex(4)}"
    subprocess.run([script or unavailable("needs a builder"), tag], cwd=clone, check=True)
    try:
        with container_of(f"localhost/{tag}") as container:
            yield container
    finally:
        buildah("rmi", f"localhost/{tag}")


def run(container, *flags):
    return [*BUILDAH, "run", *map(str, flags), container, "--"]


def test_its_size(container, capsys):
    """By its layers, since deleting a file of the base makes the image no smaller."""
    image = json.loads(buildah("inspect", container))["FromImageID"]
    manifest = json.loads(json.loads(buildah("inspect", "--type", "image", image))["Manifest"])
    _base, *ours = manifest["layers"]
    assert not any(layer["mediaType"].endswith(("gzip", "zstd")) for layer in ours)
    above = sum(layer["size"] for layer in ours)
    with capsys.disabled():
        print(f"\nThe image is {above / 1e6:.0f} MB above its base.")
    assert above < MOST_ABOVE_BASE


def test_it_maps_a_scene_as_its_own_user(container):
    script = """
        id -u
        cd "$(mktemp -d)"
        snowdepth simulate demo --size 96 96 --plateau --no-air >&2
        snowdepth map demo --model terrain-forest --transfer --extrapolate -o depth.tif >&2
        cp depth.tif depth.png /home/snowdepth
    """
    printed = subprocess.check_output([*run(container), "sh", "-ec", script], text=True)
    assert printed.strip() == "10001"
    home = f"{buildah('mount', container)}/home/snowdepth"
    with rasterio.open(f"{home}/depth.tif") as depths:
        assert depths.read(1, masked=True).count() > depths.width * depths.height / 2
    assert Path(home, "depth.png").read_bytes().startswith(b"\x89PNG")


def test_every_module_imports_after_the_trimming(container):
    script = """if True:
        import importlib, pathlib
        from snowdepth.errors import MissingExtraError
        for package in map(importlib.import_module, ["snowdepth", "snowdepth_service"]):
            home = pathlib.Path(package.__file__).parent
            for file in home.rglob("[!_]*.py"):
                try:
                    importlib.import_module(".".join(file.relative_to(home.parent).parts)[:-3])
                except MissingExtraError:
                    pass
                except ModuleNotFoundError as error:
                    assert error.name == "xarray", error  # only a caller who has it gets there
    """
    subprocess.run([*run(container), "python", "-c", script], check=True)


def test_it_serves_a_bucket_on_the_platforms_port_and_compiles_nothing(container, bucket, s3):
    publish_fake(bucket)
    port = free_port()
    env = s3.env | {
        "PORT": port,
        "SNOWDEPTH_PORT": "tcp://127.0.0.9:80",
        "SNOWDEPTH_HOST": "127.0.0.1",
        "SNOWDEPTH_MODELS_DIR": bucket,
        "NUMBA_DEBUG_CACHE": 1,
        "NUMBA_CACHE_DIR": "/tmp/untouched-by-other-tests",
    }
    inside = run(container, *(f"--env={name}={value}" for name, value in env.items()))
    config = json.loads(buildah("inspect", container))["Docker"]["config"]
    with logged_server([*inside, *config["Cmd"]]) as server:
        answer = httpx.post(f"http://127.0.0.1:{port}/predict", json=RADAR, trust_env=False)
        assert answer.json()["snow_depth"] == 1
        subprocess.run([*inside, *config["Healthcheck"]["Test"][1:]], check=True)
        assert "data loaded" in server.output
        assert "data saved" not in server.output


def test_it_predicts_with_the_shipped_models(container, clone):
    with (clone / "data/requests/radar.csv").open() as table:
        command = [*run(container), "snowdepth", "predict", "-"]
        printed = subprocess.check_output(command, stdin=table, text=True)
    assert printed.splitlines()[1].endswith(",ok")


@pytest.mark.parametrize("name", ["caddy", "prometheus"])
def test_any_user_can_read_the_settings_of_composes_other_images(container, clone, name):
    tag = f"localhost/snowdepth-test-{secrets.token_hex(4)}"
    bases = [f"--build-arg={each}_IMAGE={BASE}" for each in ("CADDY", "PROMETHEUS")]
    buildah("build", "--pull-never", *bases, "--target", name, "--tag", tag, clone / "deploy")
    try:
        with container_of(tag) as other:
            as_nobody = run(other, "--user", "65534:65534")
            assert b"needs a key" in subprocess.check_output(
                [*as_nobody, "sh", "-c", "cat /deploy/*"]
            )
    finally:
        buildah("rmi", tag)
