import json
import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from rasterio.warp import transform

from snowdepth import SnowdepthError, evaluate_map
from snowdepth_training.data.rows import read_rows
from tests.fakes import RADAR
from tests.scenes.rasters import NORTH, UTM, WEST, run, write_raster

X, Y = WEST + np.array([5.0, 15]), NORTH - np.array([5.0, 5])
LON, LAT = np.array(transform(UTM, "EPSG:4326", X, Y))
SAVE = {
    "p.gpkg": lambda frame, path: frame.to_file(path),
    "p.shp": lambda frame, path: frame.to_file(path),
    "p.shp.zip": lambda frame, path: frame.to_file(path, driver="ESRI Shapefile"),
    "p.geojson": lambda frame, path: frame.to_file(path),
    "p.parquet": lambda frame, path: frame.to_parquet(path),
    "native.parquet": lambda frame, path: frame.to_parquet(path, geometry_encoding="geoarrow"),
    "p.feather": lambda frame, path: frame.to_feather(path),
    "wkt.csv": lambda frame, path: frame.to_crs(4326).to_csv(path),
}


@pytest.fixture
def depth_map(tmp_path):
    return write_raster(tmp_path / "map.tif", [[1, 2]])


def shapes(x=X, y=Y, **columns):
    return gpd.GeoDataFrame(columns, geometry=gpd.points_from_xy(x, y), crs=UTM).to_crs(2232)


def bias(depth_map, points, **options):
    scores = evaluate_map(depth_map, points, **options).scores
    assert scores.rows == 2
    return round(scores.bias, 6)


@pytest.mark.parametrize("name", SAVE)
def test_gis_files_bring_their_own_crs(tmp_path, depth_map, name):
    SAVE[name](shapes(HS_cm=[110, 210]), tmp_path / name)
    assert bias(depth_map, tmp_path / name) == -0.1


def test_a_geodataframe_is_placed_by_its_shapes(depth_map):
    points = shapes(depth=[1.1, 2.1]).assign(x=0, y=0)
    assert bias(depth_map, points) == -0.1
    with pytest.raises(SnowdepthError, match="its own CRS"):
        bias(depth_map, points, points_crs="EPSG:32613")
    with pytest.raises(SnowdepthError, match="None of its shapes is a valid point"):
        bias(depth_map, points[["depth", "geometry"]].assign(geometry=points.buffer(1)))


def test_metloom_keeps_dates_in_the_index_and_units_in_a_column(depth_map):
    when = pd.to_datetime(["2021-02-01 20:00", "2021-04-01 20:00"]).tz_localize("US/Mountain")
    points = shapes(SNOWDEPTH=[110, 210], SNOWDEPTH_units="cm", datetime=when).set_index("datetime")
    assert bias(depth_map, points) == -0.1
    assert list(evaluate_map(depth_map, points).scores_by_date) == ["2021-02-01", "2021-04-01"]


def test_a_gis_file_gets_answers_beside_its_points(tmp_path, fake_folder):
    shapes(**{name: [value] * 2 for name, value in RADAR.items()}).to_file(tmp_path / "p.gpkg")
    answer = run("predict", tmp_path / "p.gpkg", "--models-dir", fake_folder).stdout
    assert answer.count("POINT (") == answer.count(",ok") == 2


def test_training_rows_are_placed_in_metres_whatever_the_crs():
    steps = np.arange(30.0)
    rows = read_rows(
        shapes(WEST + 100 * steps, NORTH + 0 * steps, depth=steps / 9, inc=steps % 3 + steps / 99)
    )
    assert np.ptp(rows.metres()[0]) == pytest.approx(2900, rel=0.01)


def test_broken_gis_files_name_the_cause(tmp_path, depth_map):
    for layer in "february", "april":
        shapes(depth=[1, 2]).to_file(tmp_path / "two.gpkg", layer=layer)
    with pytest.raises(SnowdepthError, match="'february', 'april'"):
        bias(depth_map, tmp_path / "two.gpkg")
    shapes(depth=[1, 2]).to_file(tmp_path / "p.shp")
    with pytest.raises(SnowdepthError, match=r"alone\.shx"):
        bias(depth_map, shutil.copy(tmp_path / "p.shp", tmp_path / "alone.shp"))
    (tmp_path / "p.dbf").write_bytes((tmp_path / "p.dbf").read_bytes()[:-5])
    with pytest.raises(SnowdepthError, match=r"p\.shp: Cannot read.*DBF"):
        bias(depth_map, tmp_path / "p.shp")


