import numpy as np
import pytest
import rasterio
from affine import Affine
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.warp import Resampling, reproject, transform

from snowdepth import open_scene
from snowdepth.scenes import resampling
from tests.scenes.rasters import NORTH, UTM, WEST, grid_at, write_raster

NAN = np.nan


def onto(folder, name, source, shape, grid=None, crs=UTM):
    """A scene whose grid is set by a blank phase layer, and the name of the layer under test."""
    radar = write_raster(folder / "radar.tif", np.ones(shape), grid, crs)
    scene = open_scene(layers={name: source, "phase": radar})
    return scene, list(scene.layers)[:1]


def warped(*arguments):
    scene, names = onto(*arguments)
    with scene:
        return scene.read(names)[0]


def test_coarser_is_the_mean_of_what_is_there(tmp_path):
    fine = [[1, 2, 0, 4, -9999, NAN, 5, 1e5], [3, 6, -9999, 5, -1, 8, 5, 5]]
    file = write_raster(tmp_path / "a.tif", fine, grid_at(5), nodata=-1)
    assert_allclose(warped(tmp_path, "dem", file, (1, 5)), [[3, 3, NAN, 5, NAN]])


def test_finer_is_bilinear_and_keeps_the_edges_of_holes(tmp_path):
    file = write_raster(tmp_path / "a.tif", [[10, 30, -9999, 50]], grid_at(20))
    assert_allclose(
        warped(tmp_path, "dem", file, (1, 9)), [[10, 15, 25, 30, NAN, NAN, 50, 50, NAN]]
    )


def test_an_impossible_value_stays_impossible_and_does_not_spread(tmp_path):
    file = write_raster(tmp_path / "a.tif", [[0.5, 7]], grid_at(20))
    assert_allclose(warped(tmp_path, "coherence", file, (1, 4)), [[0.5, 0.5, 7, 7]])


@pytest.mark.parametrize("name", ["wrapped_phase", "phase_wrapped_vv"])
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_wrapped_phase_is_averaged_on_the_circle(tmp_path, name, dtype):
    angles = np.array([[3.0, -2.9], [3.0, -2.9]])
    stored = np.exp(1j * angles) if dtype == "complex64" else angles
    file = write_raster(tmp_path / "a.tif", stored, grid_at(5), dtype=dtype)
    assert_allclose(warped(tmp_path, name, file, (1, 1)), [[0.05 - np.pi]], atol=1e-6)


def test_one_column_more_or_less_needs_no_interpolation(tmp_path):
    pixels = np.random.default_rng(0).random((3, 5), np.float32)
    file = write_raster(tmp_path / "a.tif", pixels, grid_at(west=WEST + 10.000001))
    assert_array_equal(warped(tmp_path, "dem", file, (3, 5)), np.c_[[NAN] * 3, pixels[:, :4]])


def plane(x, y):
    return 0.3 * (x - WEST) + 0.2 * (y - NORTH) + 1000


@pytest.mark.parametrize(
    ("crs", "size", "turn"),
    [
        ("EPSG:32613", 30, 0),
        ("EPSG:4326", 0.0002, 0),
        ("EPSG:3413", 25, 0),
        (UTM, 4, 30),
        ("EPSG:2232", 50, 0),
    ],
)
def test_a_plane_lands_in_the_right_place(tmp_path, crs, size, turn):
    (x,), (y,) = transform(UTM, crs, [WEST + 200], [NORTH - 150])
    grid = Affine.translation(x, y) @ Affine.rotation(turn) @ Affine.scale(size, -size)
    grid @= Affine.translation(-80, -80)
    rows, columns = np.mgrid[:160, :160].reshape(2, -1) + 0.5
    values = plane(*np.array(transform(crs, UTM, *(grid @ (columns, rows)))))
    file = write_raster(tmp_path / "a.tif", values.reshape(160, 160), grid, crs)
    rows, columns = np.mgrid[:30, :40] + 0.5
    # A mean of whole 4 m pixels is a staircase, so it is a little off the plane.
    tolerance = 0.1 if turn else 0.005
    assert_allclose(
        warped(tmp_path, "dem", file, (30, 40)), plane(*grid_at() @ (columns, rows)), atol=tolerance
    )


