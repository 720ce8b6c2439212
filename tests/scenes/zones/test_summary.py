import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner
from PIL import Image
from rasterio.crs import CRS

from snowdepth import SnowdepthError
from snowdepth.cli.summarize import summarize
from snowdepth.scenes.zones.summary import summarize_map
from tests.scenes.rasters import NORTH, UTM, WEST, grid_at, write_map, write_raster
from tests.scenes.zones.basins import TRUE, box, frame

HECTARE = frame(box(0, 0, 100, 100))
COLUMNS = "zone,area_m2,covered_share,mean,covered_volume_m3,volume_m3,lower_m3,upper_m3"


def test_the_lakes_basin(real_data):
    depth, mask, dem = (real_data(f"lakes/{x}.tif") for x in ("depth", "basin_mask", "dem"))
    (row,) = summarize_map(depth, mask, dem=dem).itertuples()
    found = (row.area_m2, row.covered_share, row.mean, row.covered_volume_m3)
    assert found == pytest.approx((11_087 * 2500, 10_464 / 11_087, 0.39635, 10_368_557), rel=1e-3)
    assert row.covered_volume_m3 <= row.lower_m3 < row.volume_m3 < row.upper_m3
    bands = summarize_map(depth, mask, dem=dem, bands=100)
    assert bands.elevation_from_m.tolist() == list(range(2600, 3600, 100))
    assert bands.volume_m3.sum() == pytest.approx(row.volume_m3)


@pytest.mark.parametrize("file", ["SBB_basin.geojson", "SBB_basin_UTM.geojson"])
def test_senator_beck_basin(real_data, tmp_path, file):
    place = grid_at(50, 258_000, 4_202_000)
    path = write_raster(tmp_path / "map.tif", np.ones((120, 120)), place, "EPSG:32613")
    (row,) = summarize_map(path, real_data(f"basin/{file}")).itertuples()
    assert (row.area_m2, row.volume_m3) == pytest.approx((2.962e6, 2.962e6), rel=1e-3)


def test_density_makes_water_of_snow_but_not_of_water(tmp_path):
    snow = write_map(tmp_path / "depth.tif", np.full((10, 10), 2))
    row = summarize_map(snow, HECTARE, density=350).iloc[0]
    assert (row.volume_m3, row.water_m3) == pytest.approx((20_000 * TRUE, 7000 * TRUE), rel=1e-4)
    assert row.water_acre_feet == pytest.approx(row.water_m3 / (43_560 * 0.3048**3))
    assert row.water_upper_m3 == pytest.approx(0.35 * row.upper_m3)
    change = write_map(tmp_path / "change.tif", np.full((10, 10), 0.1), name="swe_change")
    table = summarize_map(change, HECTARE, density=350)
    assert table.water_m3[0] == table.volume_m3[0]
    assert "already water" in table.attrs["notes"][0]


def test_an_undeclared_minus_one_is_a_gap_but_not_in_a_change(tmp_path):
    path = write_raster(tmp_path / "plain.tif", [[-1] * 10] + [[2] * 10] * 9)
    row = summarize_map(path, HECTARE).iloc[0]
    assert (row.covered_share, row["mean"]) == pytest.approx((0.9, 2))
    assert summarize_map(f"depth_change={path}", HECTARE)["mean"][0] == pytest.approx(1.7)


def test_a_plain_raster_is_read_in_its_unit(tmp_path):
    path = write_raster(tmp_path / "plain.tif", np.full((10, 10), 150))
    assert summarize_map(f"snow_depth_cm={path}", HECTARE)["mean"][0] == pytest.approx(1.5)
    assert summarize_map(f"swe_mm={path}", HECTARE).water_m3[0] == pytest.approx(1500 * TRUE, 1e-4)
    with pytest.raises(SnowdepthError, match="centimetres"):
        summarize_map(path, HECTARE)
    with pytest.raises(SnowdepthError, match="swe_mm=FILE"):
        summarize_map(f"swe={path}", HECTARE)


@pytest.mark.parametrize(
    ("file", "band", "mean", "is_water"),
    [
        ("ASO_2021Mar18_swe_50m", "", 2, True),
        ("swe_2021_03_01_in", "Band1", 0.0508, True),
        ("a", "start_swe", 2, True),
        ("depth_ft", "snow_depth", 0.6096, False),
        ("depth_50_cm", "", 2, False),
        ("lidar_in", "", 2, False),
        ("depth_for_swe", "", 2, False),
        ("swe_study", "snow_depth", 2, False),
    ],
)
def test_a_plain_raster_is_what_its_name_says(tmp_path, file, band, mean, is_water):
    path = write_raster(tmp_path / f"{file}.tif", np.full((10, 10), 2), descriptions=[band])
    table = summarize_map(path, HECTARE, density=500)
    water = table.water_m3[0] / table.area_m2[0]
    assert (table["mean"][0], water) == pytest.approx((mean, mean if is_water else mean / 2))
    assert ("by its name" in table.attrs["notes"][0]) == (file != "a" and (is_water or mean != 2))
    assert summarize_map(f"snow_depth={path}", HECTARE)["mean"][0] == pytest.approx(2)


