import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from snowdepth.errors import SnowdepthError
from snowdepth.tables.formats import Limits
from snowdepth.tables.json_plain import read_small_batch
from tests.fakes import RADAR

ODD = st.sampled_from([None, True, -9999, 0, 45, "0.8", "", "007", "é", 2**70, [1], {"a": 1}])


@st.composite
def batches(draw):
    names = [*RADAR, *draw(st.sets(st.sampled_from(["id", "status", "snow_depth"])))]
    rows = [
        {name: RADAR.get(name, row) + row / 100 for name in names}
        for row in range(draw(st.integers(1, 4)))
    ]
    for _ in range(draw(st.integers(0, 3))):
        draw(st.sampled_from(rows))[draw(st.sampled_from(names))] = draw(ODD)
    columns = {name: [row[name] for row in rows] for name in names}
    return json.dumps(draw(st.sampled_from([rows, columns])))


@given(batches())
def test_the_plain_path_answers_as_the_general_one_does(respond, body):
    def outcome(text):
        try:
            return json.loads(respond(text))
        except SnowdepthError as error:
            return str(error)

    assert outcome(body) == outcome(" " + body)  # only the general reader skips spaces


def test_plain_batches_take_the_plain_path():
    for body in (b'[{"a": 1, "b": "x"}, {"a": 2, "b": null}]', b'{"a": [1, 2], "b": ["x", null]}'):
        assert read_small_batch(body, Limits()).columns == [[1, 2], ["x", None]]


@pytest.mark.parametrize(
    "body",
    [b'{"a": [], "a": [1]}', b'[{"a": 1, "a": 2}]', b'[{"a": 1}, {"b": 1}]', b"[{}]", b"[1]", b""],
)
def test_anything_else_is_left_to_the_general_reader(body):
    assert read_small_batch(body, Limits()) is None
