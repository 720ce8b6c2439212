import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snowdepth.errors import LimitError, SnowdepthError
from snowdepth.tables.formats import Format, Limits
from snowdepth.tables.read import read_bytes
from tests.fakes import RADAR

FRAME = pd.DataFrame([RADAR, RADAR | {"amplitude": 0.3}]).assign(site=["a", "b"])
RECORDS, LISTS = FRAME.to_dict("records"), FRAME.to_dict("list")
BODIES = {
    **{
        orient: FRAME.to_json(orient=orient, indent=1)
        for orient in ("split", "records", "index", "columns", "table")
    },
    "lines": "\ufeff" + FRAME.to_json(orient="records", lines=True).replace("\n", "\r\n\r\n"),
    "instances": json.dumps({"signature_name": "serving_default", "instances": RECORDS}),
    "inputs": json.dumps({"inputs": LISTS}),
    "tensors": json.dumps({"inputs": {k: [[x] for x in v] for k, v in LISTS.items()}}),
    "dataframe_records": json.dumps({"dataframe_records": RECORDS, "params": {}}),
    "dataframe_split": json.dumps({"dataframe_split": FRAME.to_dict("split")}),
    "geojson": json.dumps(
        {
            "type": "FeatureCollection",
            "features": [{"type": "Feature", "properties": r, "geometry": None} for r in RECORDS],
        }
    ),
}


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_every_shape_gives_the_same_answer(respond, body):
    answer = json.loads(respond(body, Format.JSON))
    assert (answer["snow_depth"], answer["site"]) == ([1, 1.1], ["a", "b"])


@pytest.mark.parametrize("orient", ["split", "index", "columns"])
def test_an_index_comes_back_unless_it_counts_the_rows(respond, orient):
    named = FRAME.set_index("site").to_json(orient=orient)
    assert json.loads(respond(named))["index"] == ["a", "b"]
    assert "index" not in json.loads(respond(BODIES[orient]))


def test_columns_are_joined_by_label_and_not_by_place():
    table = read_bytes(b'{"amp": {"0": 1, "1": 2}, "cor": {"1": 4, "0": 3}}', None, Limits())
    assert table.columns == [[1, 2], [3, 4]]


def test_a_long_table_by_index_is_not_taken_for_a_wide_one():
    body = json.dumps(dict.fromkeys(range(40_000), RADAR)).encode()
    assert read_bytes(body, None, Limits()).rows == 40_000


def test_lines_are_answered_with_lines(respond):
    lines = [json.loads(line) for line in respond(BODIES["lines"]).splitlines()]
    assert [(line["site"], line["snow_depth"]) for line in lines] == [("a", 1), ("b", 1.1)]


def test_long_names_on_every_line_cannot_fill_memory(respond):
    names = ",".join([*RADAR, *(f"{n:a>999}" for n in range(20))])
    with pytest.raises(LimitError, match="expands"):
        respond(names + "\n0.2,0.85,-8.8,0.8" * 30_000, Format.JSON_LINES)


@pytest.mark.parametrize("name", ["/etc/hostname", "http://127.0.0.1:1/crs"])
def test_a_crs_is_never_a_place_to_look(name):
    body = json.loads(BODIES["geojson"]) | {"crs": {"properties": {"name": name}}}
    with pytest.raises(SnowdepthError, match="EPSG code"):
        read_bytes(json.dumps(body).encode(), None, Limits())


KEYS = st.sampled_from(
    [*"01", "amp", "cor", "inputs", "columns", "data", "index", "schema", "type", "features", "crs"]
)
LEAVES = st.sampled_from([None, 1, "amp", "Feature", "FeatureCollection"])


@given(
    st.recursive(LEAVES, lambda v: st.lists(v, max_size=2) | st.dictionaries(KEYS, v, max_size=3))
)
def test_any_document_is_a_consistent_table_or_a_message(document):
    try:
        table = read_bytes(json.dumps(document).encode(), Format.JSON, Limits())
    except SnowdepthError:
        return
    assert [len(column) for column in table.columns] == [table.rows] * len(table.names)
