import shutil
import struct

import numpy as np
import pyarrow as pa
import pyogrio
import pytest
import rasterio.shutil
import shapely
from pyarrow import parquet

from snowdepth import SnowdepthError
from snowdepth.scenes.zones.outlines import read_zones
from snowdepth.scenes.zones.summary import summarize_map
from tests.scenes.rasters import NORTH, UTM, WEST, grid_at, write_raster
from tests.scenes.zones.basins import TRUE, box, frame

ONE, TWO = box(5, 5, 100, 95), box(100, 0, 200, 50)


def names_of(source):
    return [zone.name for zone in read_zones(source).zones]


@pytest.fixture
def ones(tmp_path):
    return write_raster(tmp_path / "ones.tif", np.ones((20, 20)))


@pytest.mark.parametrize(
    ("suffix", "crs"),
    [
        ("gpkg", 5070),
        ("shp", 2232),
        ("geojson", 4326),
        ("kml", 4326),
        ("fgb", 3857),
        ("parquet", 4269),
        ("shp.zip", 32613),
    ],
)
def test_every_format_and_crs_gives_the_same_totals(ones, tmp_path, suffix, crs):
    zones, path = frame(ONE, TWO, Name=["007", "Río"]).to_crs(crs), tmp_path / f"zones.{suffix}"
    driver = {"kml": "KML", "shp.zip": "ESRI Shapefile"}.get(suffix)
    zones.to_parquet(path) if suffix == "parquet" else zones.to_file(path, driver=driver)
    volumes = summarize_map(ones, path).set_index("zone").volume_m3.to_dict()
    assert volumes == pytest.approx({"007": 95 * 90 * TRUE, "Río": 5000 * TRUE}, rel=1e-4)


def test_a_zipped_folder_whose_shapefile_states_no_encoding(tmp_path):
    (folder := tmp_path / "basins").mkdir()
    frame(ONE, name=["Río"]).to_file(folder / "a.shp", encoding="cp1252")
    (folder / "a.cpg").unlink()
    assert names_of(shutil.make_archive(folder, "zip", tmp_path, "basins")) == ["Río"]


def test_curves_and_measures_as_arcgis_saves_them(ones, tmp_path):
    left, right = ((WEST + x, NORTH - 100) for x in (50, 150))
    # WKB of a CurvePolygon with one CircularString, and of a Polygon M.
    circle = struct.pack("<BIIBII6d", 1, 10, 1, 1, 8, 3, *left, *right, *left)
    corners = np.pad(shapely.get_coordinates(TWO), ((0, 0), (0, 1)))
    measured = struct.pack("<BIII15d", 1, 2003, 1, 5, *corners.ravel())
    shapes = pa.table({"shape": [circle, measured]})
    options = {"geometry_name": "shape", "geometry_type": "Unknown", "crs": UTM}
    pyogrio.write_arrow(shapes, path := tmp_path / "a.gpkg", **options)
    areas = summarize_map(ones, path).area_m2 / TRUE
    assert areas.tolist() == pytest.approx([np.pi * 50**2, 5000], rel=1e-3)


def test_shapes_are_merged_only_by_a_column_that_was_asked_for(ones):
    zones = frame(ONE, TWO, ONE, id=[4, 5, 6], name=["Bear", "Bear", None], huc=[7.0, 7.0, 7.0])
    assert names_of(zones) == ["Bear (1)", "Bear (2)", "unnamed (3)"]
    assert names_of(frame(ONE, TWO).geometry) == ["1", "2"]
    assert names_of(zones.dissolve("name")) == ["Bear"]
    (row,) = summarize_map(ones, zones, zone_column="HUC").itertuples()
    assert (row.zone, row.area_m2) == ("7", pytest.approx((95 * 90 + 5000) * TRUE, rel=1e-4))


def test_a_numbered_name_never_joins_a_shape_that_is_called_so():
    zones = frame(ONE, TWO, ONE, name=["Bear (2)", "Bear", "Bear"])
    assert names_of(zones) == ["Bear (2) (1)", "Bear (2) (2)", "Bear (3)"]


