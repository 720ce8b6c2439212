"""`sample --derive`, and `map` working the same features out again."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from rasterio.windows import Window

import snowdepth
from snowdepth.scenes.derived import Features
from snowdepth.scenes.derived_names import derivations_for
from snowdepth.scenes.errors import SceneError
from snowdepth_training import train
from tests.scenes.rasters import flags, grid_at, read_bands, run, write_hyp3, write_raster

pytestmark = pytest.mark.usefixtures("no_figures")
# On the zone's meridian, where the grid's north is true.
MERIDIAN = grid_at(20, 499_600)


def derive(scene, asked, window=None):
    derivations = derivations_for(scene, asked)
    names = [each.name for each in derivations]
    pixels = Features(scene, derivations).read(names, window or scene.grid.whole)
    return dict(zip(names, pixels, strict=True))


@pytest.fixture
def hills(tmp_path):
    rows, columns = np.mgrid[:30, :40]
    heights = 3000 + 30 * np.sin(rows / 3) + 40 * np.cos(columns / 4)
    heights[10, 10:13] = np.nan
    layers = {"dem": heights, "vegetation_height": columns % 5}
    return {x: write_raster(tmp_path / f"{x}.tif", layers[x], MERIDIAN) for x in layers}


def test_slope_and_aspect_are_gdaldems_on_real_ground(real_data, unavailable, tmp_path):
    if not shutil.which("gdaldem"):
        unavailable("needs gdaldem, from gdal-bin")
    dem, theirs = real_data("lakes/dem.tif"), []
    for mode in ("slope", "aspect"):
        subprocess.run(["gdaldem", mode, "-q", dem, tmp_path / f"{mode}.tif"], check=True)
        theirs.append(read_bands(tmp_path / f"{mode}.tif")[0, 1:-1, 1:-1])
    with snowdepth.open_scene(layers={"dem": dem}) as scene:
        slope, east, north = (x[1:-1, 1:-1] for x in derive(scene, "slope,aspect").values())
    np.testing.assert_allclose(np.degrees(slope), theirs[0], atol=0.01)
    # gdaldem measures from the grid's north, which here is 1.23 degrees west of true.
    turn = (np.degrees(np.arctan2(east, north)) - theirs[1] + 180) % 360 - 180
    np.testing.assert_allclose(turn[theirs[0] > 1], -1.23, atol=0.05)


@pytest.mark.parametrize(("rise", "degrees"), [(1, 25), (-1, 65)])
def test_terrain_of_a_product_with_a_look_vector_has_local_incidence(tmp_path, rise, degrees):
    heights = 3000 + rise * np.tan(np.radians(20)) * 80 * np.arange(8)
    product = write_hyp3(tmp_path, changes={"dem": heights, "lv_theta": np.pi / 4})
    with snowdepth.open_scene(product) as scene:
        found = derive(scene, "terrain")
    assert "elevation_local_30m" not in found
    np.testing.assert_allclose(np.degrees(found["elevation_incidence_80m"]), degrees, atol=0.1)
    np.testing.assert_allclose(found["elevation_eastness_80m"], -rise * 0.342, atol=0.001)


def test_no_feature_depends_on_its_window_or_is_lost_beside_a_gap(hills):
    asked = ["Terrain", "vegetation_ht_mean_50m, dem_slope_60m"]
    with snowdepth.open_scene(layers=hills) as scene:
        whole, part = derive(scene, asked), derive(scene, asked, Window(9, 11, 31, 5))
    assert list(whole)[-2:] == ["vegetation_height_mean_50m", "elevation_slope_60m"]
    for name, pixels in whole.items():
        np.testing.assert_array_equal(part[name], pixels[11:16, 9:])
        assert np.isnan(pixels).sum() == 3 * name.startswith("elevation")


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ("curvature", "does not know 'curvature'"),
        ("vegetation_height_slope_20m", "does not know"),
        ("coherence_mean_100m", "derived from coherence"),
        ("local_incidence", "needs a look vector"),
        ("elevation_local_5m", "too narrow"),
        ("elevation_slope_90000m", "the most is 256"),
    ],
)
def test_what_cannot_be_derived_is_refused(hills, asked, message):
    with snowdepth.open_scene(layers=hills) as scene, pytest.raises(SceneError, match=message):
        derive(scene, asked)


def test_map_repeats_what_sample_derived(hills, tmp_path):
    rows, columns = np.mgrid[:30, :40]
    depth = 3 + np.sin(columns / 4) + np.cos(rows / 3)  # on the slopes that face north-east
    lidar = write_raster(tmp_path / "lidar.tif", depth, MERIDIAN)
    sample = ("sample", *flags(hills), "--target", lidar, "-o", tmp_path / "a.csv", "--overwrite")
    assert "--derive terrain" in run(*sample).stderr
    assert "--derive terrain" not in run(*sample, "--derive", "terrain").stderr
    train(tmp_path / "a.csv", families=["linear"], models_dir=tmp_path)
    model, rows = snowdepth.load("a-linear", tmp_path), pd.read_csv(tmp_path / "a.csv")
    assert [each.metres for each in model.manifest.derived] == [20, 20, 20, 30, 100, 300, 1000]
    with snowdepth.open_scene(layers=hills) as scene:
        snowdepth.map_scene(scene, model, tmp_path / "a.tif", window_size=16, extrapolate=True)
    mapped = read_bands(tmp_path / "a.tif")[0]
    expected = model.predict(rows, extrapolate=True).snow_depth
    np.testing.assert_allclose(mapped[~np.isnan(mapped)], expected, atol=1e-4)
    assert np.nanmean(np.abs(mapped - depth)) < 0.05
