"""Rasters on a real S3 server, by s3:// and by a signed address."""

from datetime import timedelta

import numpy as np
import obstore
import pytest
import rasterio
from rasterio.windows import Window

import snowdepth
from snowdepth.scenes.errors import SceneError
from tests.fakes import publish_fake
from tests.live import free_port

PIXELS = np.random.default_rng(0).uniform(0.8, 0.9, (2, 1024, 1024)).astype("float32")


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """If GDAL ever lost the endpoint, its request for Amazon would end on this machine."""
    monkeypatch.setenv("GDAL_HTTPS_PROXY", f"127.0.0.1:{free_port()}")


@pytest.fixture
def raster(tmp_path):
    place = {"crs": "EPSG:32612", "transform": rasterio.Affine(5, 0, 7e5, 0, -5, 4.3e6)}
    layout = {"width": 1024, "height": 1024, "count": 2, "tiled": True, "interleave": "band"}
    with rasterio.open(
        tmp_path / "a.tif", "w", "GTiff", dtype="float32", **place, **layout
    ) as file:
        file.write(PIXELS)
        file.descriptions = "first", "second"
    return tmp_path / "a.tif"


@pytest.mark.parametrize("form", ["{s3}:2", "{s3}:second", "{signed}:2"])
def test_a_remote_raster_maps_as_the_local_one_does(bucket, s3, raster, tmp_path, form):
    objects = s3.client(bucket)
    objects.put("a.tif", raster)
    signed = obstore.sign(objects, "GET", "a.tif", timedelta(minutes=5))
    publish_fake(bucket, centre={"coherence": 0.85})

    def mapped(source):
        with snowdepth.open_scene(layers={"coherence": source}) as scene:
            model = snowdepth.load("fake", bucket)
            snowdepth.map_scene(scene, model, output=tmp_path / "map.tif", overwrite=True)
        with rasterio.open(tmp_path / "map.tif") as file:
            return file.read()

    local = mapped(f"{raster}:2")
    assert np.isfinite(local).all()
    np.testing.assert_array_equal(mapped(form.format(s3=f"{bucket}/a.tif", signed=signed)), local)


def test_only_the_windows_that_are_read_are_fetched(bucket, s3, raster):
    objects = s3.client(bucket)
    objects.put("a.tif", raster)
    with snowdepth.open_scene(layers={"coherence": f"{bucket}/a.tif:1"}) as scene:
        np.testing.assert_array_equal(scene.read(window=Window(0, 0, 9, 9)), PIXELS[:1, :9, :9])
        objects.delete("a.tif")
        with pytest.raises(SceneError, match="out of reach"):
            scene.read(window=Window(900, 900, 9, 9))


def test_refusals_name_the_cause_and_no_secret(bucket, s3):
    with pytest.raises(SceneError, match="Cannot open") as refusal:
        snowdepth.open_scene(layers={"coherence": f"{s3.url}/absent/a.tif?token={'hush' * 99}"})
    assert "hush" not in str(refusal.value)
    with pytest.raises(SceneError, match="part of a HyP3 product"):
        snowdepth.open_scene(layers={"inc": f"{bucket}/pair_lv_theta.tif"})
