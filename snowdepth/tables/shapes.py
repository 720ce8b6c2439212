"""Points in one column: WKT, WKB, GeoJSON, GeoArrow or Shapely's own objects."""

import re
from typing import Any

import numpy as np
import orjson

from snowdepth.arrays import Floats
from snowdepth.errors import MissingExtraError, TableError
from snowdepth.tables.table import Table
from snowdepth.tables.values import read_text

# WKB comes as its hexadecimal digits, as any binary column does.
_WKB = r"0[01][0-9a-f]{40}"
_POINT = re.compile(
    rf'(srid=\d+;)?(multi)?point ?z?m? ?\(|{_WKB}$|{_WKB}[0-9a-f]{{8}}|\{{.*"point"', re.IGNORECASE
)
_SAMPLE_ROWS = 100


def import_shapely() -> Any:
    try:
        import shapely
    except ImportError as error:
        raise MissingExtraError("Reading a column of shapes", "geo") from error
    return shapely


def find_shapes(table: Table) -> int | None:
    """The column that the format declares, or else the first that holds points as text."""
    if table.geometry in table.names:
        return table.names.index(table.geometry)
    for position, name in enumerate(table.names):
        if re.search(r"(?i)geo|wk[tb]|shape|point|location|position|coord", name):
            cells = read_text(table, position, _SAMPLE_ROWS)
            if any(_POINT.match(cell.strip()[:200]) for cell in cells):
                return position
    return None


def read_points(table: Table, position: int) -> tuple[Floats, str | None]:
    """x and y as (2, rows), NaN where there is no point; and their CRS, if it is stated."""
    shapely = import_shapely()
    cells = np.array([" ".join(cell.split()) for cell in read_text(table, position)], object)
    first = next(filter(None, cells), "")
    if first.startswith('{"x"'):  # GeoArrow's struct
        pairs = [orjson.loads(cell or "{}") for cell in cells]
        return np.array([[pair.get(axis) for pair in pairs] for axis in "xy"], float), table.crs
    codes = {int(found[1]) for cell in cells if (found := re.match(r"(?i)srid=(\d+);", cell))}
    if first.startswith("{"):
        shapes = shapely.from_geojson(cells, on_invalid="ignore")
    elif re.match(_WKB, first, re.IGNORECASE):
        shapes = shapely.from_wkb(cells, on_invalid="ignore")
    else:
        shapes = shapely.from_wkt([cell.rpartition(";")[2] for cell in cells], on_invalid="ignore")
    codes = {*codes, *np.unique(shapely.get_srid(shapes)).tolist()} - {0, -1}
    name, lone = table.names[position], shapely.get_num_coordinates(shapes) == 1
    if len(codes) > 1:
        raise TableError(f"The points in {name!r} are in several CRSs. Put them all in one.")
    places = np.full((2, table.rows), np.nan)
    places[:, lone] = shapely.get_coordinates(shapes[lone]).T
    return places, f"EPSG:{codes.pop()}" if codes else table.crs