@pytest.mark.parametrize(
    "geo", ["{cut", "[]", *(f'{{"primary_column":"{x}","columns":{{"{x}":{{}}}}}}' for x in "ab")]
)
def test_parquet_whose_notes_lead_to_no_shapes_is_refused(tmp_path, geo):
    parquet.write_table(pa.table({"a": [1]}, metadata={"geo": geo}), tmp_path / "zones.parquet")
    with pytest.raises(SnowdepthError, match="not GeoParquet"):
        read_zones(tmp_path / "zones.parquet")


def test_a_shape_that_is_no_polygon_is_named_though_its_zone_has_others(ones):
    zones = frame(ONE, None, TWO.centroid, name=["Bear", "Bear", "gauge"])
    totals = summarize_map(ones, zones, zone_column="name")
    assert totals.zone.tolist() == ["Bear"]
    assert "in no total (2): 'Bear', 'gauge'." in totals.attrs["notes"][-1]


def test_an_outline_that_crosses_itself_counts_both_lobes(ones):
    corners = shapely.get_coordinates(box(0, 0, 100, 100))
    bow = shapely.Polygon(corners[[0, 2, 1, 3]])
    assert summarize_map(ones, frame(bow)).area_m2[0] == pytest.approx(5000 * TRUE, rel=1e-4)


def test_a_mask_on_another_grid_covers_parts_of_pixels(ones, tmp_path):
    codes = np.zeros((1100, 30))
    codes[:10, :10], codes[1000:1050, :5], codes[20:, 20:] = 3, 12, 255
    mask = write_raster(tmp_path / "mask.tif", codes, grid_at(0.15), dtype="uint8", nodata=255)
    volumes = summarize_map(ones, mask).set_index("zone").volume_m3.to_dict()
    assert volumes == pytest.approx({"3": 2.25 * TRUE, "12": 5.625 * TRUE}, rel=1e-4)


def test_a_geopackage_may_hold_a_mask(tmp_path):
    mask = write_raster(tmp_path / "mask.tif", [[3, 3], [0, 0]], dtype="int16", nodata=0)
    rasterio.shutil.copy(mask, tmp_path / "mask.gpkg", driver="GPKG")
    assert names_of(tmp_path / "mask.gpkg") == names_of(mask) == ["3"]


def test_a_layer_is_picked_by_name(tmp_path):
    path = tmp_path / "both.gpkg"
    frame(ONE.centroid).to_file(path, layer="gauges")
    frame(ONE).to_file(path, layer="basins")
    assert len(read_zones(path).zones) == 1
    frame(ONE, TWO).to_file(path, layer="parts")
    assert len(read_zones(f"{path}:parts").zones) == 2
    with pytest.raises(SnowdepthError, match="LAYER, from: 'basins', 'parts'"):
        read_zones(path)


def test_what_is_not_zones_is_refused_with_its_cause(tmp_path):
    frame(ONE.centroid).to_file(tmp_path / "points.geojson")
    (tmp_path / "cut.geojson").write_text('{"type": "FeatureCollection", "features": [{')
    frame(ONE).to_file(cut := tmp_path / "cut.gpkg")
    cut.write_bytes(cut.read_bytes()[:20_000])
    (tmp_path / "rows.csv").write_text("a,b\n1,2\n")
    (tmp_path / "metres.geojson").write_text(shapely.to_geojson(ONE))
    for source, cause in [
        (tmp_path / "points.geojson", "points or lines"),
        (tmp_path / "cut.geojson", "Cannot read"),
        (cut, "as a GIS file.*malformed"),
        (tmp_path / "absent.parquet", "Cannot read"),
        (tmp_path / "rows.csv", "no shapes"),
        (tmp_path / "absent.gpkg", "No such file"),
        (tmp_path / "metres.geojson", "should be in longitude and latitude"),
        (frame(ONE, crs=None), "have no CRS"),
        (frame(None), "no polygons"),
        (write_raster(tmp_path / "depth.tif", [[0.5, 1]]), "not a mask"),
        (write_raster(tmp_path / "empty.tif", [[0, 0]]), "no zone"),
    ]:
        with pytest.raises(SnowdepthError, match=cause):
            read_zones(source)
    assert read_zones(tmp_path / "metres.geojson", crs="EPSG:32612").zones[0].crs.to_epsg() == 32612
    with pytest.raises(SnowdepthError, match="Its columns: 'name'"):
        read_zones(frame(ONE, name=["a"]), "basin")
