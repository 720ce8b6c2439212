import json

import numpy as np
import pandas as pd
import pytest
from rasterio.warp import transform

from snowdepth import SnowdepthError, evaluate_map
from tests.scenes.rasters import (
    MOSAIC,
    NORTH,
    PROBES,
    UTM,
    WEST,
    grid_at,
    run,
    write_map,
    write_raster,
)

X, Y = WEST + np.array([5.0, 15, 25]), NORTH - np.array([5.0, 5, 5])
DEPTHS = [1.1, 2.5, 1]


@pytest.fixture
def depth_map(tmp_path):
    return write_map(tmp_path / "map.tif", [[1, 2, np.nan]])


def test_the_probes_against_the_lidar_mosaic(real_data):
    mosaic, probes = real_data(MOSAIC), real_data(PROBES)
    evaluation = json.loads(run("evaluate", mosaic, "--points", probes, "--json").stdout)
    scores = evaluation["scores"]
    assert (scores["rows"], round(scores["rmse"], 4), round(scores["bias"], 4)) == (
        37_811,
        0.1626,
        -0.0729,
    )
    assert evaluation["left_out"] == {"nodata in the map": 110}


@pytest.mark.parametrize(
    ("names", "crs", "stated", "extra"),
    [
        (("lon", "lat"), "EPSG:4326", None, {}),
        (("lon", "lat"), "EPSG:4326", None, {"x": 0, "y": 0}),
        (("x", "y"), "EPSG:4326", "EPSG:4326", {}),
        (("x", "y"), "EPSG:32613", "EPSG:32613", {"lon": 0, "lat": 0}),
        (("x", "y"), "EPSG:32613", None, {"scene_crs": "EPSG:32613"}),
        (("easting", "northing"), UTM, None, {}),
        (("UTM_E", "UTM_N"), UTM, None, {"lon": np.nan, "lat": np.nan}),
        (("Long", "Lat (WGS84)"), "EPSG:4326", None, {}),
    ],
)
def test_ways_to_give_coordinates(depth_map, names, crs, stated, extra):
    points = pd.DataFrame(
        {**dict(zip(names, transform(UTM, crs, X, Y), strict=True)), "depth": DEPTHS, **extra}
    )
    evaluation = evaluate_map(depth_map, points, points_crs=stated)
    assert (evaluation.scores.bias, evaluation.interval_coverage) == (pytest.approx(-0.3), 0.5)
    assert any("taken to be in the CRS" in note for note in evaluation.notes) == (crs == UTM)


def test_points_that_cannot_be_placed(tmp_path, depth_map):
    in_degrees = write_raster(tmp_path / "deg.tif", [[1]], grid_at(1, -109, 40), "EPSG:4326")
    for raster, columns, crs, cause in [
        (in_degrees, {"x": X, "y": Y, "depth": DEPTHS}, None, "but not their CRS"),
        (depth_map, {"x": X, "y": Y, "depth": DEPTHS}, "EPSG:32613", r"do not overlap \S+map\.tif"),
        (depth_map, {"x": X, "y": Y, "depth": DEPTHS}, "utm", "not a CRS"),
        (depth_map, {"x": X[2:], "y": Y[2:], "depth": 1}, None, "no depth at any"),
        (depth_map, {"lon": [39, 39], "lat": -108, "depth": 1}, None, "swapped"),
        (depth_map, {"x": X, "y": Y, "depth": [110, 250, 100]}, None, "centimetres"),
        (depth_map, {"x": X, "y": Y}, None, "Missing snow_depth"),
        (depth_map, {"depth": DEPTHS}, None, "longitude and latitude"),
    ]:
        with pytest.raises(SnowdepthError, match=cause):
            evaluate_map(raster, pd.DataFrame(columns), points_crs=crs)


def test_one_point_beyond_the_projection_fails_no_others(depth_map):
    longitude, latitude = transform(UTM, "EPSG:4326", X, Y)
    points = pd.DataFrame({"lon": [*longitude, -21, 0], "lat": [*latitude, 0, 95], "depth": 1})
    assert evaluate_map(depth_map, points).left_out == {
        "outside the raster": 2,
        "nodata in the map": 1,
    }


def test_a_table_goes_to_the_model_and_a_map_needs_points(tmp_path, depth_map, fake_folder):
    (tmp_path / "t.csv").write_text("amp,cor,phase,inc,depth\n0.2,0.85,-8.8,0.8,1.125\n")
    assert "0.125" in run("evaluate", tmp_path / "t.csv", "--models-dir", fake_folder).stdout
    assert "--points" in run("evaluate", depth_map).stderr
    assert "does not exist" in run("evaluate", tmp_path / "absent.csv").stderr


def test_a_models_own_answers_are_never_taken_for_field_depths(depth_map):
    answers = {"snow_depth": 9, "lower": 8, "upper": 10, "status": "ok"}
    points = pd.DataFrame({"x": X, "y": Y, "observed_snow_depth": DEPTHS, **answers})
    assert evaluate_map(depth_map, points).scores.bias == pytest.approx(-0.3)


def test_shallow_snow_in_centimetres_is_not_taken_for_metres(tmp_path):
    depth = np.array([8, 12, 15, 18, 22, 25, 35])
    points = pd.DataFrame({"x": WEST + 5 + 10 * np.arange(7), "y": NORTH - 5})
    in_m = write_raster(tmp_path / "m.tif", [depth / 100])
    in_cm = write_raster(tmp_path / "cm.tif", [depth])
    for raster, probed in (in_m, depth), (in_cm, depth / 100):
        with pytest.raises(SnowdepthError, match="centimetres"):
            evaluate_map(raster, points.assign(depth=probed))
    named = evaluate_map(f"snow_depth_cm={in_cm}", points.assign(depth_cm=depth))
    assert named.scores.rmse == pytest.approx(0, abs=1e-6)
