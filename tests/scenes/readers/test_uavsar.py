import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from snowdepth import SnowdepthError, open_scene
from snowdepth.scenes.readers.uavsar import parse_annotation
from tests.scenes.rasters import annotation, write_raster, write_uavsar


def test_the_real_crop_has_the_right_corner_and_values(real_data):
    scene = open_scene(real_data("uavsar/uavsar_latlon.ann"))
    assert (scene.grid.height, scene.grid.width) == (477, 701)
    assert scene.grid.transform @ (0, 0) == pytest.approx((-108.1282329, 39.07115322), abs=1e-9)
    pixel = scene.read(["amplitude", "coherence", "wrapped_phase"])[:, 100, 200]
    assert pixel == pytest.approx([0.37302268, 0.25926048, 0.6424963], abs=1e-7)
    assert scene.provenance.interferogram() == (
        "UAVSAR, HH, 23.8 cm, 2020-02-01T02:13:16 to 2020-02-12T16:47:20"
    )
    with pytest.raises(SnowdepthError, match=r"lacks unwrapped_phase.*no uavsar_latlon\.unw\.grd"):
        scene.read(["unwrapped_phase"])


def test_a_truncated_grd(real_data, tmp_path):
    shutil.copyfile(real_data("uavsar/uavsar_latlon.ann"), tmp_path / "a.ann")
    (tmp_path / "a.cor.grd").write_bytes(bytes(1000))
    with pytest.raises(SnowdepthError, match=r"a\.cor\.grd has 1,000 bytes.*477 x 701.*truncated"):
        open_scene(tmp_path / "a.ann")


def test_size_and_origin_come_together_from_the_set_that_fits(tmp_path):
    pair, _ = write_uavsar(tmp_path)
    stale = {"Latitude Lines": 99, "Longitude Samples": 99, "Starting Latitude": 50}
    stale |= {"Starting Longitude": -100, "Latitude Spacing": -1, "Longitude Spacing": 1}
    lines = "".join(f"Ground Range Data {key} (-) = {value}\r\n" for key, value in stale.items())
    pair.write_text(lines + pair.read_text())
    assert open_scene(pair).grid.transform @ (0.5, 0.5) == pytest.approx((-108.1, 39.1))


def test_incidence_has_its_own_annotation_and_grid(tmp_path):
    pair, polsar = write_uavsar(tmp_path)
    inc = polsar.with_suffix(".inc")
    for scene in (
        open_scene(polsar, pair),
        open_scene(pair, inc),
        open_scene(pair, layers={"inc": inc}),
    ):
        expected = np.tile(0.75 + 0.005 * np.arange(30), (20, 1))
        assert_allclose(scene.read(["incidence_angle"])[0], expected, atol=1e-6)
        assert scene.provenance.dates[0].startswith("2020-02-01")


def test_zero_and_minus_10000_are_missing(tmp_path):
    (tmp_path / "a.ann").write_text(annotation("grd", 1, 3))
    np.array([0, -10000, 3000], "<f4").tofile(tmp_path / "a.hgt.grd")
    assert_allclose(open_scene(tmp_path / "a.ann").read(), [[[np.nan, np.nan, 3000]]])


def test_files_are_found_under_the_names_in_the_annotation(tmp_path):
    (tmp_path / "a.ann").write_text(
        annotation("grd", 1, 1) + "Ground Range Correlation (&) = b.cor.grd ; x"
    )
    np.float32(0.5).tofile(tmp_path / "b.cor.grd")
    assert open_scene(tmp_path / "a.ann").read() == 0.5
    assert open_scene(layers={"cor": tmp_path / "b.cor.grd"}).read() == 0.5


def test_a_named_layer_replaces_the_products(tmp_path):
    pair, _ = write_uavsar(tmp_path)
    mine = write_raster(tmp_path / "mine.tif", [[0.5]])
    assert open_scene(pair, layers={"cor": mine}).layers["coherence"].file == str(mine)


def test_what_cannot_be_opened(tmp_path):
    pair, _ = write_uavsar(tmp_path)
    np.ones((20, 30), "<c8").tofile(tmp_path / "pair.int.grd")
    for name in ("lone.ann", "orphan.cor.grd", "blank.ann", "blank.cor.grd"):
        (tmp_path / name).write_bytes(b"\xff\0\0\0")
    for products, layers, cause in [
        ([], {"phase": tmp_path / "pair.int.grd"}, r"pair\.int\.grd.*wrapped"),
        ([], {"cor": tmp_path / "orphan.cor.grd"}, r"orphan\.ann"),
        ([tmp_path / "lone.ann"], {}, r"lone\.ann has none of its files"),
        ([tmp_path / "blank.ann"], {}, r"blank\.ann states no ground-range grid"),
        ([tmp_path / "pair.cor.grd"], {}, "layers="),
        ([pair, pair], {}, "given twice"),
    ]:
        with pytest.raises(SnowdepthError, match=cause):
            open_scene(*products, layers=layers)


@given(
    key=st.text("abc ._", min_size=1).map(str.strip).filter(bool),
    unit=st.sampled_from(["", "(&)", " (deg/pixel)", "  (hz,hz,hz)  "]),
    value=st.text("ab1 =/?-.()").map(str.strip),
    comment=st.sampled_from(["", " ; a = b ; (c)"]),
)
def test_annotation_lines(key, unit, value, comment):
    text = f"; a = comment\n\n{key}{unit} = {value}{comment}\r\n"
    assert parse_annotation(text) == {key: value}


@pytest.mark.parametrize("prefix", ["inc", "hgt", "grd_pwr", "grd_mag", "grd"])
def test_incidence_opens_under_whichever_keys_fit(tmp_path, prefix):
    others = "".join(annotation(each, 9, 9, north=10) for each in ("inc", "hgt", "grd_pwr"))
    (tmp_path / "line.ann").write_text(others + annotation(prefix, 4, 5))
    np.full((4, 5), 0.8, "<f4").tofile(tmp_path / "line.inc")
    scene = open_scene(tmp_path / "line.ann")
    assert_allclose(scene.read(["incidence_angle", "latitude"])[:, 0, 0], [0.8, 39.1])
    assert scene.incidence_is_local


def test_a_version_1_annotation_has_its_dates(tmp_path):
    pair, _ = write_uavsar(tmp_path)
    expected = open_scene(pair).provenance
    pair.write_text(pair.read_text().replace("Start Time", "Time"))
    assert open_scene(pair).provenance == expected
    assert [each.day for each in open_scene(pair).passes] == [1, 12]
    pair.write_text(pair.read_text().replace(" 02:13:16 UTC", "").replace(" UTC", ""))
    assert open_scene(pair).provenance.dates == ("2020-02-01", "2020-02-12T16:47:20")
