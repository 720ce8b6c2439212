import pytest

import snowdepth
from tests.fakes import publish_fake


@pytest.fixture(scope="session")
def fake_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    publish_fake(folder)
    return folder


@pytest.fixture(scope="session")
def fake_model(fake_folder):
    return snowdepth.load("fake", fake_folder)
