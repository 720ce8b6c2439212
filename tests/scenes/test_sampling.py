import gzip
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from rasterio.warp import transform

from snowdepth import SnowdepthError, open_scene, sample_scene
from snowdepth.scenes.thinning import spread_evenly
from snowdepth.tables.provenance import table_provenance
from snowdepth.tables.read import read_file
from tests.scenes.rasters import (
    MOSAIC,
    NORTH,
    PROBES,
    UTM,
    WEST,
    flags,
    grid_at,
    run,
    write_raster,
    write_uavsar,
)


@pytest.fixture
def dem(tmp_path):
    return write_raster(tmp_path / "dem.tif", [[3000, 3001, 3002], [3010, -9999, 3012]])


def test_rows_from_lidar_and_what_was_left_out(tmp_path, dem):
    lidar = write_raster(tmp_path / "lidar.tif", [[0, 150, np.nan, 70], [-5, 80, 90, -9999]])
    table = tmp_path / "t.csv"
    result = run("sample", f"-ldem={dem}", f"--target=snow_depth_cm={lidar}", "-o", table, "--json")
    assert json.loads(result.stdout)["left_out"] == {
        "masked or not covered in elevation": 1,
        "target pixels outside the scene": 1,
    }
    assert "1 rows have a negative depth" in result.stderr
    rows = pd.read_csv(table)
    assert rows[["x", "y", "elevation", "snow_depth"]].to_numpy().tolist() == [
        [WEST + 5, NORTH - 5, 3000, 0],
        [WEST + 15, NORTH - 5, 3001, 1.5],
        [WEST + 5, NORTH - 15, 3010, -0.05],
        [WEST + 25, NORTH - 15, 3012, 0.9],
    ]
    assert_allclose(
        [rows.longitude, rows.latitude], transform(UTM, "EPSG:4326", rows.x, rows.y), atol=1e-8
    )


@pytest.mark.parametrize(
    ("name", "start"), [("a.json.gz", b'{"x":['), ("a.tsv.gz", b"x\ty"), ("a.v2.csv.gz", b"x,y")]
)
def test_a_compressed_table_is_in_the_format_that_its_name_says(tmp_path, dem, name, start):
    with open_scene(layers={"dem": dem}) as scene:
        points = {"x": [WEST + 1], "y": [NORTH - 1], "snow_depth": [1.0]}
        sample_scene(scene, tmp_path / name, points=pd.DataFrame(points))
    assert gzip.decompress((tmp_path / name).read_bytes()).startswith(start)


def test_fine_lidar_is_averaged_with_its_zeros_and_dips(tmp_path, dem):
    lidar = write_raster(tmp_path / "lidar.tif", [[0, -0.1], [0.4, -9999]], grid_at(5))
    sample_scene(open_scene(layers={"dem": dem}), tmp_path / "t.csv", target=lidar)
    assert pd.read_csv(tmp_path / "t.csv").snow_depth.tolist() == [0.1]


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz", ".parquet", ".arrow"])
def test_the_table_records_its_interferogram(tmp_path, suffix):
    scene = open_scene(*write_uavsar(tmp_path), spacing=20)
    lidar = write_raster(
        tmp_path / "l.tif", np.ones((9, 9)), grid_at(0.0001, -108.1, 39.1), "EPSG:4326"
    )
    summary = sample_scene(scene, tmp_path / f"t{suffix}", target=lidar)
    recorded = table_provenance(read_file(summary.table))
    assert recorded == scene.provenance
    assert (recorded.grid_spacing, recorded.wavelength) == (20, 0.238403545)


def test_points_bring_only_their_place_and_depth(tmp_path, dem):
    points = pd.DataFrame(
        {
            "id": range(6),
            "elevation": 1.0,
            "Easting": WEST + np.array([27, 2, 15, 900, np.nan, 2]),
            "Northing": NORTH - np.array([12, 2, 15, 2, 2, 2]),
            "Depth (cm)": [120, 0, 50, 50, 50, -9999],
        }
    )
    summary = sample_scene(open_scene(layers={"dem": dem}), tmp_path / "t.csv", points=points)
    rows = pd.read_csv(summary.table)
    assert rows[["x", "elevation", "snow_depth"]].to_numpy().tolist() == [
        [WEST + 27, 3012, 1.2],
        [WEST + 2, 3000, 0],
    ]
    assert "id" not in rows
    assert list(summary.left_out.values()) == [1, 1, 1, 1]


