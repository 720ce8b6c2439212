import pytest

import snowdepth


@pytest.fixture(scope="session")
def fake_model(fake_folder):
    return snowdepth.load("fake", fake_folder)
