import numpy as np
import pytest
from affine import Affine
from rasterio.windows import Window

from snowdepth import open_scene
from snowdepth.features.derivations import Derivation
from snowdepth.scenes.derived import Features
from snowdepth.scenes.grid import WGS84
from snowdepth.scenes.terrain import gradient, with_local_incidence
from tests.scenes.rasters import grid_at, write_raster

GRIDS = {
    "UTM, far from its meridian": ("EPSG:32612", grid_at(10)),
    "degrees": ("EPSG:4326", Affine(0.0002, 0, -108, 0, -0.0001, 60)),
    "polar": ("EPSG:3413", grid_at(10, -2_000_000, 600_000)),
    "Web Mercator": ("EPSG:3857", grid_at(10, -12_000_000, 5_600_000)),
}


def plane(tmp_path, crs, transform, east, north):
    """Ground that rises so for each metre to the true east and north."""
    flat = write_raster(tmp_path / "flat.tif", np.ones((12, 15)), transform, crs)
    with open_scene(layers={"elevation": flat}) as scene:
        rows, columns = np.mgrid[:12, :15].reshape(2, -1) + 0.5
        longitude, latitude = np.radians(scene.grid.coordinates(columns, rows, WGS84))
    x, y = (longitude - longitude[0]) * np.cos(latitude[0]), latitude - latitude[0]
    return 3000 + 6_378_000 * (east * x + north * y).reshape(12, 15)


@pytest.mark.parametrize(("crs", "transform"), GRIDS.values(), ids=GRIDS)
def test_a_planes_gradient_is_true_at_edges_beside_gaps_and_in_any_window(tmp_path, crs, transform):
    heights = plane(tmp_path, crs, transform, 0.3, -0.2)
    heights[5, 6:8] = np.nan
    dem = write_raster(tmp_path / "dem.tif", heights, transform, crs, "float64")
    with open_scene(layers={"elevation": dem}) as scene:
        whole = np.array(gradient(scene, scene.grid.whole))
        part = gradient(scene, Window(5, 4, 6, 3))
    known = ~np.isnan(heights)
    assert np.isnan(whole[:, ~known]).all()
    np.testing.assert_allclose(whole[:, known].T, [[0.3, -0.2]] * known.sum(), rtol=0.015)
    np.testing.assert_array_equal(part, whole[:, 4:7, 5:11])


def test_widths_are_metres_on_the_ground_in_web_mercator(tmp_path):
    crs, transform = GRIDS["Web Mercator"]  # at 44.9 degrees north
    spike = np.pad([[1000.0]], 40) + 2000
    dem = write_raster(tmp_path / "dem.tif", spike, transform, crs)
    mean = Derivation(layer="elevation", kind="mean", metres=30)
    with open_scene(layers={"elevation": dem}) as scene:
        assert scene.grid.spacing == pytest.approx(7.09, abs=0.01)
        assert scene.grid.with_spacing(50).spacing == 50
        peak = Features(scene, [mean]).read([mean.name], scene.grid.whole).max() - 2000
    assert peak == pytest.approx(1000 * 7.09**2 / (2 * np.pi * 30**2), rel=0.01)


@pytest.mark.parametrize(("rise", "degrees"), [(1, 25), (-1, 65), (0, 45)])
def test_a_slope_of_20_degrees_under_a_sensor_at_45(tmp_path, rise, degrees):
    crs, transform = GRIDS["degrees"]
    layers = {
        "elevation": plane(tmp_path, crs, transform, rise * np.tan(np.radians(20)), 0),
        "look_east": np.full((12, 15), -np.sqrt(0.5)),
        "look_north": np.zeros((12, 15)),
    }
    files = {
        x: write_raster(tmp_path / f"{x}.tif", layers[x], transform, crs, "float64") for x in layers
    }
    with open_scene(layers=files) as scene:
        incidence = with_local_incidence(scene).read(["incidence_angle"])
    np.testing.assert_allclose(np.degrees(incidence), degrees, atol=0.05)
