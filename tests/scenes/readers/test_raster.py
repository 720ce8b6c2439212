import numpy as np
import pytest
import rasterio.shutil
from affine import Affine
from numpy.testing import assert_allclose

from snowdepth import SnowdepthError, open_scene
from tests.scenes.rasters import grid_at, write_raster

NAN = np.nan


def read(name, file):
    with open_scene(layers={name: file}) as scene:
        scene.check(list(scene.layers))
        return scene.read()[0]


def test_every_kind_of_nodata_in_one_file(tmp_path):
    stored = [[1.5, 0, -0.25, -1, NAN, -9999, np.inf, -3.4e38, -10000, -32768]]
    file = write_raster(tmp_path / "a.tif", stored, nodata=-1)
    assert_allclose(read("vegetation_height", file), [[1.5, 0, -0.25, *[NAN] * 7]])


def test_a_mask_band(tmp_path):
    file = write_raster(tmp_path / "a.tif", [[1, 2, 3]], mask=[[1, 0, 1]])
    assert_allclose(read("dem", file), [[1, NAN, 3]])


def test_scale_and_offset_apply_after_nodata(tmp_path):
    options = {"dtype": "int16", "nodata": 7, "scales": [0.1], "offsets": [3000]}
    file = write_raster(tmp_path / "a.tif", [[0, 25, 7, -9999, -10000]], **options)
    assert_allclose(read("dem", file), [[3000, 3002.5, NAN, NAN, 2000]])


@pytest.mark.parametrize(
    ("name", "nodata", "zero"),
    [
        ("cor", None, NAN),
        ("amp", NAN, NAN),
        ("phase", None, NAN),
        ("phase", NAN, 0),
        ("dem", None, 0),
    ],
)
def test_zero_is_fill_only_where_it_cannot_be_a_measurement(tmp_path, name, nodata, zero):
    file = write_raster(tmp_path / "a.tif", [[0, 0.5]], nodata=nodata)
    assert_allclose(read(name, file), [[zero, 0.5]])


def test_a_band_by_number_or_by_name(tmp_path):
    file = write_raster(tmp_path / "a.tif", [[[0.25]], [[0.5]]], descriptions=["first", "Corr"])
    assert read("amp", f"{file}:1") == read("amp", f"{file}:first") == 0.25
    assert read("coherence", file) == 0.5
    with pytest.raises(SnowdepthError, match=r"a\.tif has several bands.*1 first, 2 Corr"):
        read("phase", file)
    with pytest.raises(SnowdepthError, match=r"a\.tif has no band '3'"):
        read("phase", f"{file}:3")


def test_a_gdal_name_with_colons(tmp_path):
    file = write_raster(tmp_path / "a.tif", [[5]])
    assert read("dem", f"GTIFF_DIR:1:{file}") == 5


def test_a_stated_unit_is_converted(tmp_path):
    bare = write_raster(tmp_path / "a.tif", [[45, 90]])
    stated = write_raster(tmp_path / "b.tif", [[45, 90]], units=["degrees"])
    for name, file in ("incidence_angle_deg", bare), ("inc", stated), ("inc_deg", stated):
        assert_allclose(read(name, file), [[np.pi / 4, np.pi / 2]])


@pytest.mark.parametrize(
    ("name", "unit", "expected"),
    [
        ("dem", "metre", 90),
        ("dem", "foot", 27.432),
        ("dem", "US survey foot", 27.432),
        ("vegetation_height", "Centimeters", 0.9),
        ("phase", "degree", np.pi / 2),
    ],
)
def test_a_bands_unit_spelt_out(tmp_path, name, unit, expected):
    assert_allclose(read(name, write_raster(tmp_path / "a.tif", [[90]], units=[unit])), expected)


def test_decibels_above_zero_are_known_by_the_bands_unit(tmp_path):
    file = write_raster(tmp_path / "a.tif", [[20, 35]], units=["dB"])
    with pytest.raises(SnowdepthError, match=r"in 'dB'.*Convert decibels"):
        read("amplitude", file)
    assert_allclose(read("amplitude_db", file), [[20, 35]])


