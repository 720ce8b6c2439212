import numpy as np
import pytest
import shapely
from affine import Affine
from pyproj import Geod

from snowdepth import SnowdepthError
from snowdepth.scenes.zones.summary import summarize_map
from tests.scenes.rasters import grid_at, write_raster
from tests.scenes.zones.basins import TRUE, box, frame


def geodesic_area(zones):
    dense = (
        zones.segmentize(zones.length.max() / 2000) if zones.crs.is_projected else zones.geometry
    )
    outline = shapely.segmentize(dense.to_crs(4326).iloc[0], 0.002)
    return abs(Geod(ellps="WGS84").geometry_area_perimeter(outline)[0])


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        (4326, Affine(0.05, 0, -109, 0, -0.05, 62)),
        (4326, Affine(0.05, 0, 251, 0, 0.05, 57)),  # longitudes to 360, and south up
        (3857, Affine(5000, 0, -12.2e6, 0, -5000, 8.6e6)),
        (2232, Affine(300, 100, 3e6, 100, -300, 1.7e6)),  # feet, and rotated
    ],
)
def test_areas_are_true_on_any_grid(tmp_path, crs, transform):
    path = write_raster(tmp_path / "map.tif", np.full((100, 100), 2), transform, f"EPSG:{crs}")
    outline = shapely.Polygon([transform @ xy for xy in [(3.3, 4), (90, 20.5), (40.2, 97)]])
    if transform.c == 251:
        outline = shapely.transform(outline, lambda xy: xy - (360, 0))
    zones = frame(outline, crs=crs)
    (row,) = summarize_map(path, zones).itertuples()
    assert row.covered_share == 1
    assert (row.area_m2, row.volume_m3 / 2) == pytest.approx((geodesic_area(zones),) * 2, rel=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_each_pixel_counts_by_its_part_in_the_zone(tmp_path, seed):
    random = np.random.default_rng(seed)
    depth = random.uniform(0, 3, (12, 530)).astype(np.float32)  # across two windows
    points = shapely.points(
        random.uniform(*np.reshape(box(4700, -20, 5400, 140).bounds, (2, 2)), (9, 2))
    )
    outline = shapely.union_all(shapely.buffer(points, 90)) - shapely.buffer(points[0], 33)
    parts = [[box(10 * x, 10 * y, 10 * x + 10, 10 * y + 10) for x in range(530)] for y in range(12)]
    inside = shapely.area(shapely.intersection(parts, outline))
    (row,) = summarize_map(write_raster(tmp_path / "map.tif", depth), frame(outline)).itertuples()
    assert row.covered_volume_m3 == pytest.approx((inside * depth).sum() * TRUE, rel=1e-4)
    assert row.covered_share == pytest.approx(inside.sum() / outline.area, rel=1e-5)


def test_a_zone_across_the_antimeridian(tmp_path):
    transform = Affine(0.01, 0, 179.5, 0, -0.01, 66)
    path = write_raster(tmp_path / "map.tif", np.ones((50, 100)), transform, "EPSG:4326")
    halves = shapely.box(179.8, 65.6, 180, 65.9), shapely.box(-180, 65.6, -179.8, 65.9)
    opposite = shapely.box(-1, 65, 1, 66)
    table = summarize_map(path, frame(shapely.MultiPolygon(halves), opposite, crs=4326))
    assert table.covered_share.tolist() == [1, 0]
    assert table.area_m2[0] == pytest.approx(2 * geodesic_area(frame(halves[0], crs=4326)), 1e-4)


def test_ground_off_the_map_is_in_the_area_and_in_its_band(tmp_path):
    path = write_raster(tmp_path / "map.tif", np.ones((10, 10)))
    dem = write_raster(tmp_path / "dem.tif", [[3010] * 10 + [3110] * 5] * 10)
    zones = frame(box(0, 0, 200, 100), box(0, 0, 300_000, 300_000), box(900, 0, 1000, 100))
    table = summarize_map(path, zones)
    assert table.covered_share.tolist() == pytest.approx([0.5, 0, 0], abs=1e-5)
    assert table.volume_m3.tolist() == pytest.approx(
        [20_000 * TRUE, np.nan, np.nan], 1e-4, nan_ok=True
    )
    assert table.area_m2[1] == pytest.approx(geodesic_area(zones[1:2]), rel=1e-4)
    bands = summarize_map(path, zones[:1], dem=dem, bands=100)
    assert bands.elevation_from_m.fillna(0).tolist() == [0, 3000, 3100]
    assert (bands.area_m2 / TRUE).tolist() == pytest.approx([5000, 10_000, 5000], rel=1e-4)


def test_zones_that_all_miss_the_map_are_a_mistake(tmp_path):
    path = write_raster(tmp_path / "map.tif", np.ones((10, 10)), grid_at())
    with pytest.raises(SnowdepthError, match=r"No zone touches .* first zone near 0.500 N, 160.5"):
        summarize_map(path, frame(shapely.box(160, 0, 161, 1), crs=4326))
