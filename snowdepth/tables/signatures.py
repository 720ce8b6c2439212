"""Files that are given as a table and are not one, told by their first bytes."""

import re

from snowdepth.errors import TableError

NOT_UTF8 = "The table is not UTF-8 text{}. Save it as CSV UTF-8."

_RASTER = "not a table. `snowdepth sample` makes a table from rasters, and `map` answers for them."
_ON_DISK = (
    "which is read only from a file whose name ends in {}. GeoJSON and GeoParquet go anywhere."
)
_REFUSALS = {
    rb"II[*+]\0|MM\0[*+]": f"This is a TIFF raster, {_RASTER}",
    rb"\x89HDF\r\n|CDF[\x01\x02\x05]": f"This is an HDF5 or NetCDF file, {_RASTER}",
    rb"SQLite format 3\0": f"This is a database or a GeoPackage, {_ON_DISK.format('.gpkg')}",
    rb"\0\0\x27\x0a": f"This is part of a shapefile, {_ON_DISK.format('.shp')}",
    rb"fgb\x03": f"This is FlatGeobuf, {_ON_DISK.format('.fgb')}",
    rb"\xd0\xcf\x11\xe0": "This is an .xls workbook, or a locked one. Save it as .xlsx or as CSV.",
    rb"\x1f\x8b": "The table is compressed. Unpack it, or send it with Content-Encoding: gzip.",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": (
        "The table is compressed, and not with gzip. Unpack it first."
    ),
    rb"\x89PNG|\xff\xd8\xff|%PDF-": "This is a picture or a PDF, not a table.",
    rb"\x93NUMPY|\x80[\x02-\x05]": "This is a NumPy array or a pickle. Save it as CSV or Parquet.",
    rb"LASF[\0-\x1f]": "This is a lidar point cloud. Grid it into a raster of depths first.",
    rb"(?i:(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html|kml|gpx))": (
        "This is XML or a web page, not a table. Save its rows as CSV, or its points as GeoJSON."
    ),
    rb"(?://|/\*|```)[^\n]*\n\s*(?:\{|\[\s*\{)": "Remove the line of text above the JSON.",
    rb"(?:\xff\xfe|\xfe\xff)?\0?[{\[]\0": "The JSON is not UTF-8 but UTF-16. Save it as UTF-8.",
    rb"\xff\xfe|\xfe\xff": NOT_UTF8.format(" but UTF-16"),
}
_ANY = re.compile(b"|".join(b"(%b)" % form for form in _REFUSALS))


def refuse_other_files(head: bytes) -> None:
    if found := _ANY.match(head):
        raise TableError(list(_REFUSALS.values())[(found.lastindex or 0) - 1])
