"""The first five minutes, on each supported Python."""

import shutil
import subprocess
import sys
import tomllib

import pytest

from tests.fakes import RADAR
from tests.live import logged_server

pytestmark = pytest.mark.system


@pytest.fixture(autouse=True)
def outside_this_environment(monkeypatch):
    for name in ("PYTHONPATH", "MAKEFLAGS", "PYTHON", "VENV"):
        monkeypatch.delenv(name, raising=False)


def make(clone, *arguments):
    return subprocess.run(["make", *arguments], cwd=clone, capture_output=True, text=True)


def test_make_serve_on_the_newest_python_replaces_another_pythons_environment(clone, program):
    assert not make(clone, ".venv/pyvenv.cfg", f"PYTHON={sys.executable}").returncode
    python = f"PYTHON={program('python3.14')}"
    done = make(clone, ".venv/.serving", python)
    assert not done.returncode, done.stderr
    assert (clone / ".venv/lib/python3.14/site-packages/h5py").is_dir()
    with logged_server(["make", "serve", python], env={"SNOWDEPTH_PORT": "0"}, cwd=clone) as server:
        assert server.client.post("/predict", json=RADAR).json()["status"] == "ok"
        assert "Installing" not in server.output

    shutil.rmtree(clone / ".venv/lib/python3.14/site-packages/click")
    assert "Rebuilding" in make(clone, ".venv/pyvenv.cfg", python).stdout
    assert not (clone / ".venv/.serving").exists()


@pytest.mark.parametrize("version", ["3.12", "3.13"])
def test_every_pin_for_serving_has_a_wheel(clone, program, tmp_path, version):
    python = f"PYTHON={program(f'python{version}')}"
    assert not make(clone, f"{tmp_path}/pyvenv.cfg", f"VENV={tmp_path}", python).returncode
    flags = "--quiet", "--dry-run", "--only-binary=:all:", "--constraint=constraints.txt"
    needed = tomllib.loads((clone / "pyproject.toml").read_text())["project"]["dependencies"]
    subprocess.run([tmp_path / "bin/pip", "install", *flags, *needed], cwd=clone, check=True)


def test_a_python_that_will_not_do_is_named_and_nothing_is_removed(clone, tmp_path):
    (tmp_path / "pyvenv.cfg").touch()
    done = make(clone, "install", f"VENV={tmp_path}", "PYTHON=false")
    assert "need Python 3.11 to 3.14" in done.stderr
    assert list(tmp_path.iterdir()) == [tmp_path / "pyvenv.cfg"]
