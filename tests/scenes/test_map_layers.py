"""A map in xarray is totalled and scored as its file is."""

import numpy as np
import pytest
import rasterio
import xarray as xr
from pandas.testing import assert_frame_equal, assert_series_equal

import snowdepth
from snowdepth import SnowdepthError, evaluate_map, open_scene, sample_scene, summarize_map
from tests.retrieval.winters import winter
from tests.scenes.rasters import opened, radar_layers, write_map, write_raster
from tests.scenes.zones.basins import box, frame

# rioxarray's own.
pytestmark = pytest.mark.filterwarnings("ignore:Use `@` matmul:PendingDeprecationWarning")
BASIN = frame(box(5, 5, 95, 95))


def ramp(path, low, high):
    return write_raster(path, np.linspace(low, high, 100).reshape(10, 10))


@pytest.mark.parametrize(
    "change",
    [
        lambda depth: depth,
        lambda depth: depth.chunk(x=4),
        lambda depth: depth.transpose("x", "y"),
        lambda depth: depth.assign(coherence=depth.lower, depth=depth.upper),
    ],
)
def test_a_depth_map_keeps_its_interval_and_its_notes(fake, tmp_path, change):
    scene, dem = open_scene(layers=radar_layers(tmp_path)), ramp(tmp_path / "dem.tif", 3000, 3300)
    path = snowdepth.map_scene(scene, fake, tmp_path / "depth.tif").map
    depth = change(snowdepth.map_scene(scene, fake))
    expected = summarize_map(path, BASIN, dem=dem, bands=100)
    in_feet = (opened(dem) / 0.3048).rename("usgs_3dep_ft")
    found = summarize_map(depth, BASIN, dem=in_feet, bands=100)
    assert (expected.upper_m3 > expected.volume_m3).any()
    assert_frame_equal(found, expected, rtol=1e-5)
    assert found.attrs == expected.attrs
    lidar = ramp(tmp_path / "lidar.tif", 0.5, 1.5)
    assert evaluate_map(depth, target=opened(lidar)) == evaluate_map(path, target=lidar)


def test_a_lone_array_is_known_by_its_name_and_unit(tmp_path):
    array = opened(write_raster(tmp_path / "a.tif", np.full((10, 10), 1.5)))
    named = (100 * array).rename("depth_cm"), (array / 0.3048).rename("aso_lidar_ft")
    for same in array, *named, (100 * array).assign_attrs(units="cm"):
        totals = summarize_map(same, BASIN)
        assert totals["mean"][0] == pytest.approx(1.5) and "water_m3" not in totals
    for water in array.rename("ASO_SWE"), (1000 * array).rename("ASO_swe_mm"):
        assert summarize_map(water, BASIN).water_m3[0] == pytest.approx(totals.volume_m3[0])
    with pytest.raises(SnowdepthError, match=r"name it snow_depth_cm[^=]*$"):
        summarize_map(100 * array, BASIN)
    with pytest.raises(SnowdepthError, match="This has 'a', 'b' on them"):
        summarize_map(xr.Dataset({"a": array, "b": array}), BASIN)
    with pytest.raises(SnowdepthError, match="'depth', 'hs', which all mean snow_depth"):
        summarize_map(xr.Dataset({"depth": array, "hs": array}), BASIN)
    with pytest.raises(SnowdepthError, match="not a ndarray"):
        summarize_map(array.values, BASIN)


def test_an_array_from_a_file_is_never_taken_for_what_the_file_is_not(tmp_path):
    change = write_map(tmp_path / "a.tif", np.full((10, 10), 0.1), name="swe_change")
    totals = summarize_map(opened(change).sel(band=1), BASIN, density=300)
    assert totals.water_m3[0] == totals.volume_m3[0]
    feet = opened(write_raster(tmp_path / "depth_ft.tif", np.full((10, 10), 5)))
    with pytest.raises(SnowdepthError, match=r"\.rename\('snow_depth_ft'\)"):
        summarize_map(feet, BASIN)
    for same in feet.rename("snow_depth_ft"), feet * 0.3048:
        assert summarize_map(same, BASIN)["mean"][0] == pytest.approx(1.524)


@pytest.mark.parametrize(
    "time", [np.timedelta64(1, "D"), np.datetime64("NaT", "s"), ("y", np.zeros(10, "M8[s]")), 3]
)
def test_a_time_that_is_not_the_maps_date_is_passed_over(tmp_path, time):
    array = opened(ramp(tmp_path / "a.tif", 0, 2))
    found = summarize_map(array.assign_coords(time=time), BASIN)
    assert_frame_equal(found, summarize_map(array, BASIN))


@pytest.mark.filterwarnings("ignore:Offsets differ", "ignore:Scales differ")
@pytest.mark.parametrize("options", [{}, {"mask_and_scale": True}])
def test_one_band_of_a_stack_has_its_own_unit_and_scale(tmp_path, options):
    path = write_raster(tmp_path / "a.tif", np.full((3, 10, 10), 10))
    with rasterio.open(path, "r+") as stack:
        stack.units, stack.scales, stack.offsets = ("m", "cm", ""), (0.1, 5, 0.2), (0, 100, 0)
    means = [summarize_map(band, BASIN)["mean"][0] for band in opened(path, **options)]
    assert means == pytest.approx([1, 1.5, 2])


def test_lidar_is_sampled_from_an_array_unless_it_is_water(tmp_path):
    scene, lidar = open_scene(layers=radar_layers(tmp_path)), ramp(tmp_path / "lidar.tif", 0, 2)
    sample_scene(scene, tmp_path / "a.csv", target=lidar)
    sample_scene(scene, tmp_path / "b.csv", target=opened(lidar))
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
    with pytest.raises(SnowdepthError, match="the array 'swe_mm' holds water"):
        sample_scene(scene, tmp_path / "c.csv", target=opened(lidar).rename("swe_mm"))


def test_a_season_keeps_its_dates_whole_or_sliced(tmp_path):
    made = winter(tmp_path, size=30, pairs=2)
    start, path = opened(made.start), tmp_path / "season.nc"
    snowdepth.retrieve_season(made.pairs, path, stations=made.stations, start=start)
    everywhere = write_raster(
        tmp_path / "mask.tif", np.ones((30, 30)), start.rio.transform(), start.rio.crs
    )
    season, expected = xr.load_dataset(path), summarize_map(path, everywhere)
    assert_frame_equal(summarize_map(season, everywhere), expected)
    assert_frame_equal(summarize_map(season.isel(time=0), everywhere), expected[:1])
    total = summarize_map(f"{path}:swe", everywhere)
    assert_series_equal(summarize_map(season.swe, everywhere).water_m3, total.water_m3)
    assert evaluate_map(season, made.stations) == evaluate_map(path, made.stations)
    assert evaluate_map(season, target=season.swe.isel(time=0)).scores.rmse == 0