def test_the_published_probe_file(real_data, tmp_path):
    scene = open_scene(layers={"lidar": real_data(MOSAIC)})
    summary = sample_scene(scene, tmp_path / "t.csv", points=real_data(PROBES), date="2019/2020")
    rows = pd.read_csv(summary.table)
    assert len(rows) == 37_811
    assert np.sqrt(np.mean((rows.lidar - rows.snow_depth) ** 2)) == pytest.approx(0.1626, abs=1e-4)


def test_real_radar_against_real_lidar(real_data, tmp_path):
    product = real_data("uavsar/uavsar_latlon.ann")
    native = sample_scene(
        open_scene(product, spacing=5.4), tmp_path / "a.csv", target=real_data(MOSAIC)
    )
    assert native.rows / (477 * 701) == pytest.approx(0.01, abs=0.002)
    assert "interpolated" in native.notes[0]
    coarse = sample_scene(open_scene(product), tmp_path / "b.csv", target=real_data(MOSAIC))
    assert coarse.scene.grid_spacing == 50 and coarse.rows < native.rows / 50
    fine_rows, coarse_rows = pd.read_csv(native.table), pd.read_csv(coarse.table)
    assert coarse_rows.coherence.std() < fine_rows.coherence.std()
    assert coarse_rows.coherence.mean() == pytest.approx(fine_rows.coherence.mean(), abs=0.03)


def test_the_lidar_clip_with_a_broken_crs(real_data, tmp_path):
    clip = real_data("lidar/ASO_GrandMesa_2020Feb1-2_snowdepth_3m_clip_GMb.tif")
    for scene in [real_data("uavsar/uavsar_latlon.ann")], flags({"mosaic": real_data(MOSAIC)}):
        result = run("sample", *scene, "--target", clip, "-o", tmp_path / "t.csv")
        assert result.exit_code == 1
        assert all(part in result.stderr for part in (clip.name, "not overlap", "179.926 E", "CRS"))
    assert not list(tmp_path.iterdir())


def test_refusals_lose_nothing(tmp_path, dem):
    scene, table = open_scene(layers={"dem": dem}), tmp_path / "t.csv"
    in_cm = write_raster(tmp_path / "cm.tif", np.full((2, 3), 120))
    blank = write_raster(tmp_path / "blank.tif", np.full((2, 3), np.nan))
    table.write_text("mine")
    for options, cause in [
        ({"target": blank}, "overwrite=True"),
        ({"target": in_cm, "overwrite": True}, r"cm\.tif.*centimetres"),
        ({"target": blank, "overwrite": True}, r"No pixel has both a depth from \S+blank\.tif"),
        ({"points": table, "overwrite": True}, "one of the inputs"),
        ({}, "either"),
    ]:
        with pytest.raises(SnowdepthError, match=cause):
            sample_scene(scene, table, **options)
    assert table.read_text() == "mine"
    assert not list(tmp_path.glob(".*"))


def test_thinning_a_raster_of_many_windows_is_even(tmp_path):
    flat = write_raster(tmp_path / "a.tif", np.ones((600, 1200)))
    summary = sample_scene(
        open_scene(layers={"dem": flat}), tmp_path / "t.csv", target=flat, max_rows=1800
    )
    assert summary.left_out == {"thinned evenly to 1,800 rows": 720_000 - 1800}
    rows = pd.read_csv(summary.table)
    counts, _, _ = np.histogram2d(rows.x, rows.y, (6, 3))
    assert counts.min() > 85 and counts.max() < 115


def test_a_cluster_of_probes_does_not_crowd_out_the_lone_ones():
    lone = np.mgrid[100:1000:100, 100:1000:100].reshape(2, -1)
    cluster = np.random.default_rng(0).integers(0, 30, (2, 5000))
    assert set(range(81)) <= set(spread_evenly(*np.hstack([lone, cluster]), 100))


@given(
    st.lists(st.tuples(st.integers(0, 2**31), st.integers(0, 40)), min_size=1), st.integers(1, 9)
)
def test_thinning_keeps_the_count_asked_for(pixels, count):
    chosen = spread_evenly(*np.array(pixels).T, count).tolist()
    assert chosen == sorted(set(chosen))
    assert len({pixels[each] for each in chosen}) == min(count, len(set(pixels)))
    assert len(chosen) == min(count, len(pixels))
