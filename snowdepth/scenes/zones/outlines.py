"""The zones to total: polygons from a GIS file or a GeoDataFrame, or the codes of a mask raster."""

import os
import re
import warnings
import zipfile
from collections import Counter, defaultdict
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyogrio
import shapely
from affine import Affine
from pyarrow import parquet
from rasterio import features
from rasterio.crs import CRS
from rasterio.errors import CRSError

from snowdepth.addresses import is_address, local_path
from snowdepth.arrays import Array
from snowdepth.errors import LimitError
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.readers.raster import open_raster
from snowdepth.scenes.readers.raster_source import split_band
from snowdepth.tables.arrow.geo_metadata import declared_shapes
from snowdepth.tables.vector import gis_fault, gis_location
from snowdepth.wording import option, quoted

_MOST_ZONES = 100_000
_MOST_PATCHES = 500_000
# The columns that name a zone, best first.
_NAMING = (r"name|zone|basin|watershed|catchment", r".*name.*|label|title", r"huc_?\d*|(.*_)?id")
_WKB_TYPES = (pa.binary(), pa.large_binary(), pa.binary_view())
_UNREADABLE = (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, pa.ArrowException)


class Zone(NamedTuple):
    name: str
    polygons: Array  # which never overlap
    crs: CRS


class _Features(NamedTuple):
    shapes: Array
    columns: dict[str, list[Any]]
    crs: Any


class Outlines(NamedTuple):
    zones: list[Zone]
    left_out: list[str]  # the names of shapes that are not polygons, or could not be read


def read_zones(source: Any, column: str | None = None, crs: str | None = None) -> Outlines:
    """`source` is FILE, FILE:LAYER or a GeoDataFrame. Shapes that agree in `column` are merged."""
    if isinstance(source, pd.DataFrame | pd.Series) and hasattr(source, "crs"):
        # `dissolve` leaves the names in the index.
        index = {x: source.index.get_level_values(x).tolist() for x in source.index.names if x}
        source = source.to_frame() if isinstance(source, pd.Series) else source
        columns = index | source.drop(columns=source.geometry.name).to_dict("list")
        read = _Features(source.geometry.to_numpy(), columns, source.crs)
        return _named_zones("the GeoDataFrame", read, column, crs)
    if not isinstance(source, str | os.PathLike):
        raise SceneError(f"Zones are a file or a GeoDataFrame, not a {type(source).__name__}.")
    file, layer = split_band(os.fspath(source))
    is_remote_raster = is_address(file) and ".tif" in file.lower()
    if not is_remote_raster:
        local_path(file)
    try:
        if file.lower().endswith((".parquet", ".geoparquet")):
            return _named_zones(file, _read_geoparquet(file), column, crs)
        with warnings.catch_warnings():
            # Of M values, which are not needed, and of a zipped GeoPackage's name.
            warnings.filterwarnings("ignore", "Measured|.* GPKG application_id")
            if not is_remote_raster and (layers := _polygon_layers(file)):
                return _named_zones(file, _read_layer(file, layers, layer), column, crs)
    except (*_UNREADABLE, zipfile.BadZipFile, UnicodeError, OSError) as error:
        raise SceneError(f"Cannot read {file} as a GIS file: {gis_fault(error)}") from error
    if column or crs:
        given = option("zone_column" if column else "zones_crs")
        raise SceneError(f"{given} is for a file of polygons, which {file} is not.")
    return Outlines(_mask_zones(os.fspath(source)), [])


def _polygon_layers(file: str) -> list[str]:
    """Empty for a raster."""
    if file.lower().endswith(".nc"):  # which GDAL may also list as a table
        return []
    try:
        layers = pyogrio.list_layers(gis_location(file)).tolist()
    except pyogrio.errors.DataSourceError as error:
        # A GeoPackage that holds only a raster is "not recognized".
        is_damaged = file.lower().endswith(".gpkg") and "not recognized" not in str(error)
        if is_damaged or re.search(r"(?i)\.(shp|(geo)?json|km[lz]|fgb|gml|zip)$", file):
            raise
        return []
    names = [name for name, kind in layers if re.search("Polygon|Unknown|Collection", kind or "")]
    if layers and not names:
        held = "points or lines" if any(kind for _, kind in layers) else "no shapes"
        raise SceneError(f"{file} holds {held}. Zones are polygons, or a mask raster.")
    return names


def _read_layer(file: str, layers: list[str], layer: str | None) -> _Features:
    if (layer is None and len(layers) > 1) or layer not in (None, *layers):
        raise SceneError(f"Pick the zones as {file}:LAYER, from: {quoted(layers)}.")
    # Unlike read_arrow, this straightens ArcGIS's curves, and reads text that is not UTF-8.
    about, _, shapes, cells = pyogrio.raw.read(
        gis_location(file), layer=layer or layers[0], datetime_as_string=True
    )
    columns = {name: each.tolist() for name, each in zip(about["fields"], cells, strict=True)}
    return _Features(_shapes(shapes), columns, about["crs"])


