import csv
import gzip
import io
import json
import math
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.fakes import RADAR
from tests.service.callers import refused

ANSWER = {"snow_depth": 1.0, "lower": 0.75, "upper": 1.25, "status": "ok"}
CSV = b"id,amp,cor,phase,inc_ang\n007,0.2,0.85,-8.8,0.8\n=1+1,0.3,0.85,-8.8,0.8\n"
FORM = {"content-type": "application/x-www-form-urlencoded"}


def test_a_row_is_matched_by_name_and_answered_with_scalars(client):
    reordered = {"Inc Ang": 0.8, "phase": "-8.8", "cor": 0.85, "amp": 0.2}
    for row in (RADAR, reordered):
        response = client.post("/predict", json=row)
        assert response.json() == {"model": "fake", "version": 2, **ANSWER}
        assert response.headers["content-type"] == "application/json"
        assert (response.headers["x-model"], response.headers["x-model-version"]) == ("fake", "2")


def test_other_fields_come_back_unchanged(client):
    assert client.post("/predict", json=RADAR | {"id": "007"}).json()["id"] == "007"
    assert client.post("/predict", json=[RADAR | {"id": "=A1"}]).json()["id"] == ["=A1"]


def test_one_bad_row_never_fails_a_batch(client):
    changes = [{}, {"amplitude": 5}, {"coherence": None}, {"coherence": 1.5}, {"amplitude": 0.3}]
    rows = [RADAR | change for change in changes]
    for body in (rows, {name: [row[name] for row in rows] for name in RADAR}):
        answer = client.post("/predict", json=body).json()
        assert answer["status"] == ["ok", "outside", "missing", "invalid", "ok"]
        assert answer["snow_depth"] == [1.0, None, None, None, 1.1]


def test_a_row_outside_gets_numbers_only_on_request(client):
    row = RADAR | {"amplitude": 2.2}
    assert client.post("/predict?extrapolate=false", json=row).json()["snow_depth"] is None
    answer = client.post("/predict?extrapolate=true", json=row).json()
    assert (answer["snow_depth"], answer["status"]) == (3.0, "outside")


@pytest.mark.parametrize(
    ("feature", "value", "advice"),
    [
        ("coherence", None, "missing"),
        ("coherence", -9999, "missing"),
        ("coherence", math.nan, "missing"),
        ("coherence", math.inf, "not a finite number"),
        ("coherence", True, "number"),
        ("coherence", "high", "number"),
        ("incidence_angle", 45.8, "incidence_angle_deg"),
        ("amplitude", -14, "decibels"),
    ],
)
def test_a_lone_bad_row_is_refused_with_the_feature_and_the_fix(client, feature, value, advice):
    response = client.post("/predict", content=json.dumps(RADAR | {feature: value}))
    error = refused(response, 422, "bad_feature")
    assert error["features"] == [feature]
    assert advice in error["error"]


def test_a_column_in_degrees_is_refused(client):
    response = client.post("/predict", json=[RADAR | {"incidence_angle": 45.8}] * 10)
    assert "degrees" in refused(response, 422, "bad_feature")["error"]


def test_missing_features_name_the_models_that_would_accept(client):
    error = refused(
        client.post("/predict", json={"dem": 3000, "cor": 0.5}), 422, "missing_features"
    )
    assert error["features"] == ["amplitude", "unwrapped_phase", "incidence_angle"]
    assert error["models"] == ["hill"]
    assert client.post("/predict?model=hill", json={"dem": 3000, "cor": 0.5}).is_success


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (json.dumps(RADAR | {"amp": 0.3}), "bad_feature"),
        (json.dumps(RADAR)[:-1] + ', "amplitude": 0.3}', "bad_feature"),
        (
            json.dumps({name: [value] for name, value in RADAR.items()} | {"id": [1, 2]}),
            "bad_table",
        ),
        (json.dumps(RADAR)[:-5], "bad_table"),
        ("", "bad_table"),
    ],
    ids=["alias twice", "key twice", "ragged", "cut short", "no body"],
)
def test_a_malformed_body_is_refused(client, body, code):
    refused(client.post("/predict", content=body), 422, code)


def test_an_empty_batch_has_an_empty_answer(client):
    for body in ([], {name: [] for name in RADAR}):
        assert client.post("/predict", json=body).json()["snow_depth"] == []


@pytest.mark.parametrize("query", ["modle=hill", "extrapolate=maybe", "model=fake&model=hill"])
def test_a_mistaken_parameter_is_not_ignored(client, query):
    error = refused(client.post(f"/predict?{query}", json=RADAR), 422, "bad_request")
    assert query.partition("=")[0] in error["error"]


@pytest.mark.parametrize("name", ["nope", "fake@3", "fake@", "../fake", "/etc", "%00", "a" * 300])
def test_an_unknown_model_is_404(client, name):
    refused(client.post(f"/predict?model={name}", json=RADAR), 404, "unknown_model")


