"""No complete real product was at hand, so these files are built from the specification."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from snowdepth import SnowdepthError, open_scene
from tests.scenes.rasters import NORTH, WEST, cube_degrees, grid_at, run, write_gunw, write_raster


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
