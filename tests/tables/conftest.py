import pytest

import snowdepth
from snowdepth.tables.formats import Limits
from snowdepth.tables.read import read_bytes
from snowdepth.tables.write import write_answers


@pytest.fixture(scope="session")
def fake(fake_folder):
    """1 m at amplitude 0.2, coherence 0.85, phase -8.8 and incidence 0.8; see tests/fakes.py."""
    return snowdepth.load("fake", fake_folder)


@pytest.fixture(scope="session")
def respond(fake):
    """A body's answer, in its own format or in the one given."""

    def respond(body, format=None):
        table = read_bytes(body.encode() if isinstance(body, str) else body, None, Limits())
        return write_answers(table, fake.answer(fake.read(table)), fake, format or table.format)

    return respond
