import json
import shutil
from functools import partial

import numpy as np
import pytest
import rasterio
import rioxarray
import xarray as xr

from snowdepth import SnowdepthError, retrieve_change, retrieve_season
from tests.retrieval.winters import alter, season_errors, summarise, winter
from tests.scenes.rasters import read_bands, run, write_raster


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return winter(tmp_path_factory.mktemp("winter"), size=40, pairs=3)


@pytest.mark.filterwarnings("ignore:Use `@` matmul:PendingDeprecationWarning")  # in rioxarray
def test_pairs_in_any_order_sum_to_a_file_that_others_open(made, tmp_path):
    out, settings = tmp_path / "season.nc", ["--start", made.start, "--density", 250, "--json"]
    result = run("season", *made.pairs[::-1], "--stations", made.stations, "-o", out, *settings)
    summary = json.loads(result.stdout)
    assert summary["skill"]["stations"] == 6 and "SIMULATED" in result.stderr
    maps = [
        retrieve_change(x, tmp_path / f"{x.name}.tif", stations=made.stations) for x in made.pairs
    ]
    expected = np.cumsum([read_bands(each.map)[0] for each in maps], axis=0)
    with xr.open_dataset(out, decode_coords="all") as season, rasterio.open(made.start) as start:
        assert season.swe_change.dims == ("time", "y", "x")
        assert season.time.dt.strftime("%m-%d").values.tolist() == ["01-17", "01-29", "02-10"]
        np.testing.assert_allclose(season.swe_change, expected, atol=3e-6)
        np.testing.assert_allclose(season.swe, expected + start.read(1), atol=3e-6)
        np.testing.assert_allclose(season.depth_change, 4 * expected, atol=1e-5)
        assert ((season.upper - season.lower).mean(["y", "x"]).diff("time") > 0).all()
        assert season.attrs["verdict"] == summary["skill"]["verdict"]
        assert (season.rio.crs, season.rio.transform()) == (start.crs, start.transform)
        with rasterio.open(f"netcdf:{out}:swe_change") as by_gdal:
            assert (by_gdal.crs, by_gdal.transform) == (start.crs, start.transform)
            np.testing.assert_array_equal(by_gdal.read(), season.swe_change)
        with rioxarray.open_rasterio(f"netcdf:{out}:status") as by_rioxarray:
            assert by_rioxarray.rio.crs == start.crs
    assert out.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


def test_a_gap_or_an_overlap_names_the_dates(made, tmp_path):
    out, (first, second, third) = tmp_path / "season.nc", made.pairs
    with pytest.raises(SnowdepthError, match="gap from 2026-01-17 to 2026-01-29"):
        retrieve_season([third, first], out, stations=made.stations)
    with pytest.raises(SnowdepthError, match="overlap from 2026-01-17 to 2026-01-29"):
        retrieve_season([first, second, second], out, stations=made.stations)
    with pytest.raises(SnowdepthError, match="as a list"):
        retrieve_season(str(first), out, stations=made.stations)
    assert not list(tmp_path.iterdir())


def test_a_pixel_that_is_lost_stays_lost_and_is_put_down_to_its_pair(made, tmp_path):
    pairs = [shutil.copytree(each, tmp_path / each.name) for each in made.pairs]
    for pair, rows in ((pairs[1], 2), (pairs[2], 3)):
        alter(
            pair / "coherence.tif",
            lambda x, rows=rows: np.where(np.c_[:40] < rows, 0.1, 0.8 + 0 * x),
        )
    summary = retrieve_season(pairs, tmp_path / "season.nc", stations=made.stations, window_size=16)
    assert [each.lost.get("low coherence", 0) for each in summary.pairs[1:]] == [80, 40]
    with xr.open_dataset(summary.map) as season:
        assert season.status[:, :4, 7].values.tolist() == [[0, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0]]
        assert (season.swe_change.isnull() == (season.status > 0)).all()


def test_python_takes_stations_from_a_glob_and_explains_a_bare_reference(made, tmp_path):
    found = made.stations.parent.glob("*.csv")
    assert retrieve_season(made.pairs[:1], tmp_path / "a.nc", stations=found).skill.stations == 6
    with pytest.raises(SnowdepthError, match="as a list of places"):
        retrieve_season(made.pairs[:1], tmp_path / "b.nc", references=(-105.0, 39.1))


def test_a_start_that_is_depth_is_refused(made, tmp_path):
    alter(depth := shutil.copy(made.start, tmp_path / "start.tif"), lambda swe: 4 * swe)
    with pytest.raises(SnowdepthError, match="If it is depth"):
        retrieve_season(made.pairs, tmp_path / "season.nc", stations=made.stations, start=depth)


def test_a_start_in_millimetres(made, tmp_path):
    with rasterio.open(made.start) as start:
        metres = start.read(1)
        path = write_raster(tmp_path / "start.tif", 1000 * metres, start.transform, start.crs)
    season = partial(retrieve_season, made.pairs[:1], tmp_path / "a.nc", stations=made.stations)
    with pytest.raises(SnowdepthError, match=r"swe_mm=\S+start.tif"):
        season(start=path)
    with xr.open_dataset(season(start=f"swe_mm={path}").map) as summed:
        np.testing.assert_allclose(summed.swe, summed.swe_change + metres, atol=3e-6)


@pytest.mark.parametrize("case", [{"components": 2}, {"slip": True}], ids=str)
def test_simulated_seasons_are_right_and_honest(tmp_path, case):
    """benchmarks/seasons.py has more seeds, and so can hold the coverage to a narrower band."""
    runs = [season_errors(tmp_path / str(n), n, size=40, **case) for n in range(500, 508)]
    figures = summarise(runs)
    assert figures["rmse"] <= 0.015 and figures["answered"] > 0.95
    assert 0.83 <= figures["coverage"] <= 0.97
