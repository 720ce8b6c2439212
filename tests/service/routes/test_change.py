import io

import pandas as pd
import pytest

from snowdepth import retrieve_change
from tests.retrieval.test_rows import rows
from tests.service.callers import refused


def test_every_format_gives_the_librarys_answers(client):
    table, expected = rows(), retrieve_change(rows(), wavelength=0.24, density=300)
    path = "/change?wavelength=0.24&density=300"
    as_json = client.post(path, content=table.to_json(orient="records", double_precision=15)).json()
    assert as_json["skill"]["verdict"] == "radar_better"
    assert as_json["observed_swe_change"] == [0.01, 0.02, 0.03, 0.04, None]
    for answered in (
        as_json,
        pd.read_csv(io.BytesIO(client.post(path, content=table.to_csv(index=False)).content)),
        pd.read_parquet(io.BytesIO(client.post(path, content=table.to_parquet()).content)),
    ):
        for name in ("swe_change", "lower", "upper", "status", "depth_change", "verdict"):
            assert list(answered[name]) == list(expected[name])
    assert client.get("/metrics?format=json").json()["routes"]["/change"]["requests"]["200"] >= 3


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("wavelength=24", "?wavelength=0.2384"),
        ("wavelength=nan", "in metres"),
        ("formula=guneriussen", "density"),
        ("wavelenght=0.24", "Unknown query parameter"),
    ],
)
def test_a_mistaken_setting_is_refused_in_the_words_of_http(client, query, advice):
    response = client.post(f"/change?{query}", content=rows().to_csv())
    assert advice in refused(response, 422, "bad_request")["error"]