def test_longitudes_from_0_to_360(tmp_path):
    file = write_raster(tmp_path / "a.tif", [[1, 2, 2, 3]], grid_at(1, 250, 40), "EPSG:4326")
    assert_allclose(warped(tmp_path, "dem", file, (1, 1)), [[2]])


def test_the_seam_of_a_global_raster_is_never_averaged_across_the_world(tmp_path):
    world = np.full((180, 360), 500.0)
    world[:, :3] = world[:, -3:] = 7
    file = write_raster(tmp_path / "a.tif", world, grid_at(1, -180, 90), "EPSG:4326")
    scene, names = onto(
        tmp_path, "dem", file, (2, 200), grid_at(100, 690_000, 5_770_000), "EPSG:32660"
    )
    scene.check(names)
    pixels = scene.read(names)
    assert_allclose(pixels[~np.isnan(pixels)], 7)
    assert np.isnan(pixels).mean() < 0.05


def test_agrees_with_gdal_on_an_uneven_ratio(tmp_path):
    fine, grid = (
        np.random.default_rng(0).random((80, 80), np.float32),
        grid_at(3, WEST - 7, NORTH + 4),
    )
    theirs = np.empty((20, 20))
    reproject(
        fine,
        theirs,
        grid,
        src_crs=UTM,
        dst_transform=grid_at(),
        dst_crs=UTM,
        resampling=Resampling.average,
    )
    file = write_raster(tmp_path / "a.tif", fine, grid)
    assert_allclose(warped(tmp_path, "dem", file, (20, 20)), theirs, atol=1e-6)


@settings(max_examples=25)
@given(size=st.floats(2, 60), window=st.integers(7, 50), crs=st.sampled_from([UTM, "EPSG:32613"]))
def test_a_pixel_never_depends_on_its_window(tmp_path_factory, size, window, crs):
    folder, random = tmp_path_factory.mktemp("warp"), np.random.default_rng(window)
    pixels = np.where(random.random((90, 90)) < 0.2, NAN, random.random((90, 90)))
    (west,), (north,) = transform(UTM, crs, [WEST + 33], [NORTH + 21])
    file = write_raster(folder / "a.tif", pixels, grid_at(size, west, north), crs)
    scene, names = onto(folder, "dem", file, (55, 70))
    whole = scene.read(names)[0]
    assert np.isfinite(whole).any()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(resampling, "_MOST_SOURCE_PIXELS", 500)
        for part in scene.grid.windows(window):
            assert_array_equal(scene.read(names, part)[0], whole[part.toslices()])


def test_the_undeclared_border_of_the_real_utm_coherence_is_not_blended(real_data):
    utm = real_data("uavsar/uavsar_utm.cor.real.tif")
    product = open_scene(real_data("uavsar/uavsar_latlon.ann"), layers={"utm": utm})
    original, unnamed = product.read(["coherence", "utm"])
    named = open_scene(real_data("uavsar/uavsar_latlon.ann"), layers={"cor": utm}).read(
        ["coherence"]
    )[0]
    both = np.isfinite(original + named)
    assert both.mean() > 0.98
    # Not nearer 1, since that file was made with the first pixel's centre as its corner.
    assert np.corrcoef(original[both], named[both])[0, 1] > 0.7
    with rasterio.open(utm) as dataset:
        stored = dataset.read(1)
    assert np.nanmin(named) >= stored[stored > 0].min()
    # Under a name that allows 0, the border does darken the edge.
    assert np.nanmean(unnamed[0]) < np.nanmean(named[0]) - 0.005
