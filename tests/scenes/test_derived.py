import pickle

import numpy as np
import pytest
from affine import Affine
from rasterio.windows import Window
from scipy.ndimage import gaussian_filter

import snowdepth
from snowdepth.features.derivations import derivation_named
from snowdepth.scenes.derived import Features
from snowdepth.scenes.surroundings import read_around
from tests.scenes.rasters import write_raster


def features_of(layers, *names):
    return Features(snowdepth.open_scene(layers=layers), map(derivation_named, names))


def whole(features, name):
    return features.read([name], features.scene.grid.whole)[0]


@pytest.mark.parametrize("metres", [15, 100, 400])
def test_a_mean_is_scipys_in_metres_beside_nodata_and_at_the_edge(tmp_path, metres):
    heights = 3000 + 400 * gaussian_filter(np.random.default_rng(0).normal(size=(560, 600)), 6)
    heights[100:140, 480:530], heights[300, 300] = np.nan, 20_000
    degrees = Affine(0.0001, 0, 10, 0, -0.0001, 60.028)  # 5.56 m across and 11.12 m down
    name = f"elevation_mean_{metres}m"
    features = features_of({"dem": write_raster(tmp_path / "a.tif", heights, degrees, 4326)}, name)
    known = heights < 9000
    total, weight = (
        gaussian_filter(each, (metres / 11.12, metres / 5.56), mode="constant")[known]
        for each in (np.where(known, heights, 0), 1.0 * known)
    )
    mean = whole(features, name)
    assert np.abs(mean[known] - total / weight).mean() < 0.02 * np.std(total / weight)
    copy = pickle.loads(pickle.dumps(features))
    for window in (Window(0, 0, 1, 1), Window(500, 37, 100, 490), Window(599, 559, 1, 1)):
        np.testing.assert_array_equal(copy.read([name], window)[0], mean[window.toslices()])


def test_local_phase_holds_no_components_offset_and_a_scrap_has_none(tmp_path):
    component = np.repeat([[1], [2]], [45, 55], axis=0) * np.ones(100)
    component[20:23, 20:23] = 3
    layers = {
        "phase": write_raster(tmp_path / "phase.tif", 1 + 2 * np.pi * component),
        "connected_component": write_raster(tmp_path / "parts.tif", component),
    }
    local = whole(features_of(layers, "unwrapped_phase_local_125m"), "unwrapped_phase_local_125m")
    np.testing.assert_allclose(local, np.where(component == 3, np.nan, 0), atol=1e-9)


def test_a_margin_is_the_neighbouring_pixels_and_empty_past_the_edge(tmp_path):
    features = features_of({"dem": write_raster(tmp_path / "a.tif", [[1, 2, 3], [4, 5, 6]])})
    np.testing.assert_array_equal(
        read_around(features.scene, "elevation", Window(2, 0, 1, 1), 1),
        [[np.nan] * 3, [2, 3, np.nan], [5, 6, np.nan]],
    )
