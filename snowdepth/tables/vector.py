"""GIS files on the user's own disk. GDAL follows what a file points to, so never a stranger's."""

from pathlib import Path

import pyarrow as pa

from snowdepth.errors import MissingExtraError, TableError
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
        layers = pyogrio.list_layers(path.absolute()).tolist()
        names = [name for name, kind in layers if "Point" in (kind or "")] or [n for n, _ in layers]
        if len(names) != 1:
            raise TableError(
                f"It must have one layer of points, and has: {quoted(names) or 'none'}. "
                "Save the one that you want as a file of its own."
            )
        about, read = pyogrio.read_arrow(path.absolute(), layer=names[0])
        read.validate(full=True)
    except (*unreadable, OSError, UnicodeError) as error:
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


def gis_fault(error: Exception) -> str:
    """Without GDAL's advice, which is about settings of its own."""
    return str(error).partition("; It might help")[0].partition(" Set SHAPE_")[0]
