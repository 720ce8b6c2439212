import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose

from snowdepth import SnowdepthError, open_scene
from snowdepth.scenes.raster_names import open_named
from tests.scenes.rasters import grid_at, write_raster

NAN = np.nan


def depth_of(source):
    layer = open_named("snow_depth", source, [])
    return layer.read(layer.grid.whole).item()


def tagged(path, dataset=None, band=None, **options):
    write_raster(path, [[4]], tags=dataset, **options)
    with rasterio.open(path, "r+") as file:
        file.update_tags(1, **band or {})
    return path


@pytest.mark.parametrize(
    "places",
    [
        {"dataset": {"units": "ft"}},
        {"dataset": {"UNIT": "Feet"}},
        {"band": {"units": "ft"}},
        {"descriptions": ["Snow depth (ft)"]},
        {"dataset": {"units": "feet"}, "band": {"Units": "ft"}, "units": ["foot"]},
    ],
)
def test_a_unit_wherever_it_is_stated(tmp_path, places):
    file = tagged(tmp_path / "a.tif", **places)
    assert depth_of(file) == depth_of(f"depth_ft={file}") == pytest.approx(1.2192)


@pytest.mark.parametrize(
    ("name", "places", "fault"),
    [
        ("depth_cm", {"dataset": {"units": "ft"}}, "'cm' by its name but 'ft' by its units tag"),
        ("depth", {"dataset": {"units": "ft"}, "units": ["m"]}, "'m' by its band's unit but 'ft'"),
        ("depth", {"band": {"units": "cubits"}}, "'cubits' by its band's units tag"),
    ],
)
def test_units_that_disagree_or_are_unknown(tmp_path, name, places, fault):
    with pytest.raises(SnowdepthError, match=rf"a\.tif.*{fault}"):
        depth_of(f"{name}={tagged(tmp_path / 'a.tif', **places)}")


@pytest.mark.parametrize("units", ["degrees", "('1', 'deg')", "(None, 'deg')"])
def test_one_tag_for_several_bands(tmp_path, units):
    file = write_raster(tmp_path / "a.tif", [[[0.5]], [[90]]], tags={"units": units})
    pixels = open_scene(layers={"cor": f"{file}:1", "inc": f"{file}:2"}).read()
    assert_allclose(pixels.ravel(), [0.5, np.pi / 2])


def resampled(tmp_path, name, pixels, spacing, **options):
    file = write_raster(tmp_path / "a.tif", pixels, **options)
    return open_scene(layers={name: file}, spacing=spacing).read()[0]


@pytest.mark.parametrize(
    ("name", "pair", "mean"),
    [
        ("aspect", [359, 1], 0),
        ("Aspect (deg)", [350, 4], 357),
        ("wind_dir", [170, -160], -175),
        ("aspect", [6.2, 0.3], 3.25 - np.pi),
        ("azimuth_rad", [3, -3.1], np.pi - 0.05),
        ("aspect", [-1, 90], 90),
        ("aspect", [-1, -1], -1),
        ("aspect", [NAN, 20], 20),
        ("aspect_cos", [-1, 0.5], -0.25),
        ("slope", [359, 1], 180),
    ],
)
def test_directions_are_averaged_on_their_circle(tmp_path, name, pair, mean):
    assert_allclose(resampled(tmp_path, name, [pair] * 2, 20), [[mean]], atol=1e-5)


def test_directions_are_interpolated_on_their_circle(tmp_path):
    finer = resampled(tmp_path, "aspect", [[358, 2]], 5, dtype="int16")
    assert_allclose(finer, [[358, 359, 1, 2]] * 2, atol=0.001)


@pytest.mark.parametrize(
    ("name", "dtype", "value"),
    [
        ("land_cover", "float32", 42),
        ("VegetationType", "float32", 42),
        ("nlcd_2019", "float32", 42),
        ("soil", "uint8", 42),
        ("soil", "float32", 46.25),
        ("canopy_cover", "uint8", 46.25),
        ("forest_type_percent", "uint8", 46.25),
        ("dem_srtm", "int16", 46.25),
        ("elevation", "int16", 46.25),
    ],
)
def test_classes_take_the_mode_and_amounts_the_mean(tmp_path, name, dtype, value):
    assert resampled(tmp_path, name, [[11, 42], [42, 90]], 20, dtype=dtype) == value


@pytest.mark.parametrize("size", [3, 10, 17, 40])
def test_no_class_is_invented_at_any_scale_or_in_any_window(tmp_path, size):
    classes = np.random.default_rng(0).choice([0, 11, 42, 90], (30, 30), p=[0.1, 0.2, 0.3, 0.4])
    cover = write_raster(tmp_path / "a.tif", classes, dtype="uint8", nodata=0)
    radar = write_raster(tmp_path / "b.tif", np.ones((20, 20)), grid_at(size, 750_004, 4_329_993))
    scene = open_scene(layers={"phase": radar, "land_cover": cover})
    whole = scene.read()[1]
    assert set(whole[~np.isnan(whole)]) == {11, 42, 90}
    for window in scene.grid.windows(7):
        assert_allclose(scene.read(window=window)[1], whole[window.toslices()])


def test_a_class_needs_half_of_the_pixel_covered(tmp_path):
    pixels = [[7, NAN, 7, 5], [NAN, NAN, NAN, NAN]]
    assert_allclose(resampled(tmp_path, "class", pixels, 20), [[NAN, 5]])