def test_an_old_version_still_answers(client):
    answer = client.post("/predict?model=fake@1", json=RADAR).json()
    assert (answer["version"], answer["snow_depth"]) == (1, 0.5)


@pytest.mark.parametrize("headers", [{}, FORM, {"content-type": "text/plain; charset=utf-8"}])
def test_the_format_is_told_from_the_bytes(client, headers):
    assert client.post("/predict", content=json.dumps(RADAR), headers=headers).json()["lower"]
    response = client.post("/predict", content=CSV, headers=headers)
    assert response.headers["content-type"].startswith("text/csv")
    rows = list(csv.DictReader(io.StringIO(response.text)))
    assert [float(row["snow_depth"]) for row in rows] == [1.0, 1.1]
    assert rows[0]["id"] == "007"


def test_curls_usual_mistakes_get_the_right_flag(client):
    flattened = client.post("/predict", content=CSV.replace(b"\n", b""), headers=FORM)
    assert "--data-binary" in refused(flattened, 422, "bad_table")["error"]
    upload = client.post("/predict", files={"file": CSV})
    assert "--data-binary" in refused(upload, 415, "unsupported_body")["error"]


def test_a_spreadsheets_file_gives_the_same_depths(client):
    saved = (
        "\ufeffGrand Mesa\r\n\r\namp;cor;phase;inc\r\n0,2;0,85;-8,8;0,8\r\n0,3;0,85;-8,8;0,8\r\n"
    )
    response = client.post("/predict", content=saved, headers={"accept": "application/json"})
    assert response.json()["snow_depth"] == [1.0, 1.1]


@pytest.mark.parametrize(
    ("accept", "given"),
    [
        ("application/json, text/plain, */*", "application/json"),
        ("application/json, text/csv", "text/csv"),
        ("text/csv;q=0.5, application/vnd.apache.parquet", "application/vnd.apache.parquet"),
        ("text/html, */*;q=0.8", "text/csv"),
        ("text/csv;q=0, */*", "application/json"),
    ],
)
def test_accept_picks_the_format(client, accept, given):
    response = client.post("/predict", content=CSV, headers={"accept": accept})
    assert response.headers["content-type"].startswith(given)


def test_an_impossible_accept_is_406(client):
    refused(client.post("/predict", content=CSV, headers={"accept": "a/b"}), 406, "not_acceptable")


@pytest.mark.parametrize(
    ("body", "encoding"),
    [
        (gzip.compress(CSV), "gzip"),
        (gzip.compress(CSV), "identity"),
        (gzip.compress(CSV[:30]) + gzip.compress(CSV[30:]), "gzip"),
        (zlib.compress(CSV), "deflate"),
    ],
    ids=["gzip", "undeclared", "two members", "deflate"],
)
def test_a_compressed_body_gives_the_same_answer(client, body, encoding):
    response = client.post("/predict", content=body, headers={"content-encoding": encoding})
    assert response.content == client.post("/predict", content=CSV).content


def test_bad_compression_is_refused(client):
    for body in (gzip.compress(CSV)[:-3], CSV):
        response = client.post("/predict", content=body, headers={"content-encoding": "gzip"})
        refused(response, 422, "bad_table")
    response = client.post("/predict", content=CSV, headers={"content-encoding": "br"})
    refused(response, 415, "unsupported_body")


@pytest.mark.parametrize("rows", [3, 60_000, 1_000_000])
def test_large_tables_equal_the_librarys_answers(keyed_server, client, rows):
    """The sizes take the light lane, a small body's way to the heavy one, and the heavy one."""
    frame = pd.DataFrame(RADAR, range(rows)).assign(amplitude=np.arange(rows) % 200 / 100)
    expected = keyed_server.folder.load().predict(frame)
    if rows < 1_000_000:
        response = client.post("/predict", content=frame.to_parquet())
        given = parquet.read_table(io.BytesIO(response.content))
    else:
        table, sink = pa.table(frame), io.BytesIO()
        with pa.ipc.new_stream(sink, table.schema) as stream:
            stream.write(table)
        given = pa.ipc.open_stream(client.post("/predict", content=sink.getvalue()).content)
        given = given.read_all()
    np.testing.assert_array_equal(given["snow_depth"], expected["snow_depth"])
    np.testing.assert_array_equal(given["amplitude"], frame["amplitude"])


def test_tensorflow_is_never_imported(keyed_server, unavailable):
    if not (maps := Path(f"/proc/{keyed_server.process.pid}/maps")).exists():
        unavailable("needs /proc")
    assert "numba" in maps.read_text()
    assert "tensorflow" not in maps.read_text()


def test_advice_never_repeats_a_unit_that_was_stated(client):
    row = {"amp": 0.2, "cor": 0.85, "phase": -8.8, "inc_deg": 500}
    for body in (row, [row] * 10):
        error = refused(client.post("/predict", json=body), 422, "bad_feature")["error"]
        assert "name it incidence_angle_deg" not in error
