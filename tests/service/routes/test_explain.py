import io
from urllib.parse import unquote

import pandas as pd
import pytest

from snowdepth.tables.formats import Format
from tests.fakes import RADAR

EXPLAIN = "/predict?explain=true"


def test_one_row_is_explained_with_scalars(client):
    response = client.post(EXPLAIN, json=RADAR | {"coherence": 0.9})
    answer = response.json()
    assert (answer["reason"], answer["effect_coherence"], answer["typical_depth"]) == ("", 0.1, 1)
    assert "x-withheld" not in response.headers


@pytest.mark.parametrize(
    ("format", "read"),
    [
        (Format.JSON, pd.read_json),
        (Format.CSV, pd.read_csv),
        (Format.PARQUET, pd.read_parquet),
    ],
)
def test_a_batch_is_explained_in_any_format(client, format, read):
    rows = [RADAR] * 30 + [RADAR | {"amplitude": 5}]
    response = client.post(EXPLAIN, json=rows, headers={"accept": format.value})
    answers = read(io.BytesIO(response.content))
    assert answers.reason[30] == "amplitude is 5, beyond its training range of 0.1 to 0.3."
    assert answers.typical_depth.count() == 30


def test_too_many_rows_to_explain_are_refused(client):
    response = client.post(EXPLAIN, json={name: [x] * 5001 for name, x in RADAR.items()})
    assert response.status_code == 413 and "can explain 5,000 rows" in response.text


@pytest.mark.parametrize("rows", [1, 2000])
def test_a_header_says_unasked_why_rows_have_no_depth(client, rows):
    body = [RADAR | {"amplitude": 5}] * rows
    said = unquote(client.post("/predict", json=body).headers["x-withheld"])
    assert "amplitude is beyond its training range" in said and "?extrapolate=true" in said
    assert "x-withheld" not in client.post("/predict?extrapolate=true", json=body).headers