def _read_geoparquet(file: str) -> _Features:
    table = parquet.read_table(file)
    geometry, crs = declared_shapes(table.schema)
    kinds = {each.name: getattr(each.type, "storage_type", each.type) for each in table.schema}
    if geometry is None or kinds.get(geometry) not in _WKB_TYPES:
        raise SceneError(f"{file} is not GeoParquet with its shapes as WKB.")
    columns = table.to_pydict()
    return _Features(_shapes(columns.pop(geometry)), columns, crs)


def _shapes(wkb: Any) -> Array:
    return np.asarray(shapely.from_wkb(np.array(wkb, object), on_invalid="fix"))


def _named_zones(file: str, read: _Features, column: str | None, crs: str | None) -> Outlines:
    _check_count(file, len(read.shapes))
    # Hand-drawn outlines often cross themselves.
    shapes = shapely.make_valid(read.shapes, method="structure", keep_collapsed=False)
    drawn = shapely.area(shapes) > 0
    if not drawn.any():
        raise SceneError(f"There are no polygons in {file}.")
    system = _crs(file, crs or read.crs, shapely.total_bounds(shapes[drawn]))
    names, groups = _names(file, read, column), defaultdict(list)
    for at in np.flatnonzero(drawn):
        groups[names[at]].append(shapes[at])
    zones = [Zone(name, polygons_of(shapely.union_all(x)), system) for name, x in groups.items()]
    return Outlines(zones, [names[at] for at in np.flatnonzero(~drawn)])


def polygons_of(shapes: Any) -> Array:
    parts: Array = shapely.get_parts(shapely.get_parts(shapes))
    return np.compress(shapely.area(parts) > 0, parts)


def _crs(file: str, stated: Any, bounds: Array) -> CRS:
    advice = f"Give their CRS, such as {option('zones_crs', 'EPSG:32613')}."
    try:
        crs = stated and CRS.from_user_input(stated)
    except CRSError as error:
        raise SceneError(f"The zones' CRS is not one that GDAL knows. {advice}") from error
    if not crs or not (crs.is_geographic or crs.is_projected):
        raise SceneError(f"The zones in {file} have no CRS. {advice}")
    if crs.is_geographic and (np.abs(bounds) > (360, 90, 360, 90)).any():
        raise SceneError(
            f"The zones in {file} should be in longitude and latitude, in that order, but they "
            f"reach {bounds[2]:.7g}, {bounds[3]:.7g}. {advice}"
        )
    return crs


def _names(file: str, read: _Features, column: str | None) -> list[str]:
    """Unless `column` says so, two shapes are never one zone: many creeks share a name."""
    filled = {name: cells for name, cells in read.columns.items() if any(map(_text, cells))}
    if column is None:
        found = [name for each in _NAMING for name in filled if re.fullmatch(each, str(name), re.I)]
        found += [name for name, cells in filled.items() if isinstance(cells[0], str)]
    elif not (found := [name for name in filled if str(name).casefold() == column.casefold()]):
        listed = quoted(list(map(str, filled))) or "none"
        raise SceneError(f"There are no names under {column!r} in {file}. Its columns: {listed}.")
    cells = filled[found[0]] if found else range(1, len(read.shapes) + 1)
    names = [_text(cell) or f"unnamed ({number})" for number, cell in enumerate(cells, 1)]
    # More than once only if a numbered name was another shape's own.
    while not column and len(counts := Counter(names)) < len(names):
        names = [f"{name} ({at})" if counts[name] > 1 else name for at, name in enumerate(names, 1)]
    return names


def _text(cell: Any) -> str:
    if pd.isna(cell) is True:
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def _mask_zones(source: str) -> list[Zone]:
    """Traced as polygons, so that a mask on another grid covers parts of pixels as they do."""
    patches, count = defaultdict(list), 0
    with closing(open_raster("mask", source)) as mask:
        for window in mask.grid.windows(1024):
            codes = np.nan_to_num(mask.read(window))
            # GDAL traces 32-bit integers.
            if (codes != codes.round()).any() or np.abs(codes).max() >= 2**31:
                raise SceneError(
                    f"{mask.file} is not a mask, which has a whole number below 2**31 for each "
                    "zone, and 0 or nodata elsewhere."
                )
            place = mask.grid.transform @ Affine.translation(window.col_off, window.row_off)
            for shape, code in features.shapes(codes.astype(np.int32), codes != 0, transform=place):
                patches[int(code)].append(shapely.geometry.shape(shape))
                if (count := count + 1) > _MOST_PATCHES:
                    raise LimitError(f"{mask.file} has over {_MOST_PATCHES:,} separate patches.")
    if not patches:
        raise SceneError(f"{mask.file} has no zone: every pixel is 0 or nodata.")
    _check_count(mask.file, len(patches))
    return [Zone(str(code), np.array(patches[code]), mask.grid.crs) for code in sorted(patches)]


def _check_count(file: str, zones: int) -> None:
    if zones > _MOST_ZONES:
        raise LimitError(f"There are {zones:,} zones in {file}. The limit is {_MOST_ZONES:,}.")
