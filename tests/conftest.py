import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import snowdepth
from snowdepth.tables.formats import Limits
from snowdepth.tables.read import read_bytes
from snowdepth.tables.write import depths_added, write_answers
from tests.fakes import publish_fake
from tests.s3 import S3Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Read once: commands under test change folder, and some tests point the variable elsewhere.
_DATA = os.environ.get("SNOWDEPTH_DATA_DIR") and Path(os.environ["SNOWDEPTH_DATA_DIR"]).resolve()
for _name in [name for name in os.environ if name.startswith(("SNOWDEPTH_", "AWS_"))]:
    if not _name.startswith("SNOWDEPTH_TESTS_"):
        del os.environ[_name]
if _DATA:
    os.environ["SNOWDEPTH_DATA_DIR"] = str(_DATA)


@pytest.fixture(scope="session")
def unavailable():
    """Skip for want of data or a program, except where the whole suite has to run."""

    def unavailable(reason):
        (pytest.fail if os.environ.get("SNOWDEPTH_TESTS_NEED_ALL") else pytest.skip)(reason)

    return unavailable


@pytest.fixture(scope="session")
def program(unavailable):
    return lambda name: shutil.which(name) or unavailable(f"needs {name} on PATH")


@pytest.fixture(scope="session")
def s3(program, tmp_path_factory):
    server = S3Server(program("minio"), tmp_path_factory.mktemp("s3"))
    try:
        server.start()
        yield server
    finally:
        server.stop()


@pytest.fixture
def bucket(s3, tmp_path, monkeypatch):
    """The address of a folder in a new bucket, with the environment that reaches it."""
    for name, value in (s3.env | {"XDG_CACHE_HOME": str(tmp_path / "cache")}).items():
        monkeypatch.setenv(name, value)
    return f"s3://{s3.new_bucket()}/models"


@pytest.fixture(scope="session")
def real_data(unavailable):
    """The path of a public data file, such as real_data("snow_depth_data.csv")."""

    def real_data(name):
        if not _DATA or not (_DATA / name).exists():
            unavailable(f"needs {name} in SNOWDEPTH_DATA_DIR; see data/README.md")
        return _DATA / name

    return real_data


@pytest.fixture(scope="session")
def fake_folder(tmp_path_factory):
    """A folder with the one model of tests/fakes.py. Tests share it, so none may change it."""
    folder = tmp_path_factory.mktemp("models")
    publish_fake(folder)
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run the real command, in a process of its own."""

    def cli(*arguments, env=None, **options):
        return subprocess.run(
            [sys.executable, "-m", "snowdepth", *map(str, arguments)],
            env={**os.environ, **(env or {})},
            **{"capture_output": True, "text": True, "timeout": 280, **options},
        )

    return cli


@pytest.fixture(scope="session")
def fake(fake_folder):
    """1 m at amplitude 0.2, coherence 0.85, phase -8.8 and incidence 0.8; see tests/fakes.py."""
    return snowdepth.load("fake", fake_folder)


@pytest.fixture(scope="session")
def respond(fake):
    """A body's answer, in its own format or in the one given."""

    def respond(body, format=None):
        table = read_bytes(body.encode() if isinstance(body, str) else body, None, Limits())
        added = depths_added(fake.answer(fake.read(table)), fake)
        return write_answers(table, added, format or table.format)

    return respond


@pytest.fixture(scope="module")
def no_figures():
    """Drawing a version's figures takes longer than fitting a small model."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("snowdepth_training.versions.build.draw_figures", lambda inputs: [])
        yield
