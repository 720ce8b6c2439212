import json
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snowdepth.errors import FeatureError, LimitError, MissingFeaturesError, TableError
from snowdepth.tables.formats import Format, Limits
from snowdepth.tables.read import read_bytes
from snowdepth.tables.values import read_values
from tests.fakes import RADAR

ROW = json.dumps(RADAR)[1:-1]
ANSWER = {"snow_depth": 1.0, "lower": 0.75, "upper": 1.25, "status": "ok"}
SCALARS = st.none() | st.booleans() | st.integers() | st.text()
SCALARS |= st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.recursive(SCALARS, lambda v: st.lists(v) | st.dictionaries(st.text(), v), max_leaves=5)


def test_three_shapes_give_the_same_answer(respond):
    named = {"model": "fake", "version": 1}
    listed = named | {name: [value] * 2 for name, value in ANSWER.items()}
    assert json.loads(respond(json.dumps(RADAR))) == named | ANSWER
    assert json.loads(respond("\ufeff " + json.dumps(RADAR, indent=1))) == named | ANSWER
    assert json.loads(respond(json.dumps([RADAR, dict(reversed(RADAR.items()))]))) == listed
    assert json.loads(respond(json.dumps({k: [v, str(v)] for k, v in RADAR.items()}))) == listed


@pytest.mark.parametrize("shape", ['{"a": %s}', '[{"a": %s}]', '{"a": [%s]}'])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2", "2.0", '"2"', '" 2e0 "', '"\\u0032"'], 2),
        (["null", "NaN", '""', '"NA"', "-9999", '"-9999.0"'], math.nan),
        (
            ["true", "false", "Infinity", "-Infinity", '"deep"', '{"b": 1}', "1e999", "9" * 400],
            math.inf,
        ),
    ],
)
def test_cells(shape, cells, expected):
    for cell in cells:
        if (shape % cell) != '{"a": {"b": 1}}':
            table = read_bytes((shape % cell).encode(), None, Limits())
            np.testing.assert_equal(abs(read_values(table, ("a",))), [[expected]])


def test_rows_may_spell_a_feature_their_own_way_or_leave_it_out(respond):
    other = {"Amp": 0.3, "cor": 0.85, "phase": -8.8, "inc_deg": math.degrees(0.8)}
    answer = json.loads(respond(json.dumps([RADAR, other, {"amp": 0.2}, {}])))
    assert answer["snow_depth"] == [1.0, 1.1, None, None]
    assert answer["status"] == ["ok", "ok", "missing", "missing"]
    assert set(answer) == {"model", "version", *ANSWER}


def test_a_feature_in_no_row_is_an_error_despite_other_spellings(respond):
    with pytest.raises(MissingFeaturesError, match="Missing coherence"):
        respond('[{"amp": 1, "phase": 1, "inc": 1}, {"amplitude": 1}]')


@pytest.mark.parametrize(
    "body",
    [
        '{%s, "amplitude": 0.3}',
        '{%s, "amplitud\\u0065" : 0.3}',
        '{%s, "amp": 0.3}',
        '[{}, {%s, "amplitude": 0.3}]',
        '[{}, {%s, "amp": null}]',
    ],
)
def test_a_feature_given_twice(respond, body):
    with pytest.raises(FeatureError, match=r"amplitude'? is given twice") as caught:
        respond(body % ROW)
    assert caught.value.features == ("amplitude",)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b'{"a": [1, 2], "b": [1], "c": [3, 4]}', "2 in 'a', 'c'; 1 in 'b'"),
        (b'{"a": [1], "b": 1}', r"Lists \('a'\) are mixed with single values \('b'\)"),
        (b'{"rows": [{"amp": 1, "cor": 1}], "unit": "cm"}', "wrapped in 'rows'"),
        (b'{"data": {"amp": [1], "cor": [1]}}', "wrapped in 'data'"),
        (b'{"model": "a", "instances": [{"b": 1}]}', "wrapped in 'instances'"),
        (b'{"instances": [[0.2, 0.85]]}', "have no names"),
        (b'{"inputs": [0.2, 0.85]}', "have no names"),
        (b'{"inputs": [{"name": "amp", "shape": [1], "data": [1]}]}', "/v2/models"),
        (b'{"columns": ["a", "b"], "data": [[1, 2], [3]]}', "Row 2"),
        (b'{"type": "FeatureCollection", "features": [[1]]}', "GeoJSON"),
        (b"[[0.2, 0.85]]", "Expected an object"),
        (b"[0.2, 0.85]", "Expected an object"),
        (b'// rows\n{"a": 1}', "line of text above"),
        (b"42", "Expected an object"),
        (b'{"a": 1}\n\n{"a": 2,}', "not valid: trailing comma at line 3"),
        (b"{'a': 1}", "not valid: .* at line 1 column 2"),
        (b'{"a": [1,', "not valid: EOF"),
        (b'{"a": "\\ud800"}', "not valid"),
        (b'{"a": "\xe9"}', "UTF-8"),
        (b" \n", "empty"),
    ],
)
def test_faults_are_named(body, message):
    with pytest.raises(TableError, match=message):
        read_bytes(body, Format.JSON, Limits())