@pytest.mark.parametrize(
    ("name", "low", "high", "cause"),
    [
        ("inc", 1, 60, "degrees"),
        ("amplitude", -25, 2, "decibels"),
        ("coherence", 0, 255, "byte scale"),
        ("phase", -np.pi, np.pi, "wrapped phase"),
        ("phase", 0, 2 * np.pi, "wrapped phase"),
        ("wrapped_phase", -180, 180, "not wrapped phase in radians"),
    ],
)
def test_a_wrong_unit_is_refused(tmp_path, name, low, high, cause):
    file = write_raster(tmp_path / "a.tif", np.random.default_rng(0).uniform(low, high, (30, 30)))
    with pytest.raises(SnowdepthError, match=rf"a\.tif.*{cause}"):
        read(name, file)


@pytest.mark.parametrize(("name", "patch"), [("inc", [40] * 6), ("phase", [3.1, -3.1] * 3)])
def test_a_fault_is_found_in_a_speck_of_data(tmp_path, name, patch):
    pixels = np.full((4000, 6), NAN)
    pixels[2345] = patch
    with pytest.raises(SnowdepthError, match="looks like"):
        read(name, write_raster(tmp_path / "a.tif", pixels))


def test_unwrapped_phase_may_span_exactly_one_turn(tmp_path):
    ramp = np.linspace(-np.pi, np.pi, 50)[None]
    assert_allclose(read("phase", write_raster(tmp_path / "a.tif", ramp)), ramp, rtol=1e-6)


def test_a_complex_interferogram_is_only_ever_wrapped_phase(tmp_path):
    file = write_raster(tmp_path / "a.tif", [[2j, 0]], dtype="complex64")
    assert_allclose(read("int", file), [[np.pi / 2, NAN]])
    with pytest.raises(SnowdepthError, match=r"a\.tif holds complex numbers"):
        read("phase", file)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.dat", {"driver": "ENVI"}),
        ("a.nc", {"driver": "netCDF"}),
        ("a.nc", {"driver": "netCDF", "format": "NC2"}),
    ],
)
def test_a_missing_end_is_never_read_as_zeros(tmp_path, name, options):
    whole, file = write_raster(tmp_path / "a.tif", [[1, 2], [3, 4]]), tmp_path / name
    rasterio.shutil.copy(whole, file, **options)
    assert read("mine", file).tolist() == [[1, 2], [3, 4]]
    file.write_bytes(file.read_bytes()[:-4])
    with pytest.raises(SnowdepthError, match=rf"{name} is cut short"):
        read("mine", file)


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_files_that_cannot_be_used_are_named(tmp_path):
    cut = write_raster(tmp_path / "cut.tif", np.ones((200, 200)))
    cut.write_bytes(cut.read_bytes()[:50_000])
    (tmp_path / "text.tif").write_text("not a raster")
    causes = {
        write_raster(tmp_path / "bare.tif", [[1]], crs=None): "has no CRS",
        write_raster(tmp_path / "loose.tif", [[1]], Affine.identity()): "no pixel size",
        cut: "cut short",
        tmp_path / "text.tif": "as a raster",
        tmp_path / "absent.tif": "No such file",
    }
    for file, cause in causes.items():
        with pytest.raises(SnowdepthError, match=rf"{file.name}.*{cause}"):
            read("dem", file)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["phase", "unw"], "given twice"),
        (["depth"], "`target`"),
        (["lat"], "cannot name"),
        (["scene_sensor"], "cannot name"),
        ([], "at least one"),
    ],
)
def test_layer_names(tmp_path, names, cause):
    file = write_raster(tmp_path / "a.tif", [[1]])
    with pytest.raises(SnowdepthError, match=cause):
        open_scene(layers=dict.fromkeys(names, file))


def test_the_radar_sets_the_grid_whatever_the_order(tmp_path):
    dem = write_raster(tmp_path / "dem.tif", np.ones((2, 2)), grid_at(30))
    phase = write_raster(tmp_path / "phase.tif", np.ones((6, 6)))
    assert open_scene(layers={"dem": dem, "phase": phase}).provenance.grid_spacing == 10


@pytest.mark.parametrize("spacing", [0, -5, float("nan"), float("inf"), 0.00005])
def test_a_spacing_that_makes_no_sense(tmp_path, spacing):
    file = write_raster(tmp_path / "a.tif", np.ones((9, 9)))
    with pytest.raises(SnowdepthError, match="metres"):
        open_scene(layers={"dem": file}, spacing=spacing)
