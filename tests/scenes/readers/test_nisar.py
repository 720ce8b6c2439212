"""No complete real product was at hand, so these files are built from the specification."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from snowdepth import SnowdepthError, open_scene
from snowdepth.features.provenance import read_labels
from tests.scenes.rasters import (
    NORTH,
    WEST,
    cube_degrees,
    grid_at,
    run,
    write_gunw,
    write_hyp3,
    write_raster,
)


@pytest.mark.parametrize("polarization", ["HH", "VV"])
def test_grid_and_interferogram(tmp_path, polarization):
    scene = open_scene(write_gunw(tmp_path / "a.h5", polarization))
    assert (scene.grid.transform, scene.grid.crs.to_epsg()) == (grid_at(80), 32612)
    assert scene.provenance.interferogram() == (
        f"NISAR, {polarization}, 24.2 cm, 2026-01-05T12:30:00 to 2026-01-17T12:30:01"
    )
    assert_allclose(scene.read(["unwrapped_phase", "coherence"])[:, 0, 0], [-8.8, 0.85], rtol=1e-6)


def test_the_mask_and_the_connected_components(tmp_path):
    mask, components = np.full((6, 8), 11, np.uint32), np.ones((6, 8), np.uint16)
    mask[0, :7] = 11, 16777227, 23, 111, 10, 1, 255
    components[1, :3] = 0, 65535, 2
    changes = {"mask": mask, "connectedComponents": components}
    scene = open_scene(write_gunw(tmp_path / "a.h5", changes=changes))
    phase, coherence = np.isnan(scene.read(["unwrapped_phase", "coherence"]))
    assert np.argwhere(coherence).tolist() == [[0, 3], [0, 4], [0, 5], [0, 6]]
    assert np.argwhere(phase & ~coherence).tolist() == [[1, 0], [1, 1]]
    assert "2 separate regions" in scene.notes[0]


def test_incidence_is_the_cube_at_each_pixels_height(tmp_path):
    gunw = write_gunw(tmp_path / "a.h5")
    heights = np.random.default_rng(0).uniform(2000, 3500, (6, 8))
    heights[2, 2] = np.nan
    dem = write_raster(tmp_path / "dem.tif", np.kron(heights, np.ones((4, 4))), grid_at(20))
    y, x = NORTH - 40 - 80 * np.arange(6)[:, None], WEST + 40 + 80 * np.arange(8)
    for layers, height in ({"dem": dem}, heights), ({}, 0):
        scene = open_scene(gunw, layers=layers)
        assert_allclose(
            scene.read(["incidence_angle"])[0], np.radians(cube_degrees(height, y, x)), atol=1e-6
        )
        assert bool(scene.notes) == (not layers)


@pytest.mark.parametrize(
    "name",
    [
        "unwrappedPhase",
        "connectedComponents",
        "mask",
        "projection",
        "incidenceAngle",
        "centerFrequency",
    ],
)
def test_a_missing_dataset_is_named(tmp_path, name):
    with pytest.raises(SnowdepthError, match=rf"a\.h5 has no dataset /science/\S+/{name}\."):
        open_scene(write_gunw(tmp_path / "a.h5", changes={name: None}))


def test_damaged_products(tmp_path):
    cut = write_gunw(tmp_path / "cut.h5")
    cut.write_bytes(cut.read_bytes()[:3000])
    with pytest.raises(SnowdepthError, match=r"cut\.h5.*truncated"):
        open_scene(cut)
    with pytest.raises(SnowdepthError, match=r"odd\.h5.*mask has shape \(2, 2\)"):
        open_scene(write_gunw(tmp_path / "odd.h5", changes={"mask": np.ones((2, 2))}))


def test_a_model_that_needs_amplitude(tmp_path, fake_folder):
    gunw = write_gunw(tmp_path / "a.h5")
    result = run("map", gunw, "--models-dir", fake_folder, "-o", tmp_path / "map.tif")
    assert result.exit_code == 1
    assert f"lacks amplitude. A NISAR GUNW such as {gunw} has no amplitude" in result.stderr
    assert list(tmp_path.iterdir()) == [gunw]


X = WEST + 40 + 80 * np.arange(8)
IONOSPHERE = np.linspace(-1, 1, 48, dtype="f4").reshape(6, 8)
SCREENS = {
    "ionospherePhaseScreen": IONOSPHERE,
    "wetTroposphericPhaseScreen": lambda height, y, x: 3 - 0.001 * height,
    "hydrostaticTroposphericPhaseScreen": lambda height, y, x: 0.5,
    "slantRangeSolidEarthTidesPhase": lambda height, y, x: 0.0001 * (x - WEST),
}
TIDES = 0.0001 * (X - WEST)


def phase_of(scene):
    return scene.read(["unwrapped_phase"])[0]


@pytest.fixture
def screened(tmp_path):
    dem = write_raster(tmp_path / "dem.tif", np.full((6, 8), 2000), grid_at(80))
    return write_gunw(tmp_path / "a.h5", changes=SCREENS), {"dem": dem}


@pytest.mark.parametrize(
    ("asked", "applied", "screens"),
    [
        (None, ("ionosphere", "troposphere", "tides"), IONOSPHERE + 1.5 + TIDES),
        (["tides", "ionosphere"], ("ionosphere", "tides"), IONOSPHERE + TIDES),
        ([], (), 0),
    ],
)
def test_screens_are_subtracted_at_each_pixels_height(screened, asked, applied, screens):
    gunw, layers = screened
    followed = open_scene(gunw, layers=layers, corrections=["tides"]).with_corrections(applied)
    for scene in open_scene(gunw, layers=layers, corrections=asked), followed:
        assert_allclose(phase_of(scene), -8.8 - screens, atol=1e-5)
        assert scene.provenance.corrections == applied
        labels = {label: [text] for label, text in scene.provenance.labels().items()}
        assert read_labels(labels) == scene.provenance


def test_a_troposphere_without_a_dem_is_another_correction(screened):
    gunw, layers = screened
    bare, with_dem = open_scene(gunw), open_scene(gunw, layers=layers)
    assert_allclose(phase_of(bare), -8.8 - IONOSPHERE - 3.5 - TIDES, atol=1e-5)
    assert_allclose(
        phase_of(with_dem.with_corrections(bare.provenance.corrections)), phase_of(bare)
    )
    unmatched = bare.with_corrections(with_dem.provenance.corrections)
    assert unmatched.provenance.differs_from(with_dem.provenance)


def test_a_dem_in_another_product_gives_the_heights(screened, tmp_path):
    gunw, layers = screened
    assert_allclose(phase_of(open_scene(gunw, tmp_path)), phase_of(open_scene(gunw, layers=layers)))


def test_a_hole_in_a_screen_is_missing_and_an_empty_screen_is_left_out(tmp_path):
    screen = np.full((6, 8), np.nan, "f4")
    scene = open_scene(write_gunw(tmp_path / "a.h5", changes={"ionospherePhaseScreen": screen}))
    assert_allclose(phase_of(scene), -8.8, atol=1e-5)
    assert "no values in ionospherePhaseScreen" in scene.notes[0]
    screen[1:] = 1
    scene = open_scene(write_gunw(tmp_path / "b.h5", changes={"ionospherePhaseScreen": screen}))
    assert_allclose(phase_of(scene), -8.8 - screen, atol=1e-5)


@pytest.mark.parametrize(("name", "fault"), [("tides", "no screen for"), ("air", "not 'air'")])
def test_a_correction_that_cannot_be_made(tmp_path, name, fault):
    with pytest.raises(SnowdepthError, match=fault):
        open_scene(write_gunw(tmp_path / "a.h5"), corrections=[name])


@pytest.mark.parametrize(("version", "valid"), [("1.1.2", 0), ("1.2.0", 11), ("1.10.0", 11)])
def test_the_mask_follows_the_specification(tmp_path, version, valid):
    mask = np.resize(np.uint8([0, 1, 2, 11, 255]), (6, 8))
    changes = {"mask": mask, "productSpecificationVersion": np.bytes_(version)}
    pixels = open_scene(write_gunw(tmp_path / "a.h5", changes=changes)).read()
    assert (np.isnan(pixels) == (mask != valid)).all()


def test_components_look_and_passes_are_known_but_are_not_features(tmp_path):
    components = np.resize(np.uint16([0, 1, 3, 3]), (6, 8))
    scene = open_scene(write_gunw(tmp_path / "a.h5", changes={"connectedComponents": components}))
    assert list(scene.layers) == ["coherence", "unwrapped_phase", "incidence_angle"]
    component, east, north, incidence = scene.read([*scene.auxiliary, "incidence_angle"])
    assert_allclose(component, np.where(components, components, np.nan))
    assert_allclose([east, north], [-np.sin(incidence), 0 * east], atol=1e-4)
    assert not scene.incidence_is_local
    assert [str(each) for each in scene.passes] == [
        "2026-01-05 12:30:00+00:00",
        "2026-01-17 12:30:01+00:00",
    ]


def test_phase_is_never_averaged_across_components(tmp_path):
    components = np.tile(np.uint16([1, 1, 1, 2, 2, 2, 2, 0]), (6, 1))
    phase = (6.0 * components).astype("f4")
    changes = {"connectedComponents": components, "unwrappedPhase": phase}
    gunw = write_gunw(tmp_path / "a.h5", changes=changes)
    hyp3 = write_hyp3(tmp_path, changes={"conncomp": components, "unw_phase": phase})
    for product in gunw, hyp3:
        assert_allclose(phase_of(open_scene(product, spacing=160)), [[6, np.nan, 12, 12]] * 3)