@pytest.mark.parametrize("body", ["[]", json.dumps({name: [] for name in RADAR})])
def test_an_empty_batch_has_an_empty_answer(respond, body):
    assert json.loads(respond(body)) == {"model": "fake", "version": 1} | {k: [] for k in ANSWER}


def test_other_keys_come_back_and_never_replace_ours(respond):
    extra = '"id": "007", "model": "A", "status": 3, "snow_depth": 0.9, "f": "=1+1"'
    expected = {"id": "007", "input_model": "A", "input_status": 3, "observed_snow_depth": 0.9}
    expected |= {"model": "fake", "version": 1, "f": "=1+1", **ANSWER}
    assert json.loads(respond(f"{{{ROW}, {extra}}}")) == expected
    long_id = 10**25 + 1
    assert json.loads(respond(f'{{{ROW}, {extra}, "n": {long_id}}}')) == expected | {"n": long_id}


def test_bare_tokens_never_reach_the_answer(respond):
    answer = respond(f'[{{{ROW}, "a": NaN, "b": [NaN,NaN,-Infinity]}}]')
    assert answer.endswith(b'"a":[null],"b":[[null,null,null]]}')


@given(
    st.lists(st.dictionaries(st.text().map("extra ".__add__), VALUES, max_size=3)), st.booleans()
)
def test_any_extra_value_comes_back_unchanged(respond, extras, escaped):
    rows = [RADAR | extra for extra in extras]
    answer = json.loads(respond(json.dumps(rows, ensure_ascii=escaped)))
    for key in {key for extra in extras for key in extra}:
        assert answer[key] == [extra.get(key) for extra in extras]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (json.dumps([{"a": 1}] * 11), "10 rows"),
        (json.dumps([{}] * 11), "10 rows"),
        (json.dumps({"a": [1] * 11}), "10 rows"),
        (json.dumps(dict.fromkeys("abcdef", 1)), "5 columns"),
        (json.dumps([{key: 1} for key in "abcdef"]), "5 columns"),
        ('{"a": [[[[1]]]]}', "4 levels"),
        ('{"a":' + "[" * 900, "4 levels"),
        (json.dumps({"a": ["x" * 1000]}), "1,000 bytes"),
    ],
    ids=range(8),
)
def test_limits(body, message):
    with pytest.raises(LimitError, match=message):
        read_bytes(body.encode(), None, Limits(10, 1000, max_depth=4, max_columns=5))


def test_a_table_at_the_limits_is_read():
    body = json.dumps({key: [[[1]]] * 10 for key in "abcde"}).encode()
    assert read_bytes(body, None, Limits(10, 1000, max_depth=4, max_columns=5)).rows == 10


def test_a_small_body_cannot_make_a_vast_grid():
    body = json.dumps([{f"k{n}": 1 for n in range(900)}] + [{}] * 50_000)
    with pytest.raises(LimitError, match="leave nearly all of them out"):
        read_bytes(body.encode(), None, Limits())


def test_a_long_answer_is_whole(respond):
    rows = 70_000
    body = {name: [value] * rows for name, value in RADAR.items()} | {"id": list(range(rows))}
    answer = json.loads(respond(json.dumps(body)))
    assert (answer["id"], answer["snow_depth"]) == (body["id"], [1.0] * rows)


@pytest.mark.parametrize("rows", [1, 20_000])
def test_an_extra_number_is_the_same_in_a_body_of_any_size(respond, rows):
    row = f'{{{ROW}, "x": 1.50, "n": {10**25 + 1}, "e": 1E2, "in": [{-(2**70)}]}}'
    answer = respond(f"[{','.join([row] * rows)}]")
    for name, text in {
        "x": "1.5",
        "n": str(10**25 + 1),
        "e": "100.0",
        "in": f"[{-(2**70)}]",
    }.items():
        assert f'"{name}":[{",".join([text] * rows)}]'.encode() in answer


@pytest.mark.parametrize(
    ("start", "item", "end", "message"),
    [
        ("[", "{},", "{}]", "rows"),
        ('{"a":[', "0.5,", "0]}", "rows"),
        ("[{", '"a":0,', '"b":0}]', "columns"),
        ('{"a":[[', "0.5,", "0]]}", "bytes"),
        ('{"a":[[', "[[[{}]]],", "0]]}", "bytes"),
    ],
)
def test_a_long_body_is_refused_before_its_objects_are_made(start, item, end, message):
    body = (start + item * 5_000_000 + end).encode()
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match=message):
            read_bytes(body, None, Limits(max_rows=1000, max_bytes=len(body)))
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("as_rows", [True, False])
def test_marks_inside_strings_count_for_nothing(as_rows):
    notes = ['\\",[{:' * 100_000 + "\\" * row for row in range(10)]
    document = [{"a": note, "b": 1} for note in notes] if as_rows else {"a": notes, "b": [1] * 10}
    body = json.dumps(document).encode()
    table = read_bytes(body, None, Limits(10, len(body), max_depth=2, max_columns=2))
    assert table.columns[0] == notes
