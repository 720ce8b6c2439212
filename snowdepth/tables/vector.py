"""GIS files on the user's own disk. GDAL follows what a file points to, so never a stranger's."""

import zipfile
from pathlib import Path

import pyarrow as pa

from snowdepth.errors import MissingExtraError, TableError
from snowdepth.folders import gdal_name, innermost
from snowdepth.tables.shapes import import_shapely
from snowdepth.tables.table import Table
from snowdepth.wording import quoted

VECTOR_SUFFIXES = (".gpkg", ".shp", ".fgb")


def read_vector(path: Path) -> Table:
    """The file's one layer of points, with its shapes as WKT."""
    try:
        import pyogrio
    except ImportError as error:
        raise MissingExtraError(f"Reading {path.name}", "geo") from error
    unreadable = (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, pa.ArrowException)
    try:
        location = gis_location(str(path.absolute()))
        layers = pyogrio.list_layers(location).tolist()
        names = [name for name, kind in layers if "Point" in (kind or "")] or [n for n, _ in layers]
        if len(names) != 1:
            raise TableError(
                f"It must have one layer of points, and has: {quoted(names) or 'none'}. "
                "Save the one that you want as a file of its own."
            )
        # This raises an error where a shapefile's .dbf is cut short. read_arrow would just stop.
        pyogrio.raw.read(location, names[0], columns=[], read_geometry=False, return_fids=True)
        about, read = pyogrio.read_arrow(location, names[0])
        read.validate(full=True)
    except (pa.ArrowInvalid, UnicodeError) as error:
        raise TableError(
            "Its text is not UTF-8, and it states no other encoding. Keep a shapefile's .cpg "
            "beside it, or save it as a GeoPackage."
        ) from error
    except (*unreadable, zipfile.BadZipFile, OSError) as error:
        raise TableError(f"Cannot read it as a GIS file: {gis_fault(error)}") from error
    columns = dict(zip(read.schema.names, read.columns, strict=True))
    if about["geometry_type"] is None:
        return Table(tuple(columns), list(columns.values()), read.num_rows)
    shapely = import_shapely()
    stored = columns.pop(about["geometry_name"] or "wkb_geometry").to_pylist()
    text = shapely.to_wkt(shapely.from_wkb(stored, on_invalid="ignore"), rounding_precision=-1)
    columns["geometry"] = pa.array(text, pa.large_string())
    cells = list(columns.values())
    return Table(tuple(columns), cells, read.num_rows, geometry="geometry", crs=about["crs"])


def gis_location(file: str) -> str:
    """GDAL does not look into the folder that a zip was made of."""
    if not file.lower().endswith(".zip"):
        return file
    with zipfile.ZipFile(file) as archive:
        return gdal_name(innermost(zipfile.Path(archive)))


def gis_fault(error: Exception) -> str:
    """Without GDAL's advice, which is about settings of its own."""
    return str(error).partition("; It might help")[0].partition(" Set SHAPE_")[0]
