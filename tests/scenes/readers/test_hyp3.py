import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from snowdepth import SnowdepthError, open_scene
from tests.scenes.rasters import HYP3, grid_at, run, write_hyp3, write_raster

FEATURES = {
    "amplitude": 0.2,
    "coherence": 0.85,
    "unwrapped_phase": -8.8,
    "elevation": 3000,
    "incidence_angle": 0.7528,
}
PAIR = "Sentinel-1, VV, 5.5 cm, 2021-02-03T13:18:20 to 2021-02-15T13:18:21"


@pytest.mark.parametrize("zipped", [False, True])
def test_a_folder_or_a_zip_is_sampled(tmp_path, zipped):
    product = write_hyp3(tmp_path, changes={"conncomp": 1}, zipped=zipped)
    lidar = write_raster(tmp_path / "lidar.tif", np.ones((6, 8)), grid_at(80))
    assert run("sample", product, "--target", lidar, "-o", tmp_path / "a.csv").exit_code == 0
    table = pd.read_csv(tmp_path / "a.csv")
    assert_allclose(table[list(FEATURES)].mean(), list(FEATURES.values()), rtol=1e-4)
    scene = pickle.loads(pickle.dumps(open_scene(product)))
    assert list(scene.layers) == list(FEATURES)
    assert scene.provenance.interferogram() == PAIR


def test_the_look_points_from_the_ground_to_the_sensor(tmp_path):
    scene = open_scene(write_hyp3(tmp_path, changes={"lv_phi": np.radians(-150)}))
    level = np.sin(0.7528)
    look = scene.read(["look_east", "look_north"])[:, 0, 0]
    assert_allclose(look, [-level * np.sqrt(3) / 2, -level / 2], atol=1e-4)
    assert not scene.incidence_is_local


@pytest.mark.parametrize(("ending", "local"), [("inc_map", True), ("inc_map_ell", False)])
def test_incidence_without_look_vectors(tmp_path, ending, local):
    scene = open_scene(write_hyp3(tmp_path, changes={"lv_theta": None, ending: 0.6}))
    assert_allclose(scene.read(["incidence_angle"]), 0.6, rtol=1e-6)
    assert (scene.incidence_is_local, scene.auxiliary) == (local, {})


def test_water_fill_and_unreliable_pixels_are_missing(tmp_path):
    land, components, theta = np.ones((3, 6, 8))
    land[0, 0] = components[1, 1] = theta[2, 2] = 0
    changes = {"water_mask": land, "conncomp": components, "lv_theta": theta}
    scene = open_scene(write_hyp3(tmp_path, changes=changes))
    missing = np.isnan(scene.read(["unwrapped_phase", "coherence", "incidence_angle"]))
    assert np.argwhere(missing).tolist() == [[0, 0, 0], [0, 1, 1], [1, 0, 0], [2, 2, 2]]


def test_files_one_by_one_read_as_the_product_does(tmp_path):
    product = write_hyp3(tmp_path, changes={"water_mask": np.eye(6, 8)})
    endings = zip(FEATURES, ("amp", "corr", "unw_phase", "dem", "lv_theta"), strict=True)
    scene = open_scene(layers={name: product / f"{HYP3}_{end}.tif" for name, end in endings})
    assert_allclose(scene.read(), open_scene(product).read())
    assert scene.provenance.interferogram() == PAIR


@pytest.mark.parametrize(
    ("name", "file", "tags", "value"),
    [
        ("inc", "pair_lv_theta.tif", {}, np.pi / 2 - 0.04),
        ("inc", "PAIR_LV_THETA_clipped.TIF", {}, np.pi / 2 - 0.04),
        ("amp", "pair_amp.tif", {"TIFFTAG_SOFTWARE": "GAMMA"}, 0.2),
        ("amp", f"{HYP3}_amp.tif", {}, 0.2),
        ("amp", "site_amp.tif", {}, 0.04),
        ("power", f"{HYP3}_amp.tif", {}, 0.04),
    ],
)
def test_a_lone_file(tmp_path, name, file, tags, value):
    scene = open_scene(layers={name: write_raster(tmp_path / file, [[0.04]], tags=tags)})
    assert_allclose(scene.read(), value, rtol=1e-6)


@pytest.mark.parametrize(("name", "ending"), [("inc", "lv_phi"), ("phase", "los_disp")])
def test_a_file_given_as_another_quantity(tmp_path, name, ending):
    product = write_hyp3(tmp_path, changes={"los_disp": 0.01})
    with pytest.raises(SnowdepthError, match="so it cannot be"):
        open_scene(layers={name: product / f"{HYP3}_{ending}.tif"})


def test_dates_come_from_the_name_without_a_parameter_file(tmp_path):
    product = write_hyp3(tmp_path, name="S1_056072_IW2_20220814_20220907_VV_INT80_E09B")
    next(product.glob("*.txt")).unlink()
    assert open_scene(product).provenance.dates == ("2022-08-14", "2022-09-07")


def test_a_message_names_a_zip_once(tmp_path):
    scene = open_scene(write_hyp3(tmp_path, changes={"amp": None, "corr": 85}, zipped=True))
    for name, cause in {"amplitude": r"no \*_amp.tif", "coherence": r"zip/\*_corr.tif"}.items():
        with pytest.raises(SnowdepthError, match=cause) as refusal:
            scene.check([name])
        assert str(refusal.value).count(HYP3) == 1


def test_two_products_and_a_cut_zip(tmp_path):
    product = write_hyp3(tmp_path)
    shutil.copy(product / f"{HYP3}_unw_phase.tif", product / "other_unw_phase.tif")
    with pytest.raises(SnowdepthError, match="holds 2 HyP3 products"):
        open_scene(product)
    archive = write_hyp3(tmp_path / "b", zipped=True)
    archive.write_bytes(archive.read_bytes()[:900])
    with pytest.raises(SnowdepthError, match="cut short"):
        open_scene(archive)