def test_a_dem_in_feet(tmp_path):
    path = write_map(tmp_path / "map.tif", np.ones((10, 10)))
    plain, named = (write_raster(tmp_path / x, [[1e4] * 10] * 10) for x in ("a.tif", "a_ft.tif"))
    with pytest.raises(SnowdepthError, match=r"elevation_ft=\S+a.tif"):
        summarize_map(path, HECTARE, dem=plain)
    for dem in (f"elevation_ft={plain}", named):
        assert summarize_map(path, HECTARE, dem=dem, bands=100).elevation_from_m[0] == 3000


def test_a_change_in_depth_has_the_interval_of_its_water(tmp_path):
    bands = np.multiply.outer([0.02, 0.01, 0.03, 0, 0.08], np.ones((10, 10)))
    names = ("swe_change", "lower", "upper", "status", "depth_change")
    path = write_raster(tmp_path / "c.tif", bands, descriptions=names, tags={"density_kg_m3": 250})
    for band, expected in [("", 0.03), (":depth_change", 0.12), (":5", 0.12)]:
        row = summarize_map(f"{path}{band}", HECTARE).iloc[0]
        assert row.upper_m3 / row.area_m2 == pytest.approx(expected)
    with pytest.raises(SnowdepthError, match="no band '9'"):
        summarize_map(f"{path}:9", HECTARE)


def test_a_season_has_a_row_for_each_date(tmp_path):
    change = np.multiply.outer([0.01, -0.02, 0.05], np.ones((10, 10)))
    change[2, :, :9] = np.nan
    planes = {
        "swe_change": change,
        "lower": change - 0.01,
        "upper": change + 0.01,
        "swe": change + 1,
    }
    dates, centres = pd.date_range("2021-01-05", periods=3, freq="12D"), np.arange(5.0, 100, 10)
    xr.Dataset(
        {x: (("time", "y", "x"), plane, {"grid_mapping": "crs"}) for x, plane in planes.items()}
        | {"crs": ((), 0, {"spatial_ref": CRS.from_string(UTM).wkt})},
        {
            "time": dates,
            "y": ("y", NORTH - centres, {"standard_name": "projection_y_coordinate"}),
            "x": ("x", WEST + centres, {"standard_name": "projection_x_coordinate"}),
        },
    ).to_netcdf(path := tmp_path / "season.nc", engine="h5netcdf")
    dem = write_raster(tmp_path / "dem.tif", np.full((10, 10), 3000))
    table = summarize_map(path, HECTARE, dem=dem, picture=tmp_path / "season.png")
    assert table.date.tolist() == dates.tolist()
    assert (table.upper_m3 / table.area_m2).tolist() == pytest.approx(
        [0.02, -0.01, np.nan], nan_ok=True
    )
    assert summarize_map(f"{path}:swe", HECTARE)["mean"].tolist() == pytest.approx(
        [1.01, 0.98, 1.05]
    )
    assert summarize_map(f"NETCDF:{path}:swe", HECTARE)["mean"][0] == pytest.approx(1.01)
    second = summarize_map(f"{path}:swe_change:2", HECTARE)
    pd.testing.assert_frame_equal(second, table[1:2].reset_index(drop=True))
    with Image.open(tmp_path / "season.png") as picture:
        assert len(picture.getcolors(10**6)) > 50


def test_memory_does_not_grow_with_the_map(tmp_path, monkeypatch):
    monkeypatch.setattr("snowdepth.threads.allowed_cores", lambda: 1)

    def peak(side):
        pixels = np.ones((side, side), np.uint8)
        path = write_raster(tmp_path / f"{side}.tif", pixels, dtype="uint8", compress="lzw")
        tracemalloc.start()
        try:
            summarize_map(path, frame(box(0, 0, 10 * side, 10 * side)))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)
    assert peak(3072) < 1.5 * peak(1024)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bands": 100}, "need `dem`"),
        ({"bands": 0, "dem": "dem.tif"}, "1 to 10,000"),
        ({"density": 0.35}, "kg/m3"),
        ({"density": float("nan")}, "kg/m3"),
        ({"picture": "totals.pdf"}, "must end in .png"),
    ],
)
def test_options_that_make_no_sense(tmp_path, options, cause):
    with pytest.raises(SnowdepthError, match=cause):
        summarize_map(write_map(tmp_path / "map.tif", np.ones((10, 10))), HECTARE, **options)


def test_the_command_prints_csv_whose_names_stay_text(tmp_path):
    path, zones = write_map(tmp_path / "map.tif", np.ones((10, 10))), tmp_path / "zones.gpkg"
    names = ["=1+1", 'Upper, "east" $\\x$', "007"]
    frame(*[box(0, 0, 100, 100)] * 2, box(0, 0, 900, 100), name=names).to_file(zones)

    def run(*more):
        return CliRunner().invoke(summarize, list(map(str, (path, "--zones", zones, *more))))

    result = run("--picture", tmp_path / "totals.png")
    assert result.stdout.startswith(COLUMNS + "\n")
    assert result.stdout.endswith(",,,\n")
    assert pd.read_csv(io.StringIO(result.stdout), dtype=str).zone.tolist() == ["'=1+1", *names[1:]]
    assert "In 1 of 3 rows" in result.stderr
    assert run("-o", "-").stdout == result.stdout
    assert run("-o", tmp_path / "totals.csv").stdout == ""
    assert (tmp_path / "totals.csv").read_text() == result.stdout
    assert "exists" in str(run("--picture", tmp_path / "totals.png").exception)
