"""Change and season maps, against points and rasters."""

import numpy as np
import pandas as pd
import pytest
from rasterio.crs import CRS

import snowdepth
from snowdepth import SnowdepthError, evaluate_map
from snowdepth.scenes.grid import Grid
from snowdepth.scenes.writers.netcdf import netcdf_writer
from tests.scenes.rasters import NORTH, UTM, WEST, grid_at, read_bands, write_raster

PASSES = ["2026-01-05", "2026-01-17", "2026-01-29"]
CHANGES = np.array([[[0.02, -0.01]] * 2, [[0.05, -0.03]] * 2])
PLACES = {"x": WEST + np.array([5.0, 15]), "y": NORTH - 5.0}


@pytest.fixture
def season(tmp_path):
    grid, names = Grid(CRS.from_string(UTM), grid_at(), 2, 2), "swe_change lower upper status swe"
    times = np.array(PASSES, "M8[s]") + np.timedelta64(12, "h")
    variables = {name: name for name in names.split()}
    with netcdf_writer(tmp_path / "s.nc", grid, times, variables, {}) as write:
        for step, x in enumerate(CHANGES):
            write(step, np.array([x, x - 0.005, x + 0.005, 0 * x, x + 0.3]), grid.whole)
    return tmp_path / "s.nc"


def dated(column, *values, days=PASSES):
    days = days[-len(values) :]
    parts = [PLACES | {"date": day, column: x} for day, x in zip(days, values, strict=True)]
    return pd.concat(map(pd.DataFrame, parts))


def biases(result):
    return {day: round(scores.bias, 6) for day, scores in result.scores_by_date.items()}


@pytest.mark.parametrize(
    ("points", "quantity", "coverage"),
    [
        (dated("swe_change", [0.021, -0.009], [0.06, -0.02]), "swe_change", 0.5),
        (dated("swe_mm", [100, 200], [121, 191], [160, 180]), "swe_change", 0.5),
        (dated("swe", [0.321, 0.291], [0.36, 0.28]), "swe", None),
    ],
)
def test_points_are_scored_against_their_own_dates(season, points, quantity, coverage):
    result = evaluate_map(season, points)
    assert (result.quantity, result.interval_coverage) == (quantity, coverage)
    assert biases(result) == {PASSES[1]: -0.001, PASSES[2]: -0.01}
    assert biases(evaluate_map(season, points, date=PASSES[1])) == {PASSES[1]: -0.001}


def test_a_raster_is_scored_against_the_date_that_it_names_or_the_last(season, tmp_path):
    def bias(name, date=None, **tags):
        target = write_raster(tmp_path / name, CHANGES[0], tags=tags)
        return round(evaluate_map(season, target=target, date=date).scores.bias, 6)

    assert bias("swe_change.tif") == 0.005
    assert bias("swe_change_20260117.tif") == bias("swe_change.tif", PASSES[1]) == 0
    assert bias("dswe.tif", scene_dates="/".join(PASSES[:2])) == 0
    assert bias("swe_2026-01-17.tif") == 0.3
    with pytest.raises(SnowdepthError, match="is of 2026-03-01"):
        bias("swe_change_2026-03-01.tif")
    with pytest.raises(SnowdepthError, match="same span"):
        bias("dswe.tif", scene_dates="/".join(PASSES[1:]))


def test_a_target_of_several_dates_says_which_is_scored(season):
    assert "only the last, 2026-01-29" in evaluate_map(season, target=season).notes[0]
    first = evaluate_map(season, target=f"{season}:swe_change:1")
    assert (first.scores.rmse, first.notes) == (0, [f"{season} is scored against 2026-01-17."])


def test_depth_and_other_dates_are_never_scored(season):
    with pytest.raises(SnowdepthError, match="not of snow depth"):
        evaluate_map(season, dated("snow_depth", [1, 1]))
    with pytest.raises(SnowdepthError, match="within a day"):
        evaluate_map(season, dated("swe_change", [0, 0], days=["2026-01-23"]))


def test_a_simulated_pair_against_its_truth_and_its_own_stations(tmp_path):
    files = snowdepth.simulate_season(tmp_path, pairs=1, size=(30, 30))
    change = tmp_path / "change.tif"
    snowdepth.retrieve_change(files["pair-2026-01-05"], change, stations=files["stations"])
    errors = read_bands(change)[0] - read_bands(files["true_swe_change"])[0]
    result = evaluate_map(change, target=files["true_swe_change"])
    assert result.scores.rmse == pytest.approx(np.sqrt(np.nanmean(errors**2)), rel=1e-4)
    stations = evaluate_map(change, files["stations"])
    assert stations.scores.rows == 6 and abs(stations.scores.bias) < 0.003
    assert any("flatter" in note for note in stations.notes)
