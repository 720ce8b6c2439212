import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snowdepth import SnowdepthError, retrieve_change
from snowdepth.features.dry_snow import UAVSAR_WAVELENGTH, phase_per_swe
from tests.scenes.rasters import run

WORKED_PAIR = "lowman_05208_21009-005_21012-004_0007d_s01_L090HH_01"


def rows(truth=(0.01, 0.02, 0.03, 0.04, -0.005), measured=4, offset=5, pair="a"):
    incidence = np.linspace(0.5, 1, len(truth))
    phase = offset + np.array(truth) * phase_per_swe(incidence, UAVSAR_WAVELENGTH)
    known = np.where(np.arange(len(truth)) < measured, truth, np.nan)
    return pd.DataFrame({"pair": pair, "phase": phase, "inc": incidence, "swe_change": known})


@pytest.fixture(scope="module")
def real(real_data):
    """HH pairs with two stations or more, each under the last of its product names."""
    table = pd.read_csv(real_data("stations/station_pairs.csv")).query("pol == 'HH' and days > 0")
    table = table.dropna(subset=["phase", "incidence", "swe1_m", "swe2_m"])
    last = table.groupby(["site", "line", "time1", "time2"])["product"].transform("max")
    table = table[table["product"] == last].groupby("product").filter(lambda pair: len(pair) > 1)
    table = table.rename(columns={"product": "pair", "incidence": "incidence_angle"})
    return table.assign(swe_change=table.swe2_m - table.swe1_m)


def test_the_worked_pair(real):
    answers = retrieve_change(real[real.pair == WORKED_PAIR].sort_values("station"))
    assert (1000 * answers.swe_change).round(3).tolist() == [14.549, 26.634, 12.148, 7.7]


def test_on_real_stations_the_intervals_hold_and_the_radar_does_no_better(real):
    skill = retrieve_change(real).attrs["skill"]
    assert (len(real), skill["stations"], skill["verdict"]) == (204, 188, "radar_no_better")
    assert skill["no_radar_rmse"] < skill["rmse"] <= 0.022
    assert 0.85 <= skill["interval_coverage"] <= 0.95


@given(seed=st.integers(0, 1000), count=st.integers(2, 8))
def test_a_rows_answer_and_interval_never_see_its_own_measurement(seed, count):
    random = np.random.default_rng(seed)
    table = rows(random.uniform(0, 0.03, count), count).assign(x=random.uniform(0, 9e3, count), y=0)
    table["phase"] += random.normal(0, 0.2, count)
    changed = table.copy()
    changed.loc[0, "swe_change"] += 0.01
    first, second = (retrieve_change(each).iloc[0, :3].astype(float) for each in (table, changed))
    np.testing.assert_allclose(first, second, atol=2e-6)


def test_pairs_are_apart_and_each_row_says_why_it_is_withheld():
    parts = [rows(), rows(offset=-9, pair="b"), rows(measured=0, pair="c"), rows(pair=None)]
    parts.append(rows([-0.02, -0.03, 0.0], 2, pair="melting"))
    answers = retrieve_change(table := pd.concat(parts).sample(frac=1, random_state=0), density=250)
    assert answers.index.equals(table.index)
    reasons = answers.reason.groupby(table.pair.fillna("none").values).unique().map(list).to_dict()
    expected = {"c": ["no station"], "none": ["missing value"], "melting": ["melt"]}
    assert reasons == {"a": [""], "b": [""], **expected}
    ok = answers[answers.status == "ok"].sort_index()
    np.testing.assert_allclose(ok.swe_change, np.repeat([0.01, 0.02, 0.03, 0.04, -0.005], 2))
    np.testing.assert_allclose(ok.depth_change, 4 * ok.swe_change)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".arrow", ".json", ".jsonl"])
def test_the_command_in_every_format_and_on_its_own_output(tmp_path, suffix):
    rows().to_csv(source := tmp_path / "rows.csv", index=False)
    out = tmp_path / f"out{suffix}"
    assert "The radar does better" in run("change", source, "-o", out).stderr
    assert "--stations is for a pair" in run("change", source, "--stations", source).stderr
    if "json" in suffix:  # which leaves out the radar's columns
        assert b'"observed_swe_change"' in out.read_bytes() and b"radar_better" in out.read_bytes()
        return
    for path in (source, out):
        answered = pd.read_csv(io.StringIO(run("change", path).stdout))
        assert answered.swe_change.tolist() == [0.01, 0.02, 0.03, 0.04, -0.005]
        pd.testing.assert_series_equal(
            answered.observed_swe_change, rows().swe_change, check_names=False
        )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x: x.drop(columns="pair"), "Missing pair"),
        (lambda x: x.drop(columns="swe_change"), "arbitrary offset"),
        (lambda x: x.assign(swe_change=1000 * x.swe_change), "swe_change_mm"),
        (lambda x: x.assign(inc=np.degrees(x.inc)), "degrees"),
        (lambda x: rows([0.01] * 501, 501), "500 stations"),
    ],
)
def test_a_refusal_names_the_cause(change, cause):
    with pytest.raises(SnowdepthError, match=cause):
        retrieve_change(change(rows()))
