import numpy as np
import pandas as pd
import pytest

from snowdepth.errors import SnowdepthError
from snowdepth_training.data.rows import read_rows
from snowdepth_training.versions.card import summarise
from tests.training.simulated import FEATURES, survey

TABLE = survey()
DEPTH = TABLE.snow_depth
NOISE = np.random.default_rng(1).normal(size=len(TABLE))


def saved(frame, tmp_path, **options):
    frame.to_csv(path := tmp_path / "site.csv", **{"index": False, **options})
    return path


def test_dropped_rows_are_counted_by_reason(tmp_path):
    frame = TABLE.astype(object)
    frame.loc[0:1, "coherence"] = None
    frame.loc[2:3, "elevation"] = -9999
    frame.loc[4, "snow_depth"] = -9999
    frame.loc[5:8, "snow_depth"] = -0.2
    frame.loc[9, "coherence"] = 1.4
    frame.loc[10, "unwrapped_phase"] = "broken"
    frame.loc[11, "snow_depth"] = 0
    rows = read_rows(saved(frame, tmp_path))
    assert rows.data.dropped == {"-9999": 3, "missing": 2, "negative depth": 4, "impossible": 2}
    assert rows.data.rows == len(rows.depth) == len(TABLE) - 11
    assert rows.depth[0] == 0


@pytest.mark.parametrize(
    ("column", "values", "reason"),
    [
        ("SiteID", NOISE, "an id"),
        ("Unnamed: 0", NOISE, "an id"),
        ("", NOISE, "an id"),
        ("shot", np.arange(240) * 3, "a row number"),
        ("shot", np.argsort(NOISE), "a row number"),
        ("UTM_E", NOISE, "a coordinate"),
        ("lat", NOISE, "a coordinate"),
        ("Date (yyyymmdd)", 20200201, "a date"),
        ("flown", "2020-02-01", "not numbers"),
        ("scene_wavelength", 0.238, "provenance"),
        ("upper", DEPTH + 0.3, "earlier prediction"),
        ("swe_mm", DEPTH * 280 + 30 * NOISE, "the depth itself"),
        ("Probe depth", DEPTH + 0.2 * NOISE, "the depth itself"),
        ("aso", DEPTH * 100 + NOISE, "the depth itself"),
        ("y_log", np.log(DEPTH), "the depth itself"),
        ("scaled", (DEPTH - 1.5) / 0.5, "the depth itself"),
        ("snow_on", (TABLE.elevation + DEPTH).round(2), "from 'elevation' by the depth"),
        ("snow_off", TABLE.elevation - DEPTH, "from 'elevation' by the depth"),
        ("density", np.where(NOISE > 1, 250, np.nan), "mostly empty"),
    ],
)
def test_columns_that_are_not_features(tmp_path, column, values, reason):
    rows = read_rows(saved(TABLE.assign(**{column: values}), tmp_path))
    assert list(rows.features) == FEATURES
    assert reason in rows.left_out[column]


@pytest.mark.parametrize("column", ["slope", "northness", "sentinel1_depth", "slope_y", "tpi"])
def test_other_numbers_are_features(column):
    assert read_rows(TABLE.assign(**{column: NOISE})).features[-1] == column


def test_a_fill_value_is_dropped_only_where_it_cannot_be_a_measurement():
    frame = TABLE.assign(distance=NOISE * 1000)
    frame.loc[:9, "unwrapped_phase"] = -32768
    frame.loc[20, "distance"] = -999
    assert read_rows(frame).data.dropped == {"another fill value": 10}


def test_named_features_and_target_are_converted():
    frame = TABLE.rename(columns={"snow_depth": "HS (cm)"}).assign(x=NOISE, inc_deg=45.0)
    frame["HS (cm)"] *= 100
    rows = read_rows(frame, "HS (cm)", ["phase", "x", "inc"])
    assert rows.features == ("unwrapped_phase", "x", "incidence_angle")
    assert rows.depth == pytest.approx(DEPTH)
    assert rows.values[2] == pytest.approx(np.pi / 4)


@pytest.mark.parametrize(("target", "unit"), [("HS (feet)", 0.3048), ("hs_centimeters", 0.01)])
def test_a_targets_unit_spelt_out(target, unit):
    frame = TABLE[FEATURES].assign(**{target: DEPTH / unit})
    assert read_rows(frame, target).depth == pytest.approx(DEPTH)


def test_a_spreadsheets_table_gives_the_same_rows(tmp_path):
    rows = read_rows(saved(TABLE, tmp_path, index=True, sep=";", decimal=",", encoding="utf-8-sig"))
    assert list(rows.features) == FEATURES
    assert pytest.approx(TABLE[FEATURES].to_numpy()) == rows.values.T


@pytest.mark.parametrize("last", [{}, {"comment": "added later"}])
def test_an_answered_table_trains_on_its_observed_depth(last):
    frame = TABLE.rename(columns={"snow_depth": "observed_snow_depth"})
    rows = read_rows(frame.assign(snow_depth=1.0, lower=0.5, upper=DEPTH, status="ok", **last))
    assert list(rows.features) == FEATURES
    assert rows.depth == pytest.approx(DEPTH)


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (TABLE.head(0), {}, "no rows"),
        (TABLE.head(5), {}, "at least 20 rows"),
        (pd.concat([TABLE.head(5)] * 20), {}, "there are 5"),
        (TABLE.assign(snow_depth=np.nan), {}, "missing: 240"),
        (TABLE.assign(snow_depth=1.0), {}, "Every depth is 1 m"),
        (TABLE[FEATURES], {}, "`target`"),
        (TABLE[["snow_depth"]], {}, "No column can be a feature"),
        (TABLE.assign(lower=0, upper=2, status="ok"), {}, "`target`"),
        (TABLE.assign(snow_depth=DEPTH * 100), {}, "centimetres"),
        (TABLE.assign(snow_depth=DEPTH * 15), {}, "centimetres"),
        (TABLE.assign(snow_depth=DEPTH * 10), {}, "centimetres"),
        (TABLE.assign(inc=40 + NOISE), {}, "degrees"),
        (TABLE.assign(amp=NOISE - 14), {}, "decibels"),
        (TABLE.assign(phase=NOISE), {}, "given twice"),
        (TABLE, {"features": ["depth"]}, "is the target"),
        (TABLE, {"features": ["slope"]}, "Missing slope"),
        ("absent.csv", {}, "no file absent.csv"),
    ],
)
def test_a_table_that_cannot_be_learnt_from(frame, options, message):
    with pytest.raises(SnowdepthError, match=message):
        read_rows(frame, **options)


@pytest.mark.parametrize(
    ("column", "counts"),
    [(np.arange(100.0), [10] * 10), (np.ones(9), [9]), (np.repeat([0.0, 1], [5, 95]), [5, 95])],
)
def test_histograms_have_no_empty_bins(column, counts):
    assert summarise("slope", column).histogram.counts == counts
