import shutil
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose

from snowdepth import SnowdepthError, open_scene
from tests.scenes.rasters import write_raster, write_uavsar


@pytest.mark.parametrize("zipped", [False, True])
def test_geotiffs_named_for_their_layers(tmp_path, zipped):
    (folder := tmp_path / "pair").mkdir()
    tags = {"scene_dates": "2021-02-03T06:00:00-07:00/2021-02-15", "scene_wavelength": "0.24"}
    write_raster(folder / "unwrapped_phase.tif", [[1, 2]], tags=tags)
    write_raster(folder / "Inc_deg.TIFF", [[45, 45]])
    write_raster(folder / "conncomp.tif", [[2, 0]], dtype="uint8")
    for other in ("lidar_depth.tif", "snow_depth.tif", "slope.tif"):
        write_raster(folder / other, [[1, 1]])
    (folder / "._coherence.tif").write_text("")
    scene = open_scene(shutil.make_archive(folder, "zip", folder) if zipped else folder)
    assert list(scene.layers) == ["incidence_angle", "unwrapped_phase"]
    assert_allclose(scene.read()[:, 0], [[np.pi / 4] * 2, [1, np.nan]], rtol=1e-6)
    assert_allclose(scene.read(["connected_component", "conncomp"])[:, 0], [[2, np.nan]] * 2)
    assert [f"{each:%d %H %Z}" for each in scene.passes] == ["03 13 UTC", "15 00 UTC"]
    assert (scene.provenance.wavelength, scene.incidence_is_local) == (0.24, True)
    assert "also holds 'slope.tif'. To use" in scene.notes[0]
    with pytest.raises(SnowdepthError, match=r"has slope\.tif, which is read only when"):
        scene.read(["slope"])


def zipped_phase(folder, name, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path := folder / "pair.zip", "w", method) as archive:
        archive.writestr(name, write_raster(folder / "a.tif", [[1.5, 2.5]]).read_bytes())
    return path


def test_a_zip_from_powershell_has_backslashes(tmp_path):
    scene = open_scene(zipped_phase(tmp_path, "winter\\pair\\unwrapped_phase.tif"))
    assert scene.read(["unwrapped_phase"]).tolist() == [[[1.5, 2.5]]]


def test_a_zip_with_a_changed_pixel_is_refused(tmp_path):
    path = zipped_phase(tmp_path, "unwrapped_phase.tif")
    good, bad = (np.float32([1.5, second]).tobytes() for second in (2.5, 3.5))
    path.write_bytes(path.read_bytes().replace(good, bad))
    with pytest.raises(SnowdepthError, match=r"damaged, at unwrapped_phase\.tif"):
        open_scene(path)


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_that_gdal_cannot_read_says_why(tmp_path, method):
    with pytest.raises(SnowdepthError, match=r"bzip2 or LZMA\. Unzip it"):
        open_scene(zipped_phase(tmp_path, "unwrapped_phase.tif", method))


@pytest.mark.parametrize("dates", ["", "2017-02", "2021-02/2021-03", "soon/later"])
def test_passes_are_unknown_without_two_days(tmp_path, dates):
    write_raster(tmp_path / "phase.tif", [[1]], tags={"scene_dates": dates})
    assert open_scene(tmp_path).passes is None


def test_a_folder_that_is_no_product(tmp_path):
    with pytest.raises(SnowdepthError, match="no GeoTIFF named for a layer"):
        open_scene(tmp_path)
    write_uavsar(tmp_path)
    with pytest.raises(SnowdepthError, match=r"holds 'pair\.ann', 'polsar\.ann'\. Give such"):
        open_scene(tmp_path)