@pytest.mark.parametrize("columns", [{"who": "Zoë"}, {"höhe": 1}])
def test_a_shapefile_from_windows_needs_its_encoding(tmp_path, depth_map, columns):
    shapes(depth=[1.1, 2.1], **columns).to_file(tmp_path / "p.shp", encoding="cp1252")
    assert bias(depth_map, tmp_path / "p.shp") == -0.1
    (tmp_path / "p.cpg").unlink()
    with pytest.raises(SnowdepthError, match=r"not UTF-8.*\.cpg"):
        bias(depth_map, tmp_path / "p.shp")


def test_a_shapefile_zipped_with_its_folder(tmp_path, depth_map):
    (tmp_path / "pits").mkdir()
    shapes(depth=[1.1, 2.1]).to_file(tmp_path / "pits/p.shp")
    zipped = shutil.make_archive(tmp_path / "pits", "zip", tmp_path, "pits")
    assert bias(depth_map, zipped) == -0.1


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"WKT": [f"SRID={UTM[5:]};POINT({x} {y})" for x, y in zip(X, Y, strict=True)]}, {}),
        (
            {"geom": [f"POINT Z ({x} {y} 3)" for x, y in zip(X, Y, strict=True)]},
            {"points_crs": UTM},
        ),
        ({"E": X, "N": Y}, {"coordinate_columns": ["E", "N"]}),
        ({"a": LON, "b": LAT, "lon": 0, "lat": 0}, {"coordinate_columns": ["a", "b"]}),
        *(
            (
                {
                    f"Latitude_{degrees}": LAT // 1,
                    f"Latitude_{minutes}": LAT % 1 * 60,
                    f"Longitude_{degrees}": np.ceil(LON),
                    f"Longitude_{minutes}": -LON % 1 * 60 * sign,
                },
                {},
            )
            for degrees, minutes, sign in [("a", "b", -1), ("deg", "min", 1)]
        ),
    ],
)
def test_coordinates_in_other_forms(depth_map, columns, options):
    assert bias(depth_map, pd.DataFrame({"depth": [1.1, 2.1], **columns}), **options) == -0.1


def test_a_flag_names_the_depth_and_its_unit(depth_map):
    points = pd.DataFrame({"x": X, "y": Y, "Probe": [110, 210], "depth_m": [1, 2], "SWE": 0.3})
    assert bias(depth_map, points, depth_column="probe (cm)") == -0.1
    for column, cause in [
        ("depth_ft", "'m' by its name but 'ft' by"),
        ("swe", "not a depth"),
        ("stake", "no column 'stake'"),
    ]:
        with pytest.raises(SnowdepthError, match=cause):
            bias(depth_map, points, depth_column=column)


def test_points_just_outside_are_not_blamed_on_a_crs(depth_map):
    with pytest.raises(SnowdepthError, match="nearest is 35 m beyond") as caught:
        bias(depth_map, shapes(X + 50, depth=[1, 2]))
    assert "CRS" not in str(caught.value)


def test_dates_are_scored_apart_and_never_sampled_together(tmp_path, depth_map):
    points, table = tmp_path / "p.csv", tmp_path / "t.csv"
    dates = ["2/1/2021 10:00", "4/15/2021 9:30"]
    pd.DataFrame({"x": X, "y": Y, "depth": [1.1, 2.5], "Date": dates}).to_csv(points)
    scores = json.loads(run("evaluate", depth_map, "--points", points, "--json").stdout)
    biases = {day: round(each["bias"], 6) for day, each in scores["scores_by_date"].items()}
    assert biases == {"2021-02-01": -0.1, "2021-04-15": -0.5}
    assert "2021-04-15" in run("evaluate", depth_map, "--points", points).stdout
    sample = ("sample", "-l", f"dem={depth_map}", "--points", points, "-o", table)
    assert "--date 2021-02-01" in run(*sample).stderr
    assert "1 of 2021-04-15" in run(*sample, "--date", "2021-03").stderr
    run(*sample, "--date", "2021-04")
    assert pd.read_csv(table).snow_depth.tolist() == [2.5]
