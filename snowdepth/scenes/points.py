"""Depths measured in the field, and the pixels under them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np
from rasterio.crs import CRS
from rasterio.errors import CRSError
from rasterio.windows import Window

from snowdepth.arrays import Array, Floats
from snowdepth.errors import FeatureError, TableError
from snowdepth.features.checks import check_columns, check_depths
from snowdepth.features.provenance import PREFIX, read_labels
from snowdepth.features.quantities import TARGET, quantity
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import WGS84, Grid, describe_place, reproject_points
from snowdepth.scenes.layer import File
from snowdepth.tables.coordinates import DEGREES, coordinate_columns
from snowdepth.tables.output_columns import without_answers
from snowdepth.tables.provenance import table_labels
from snowdepth.tables.read import read_file
from snowdepth.tables.table import Table
from snowdepth.tables.values import read_values
from snowdepth.wording import option, quoted

if TYPE_CHECKING:
    import pandas as pd

PointSource: TypeAlias = Union[File, "pd.DataFrame"]

_PROJECTED = (("easting", "northing"), ("x", "y"))
_TILE = 512


@dataclass
class Points:
    """The points that have a depth and lie on a grid."""

    columns: Floats
    rows: Floats
    depth: Floats
    simulated: bool
    left_out: dict[str, int]
    notes: list[str]

    def read(self, read_window: Callable[[Window], Array]) -> Floats:
        """The pixel under each point, as (layers, points). Only tiles with points are read."""
        columns, rows = self.columns.astype(int), self.rows.astype(int)
        tiles = (rows // _TILE << 32) + columns // _TILE
        order = np.argsort(tiles, kind="stable")
        parts = []
        for group in np.split(order, np.flatnonzero(np.diff(tiles[order])) + 1):
            across, down = columns[group], rows[group]
            left, top = int(across.min()), int(down.min())
            window = Window(left, top, int(across.max()) - left + 1, int(down.max()) - top + 1)
            parts.append(read_window(window)[:, down - top, across - left])
        return np.hstack(parts)[:, np.argsort(order)].astype(np.float64)


def place_points(source: PointSource, grid: Grid, raster: str, crs: str | None = None) -> Points:
    """Read a table of coordinates and depths, and place it on the grid of the file `raster`."""
    if isinstance(source, str | Path) or hasattr(source, "__fspath__"):
        label, table = str(source), read_file(Path(source).expanduser())
    else:
        from snowdepth.tables.dataframes import frame_table

        label, table = "the table of points", frame_table(source)
    table = without_answers(table)
    labels, notes = table_labels(table), []
    try:
        pair, places, stated = _read_places(table, crs)
        (depth,) = read_values(table, (TARGET,))
        check_columns(places, pair)
        check_depths(depth)
    except (FeatureError, TableError) as error:
        raise TableError(f"Cannot use {label} as field points. {error}") from error
    (x, y), placed = places, np.isfinite(places).all(axis=0)
    measured = (depth >= 0) & (depth <= quantity(TARGET).high)
    if not (placed & measured).any():
        raise TableError(f"No row of {label} has both coordinates and a possible depth.")
    if stated is None and len(recorded := labels.get(f"{PREFIX}crs", ())) == 1:
        stated = _parse_crs(*recorded)
    if stated is None:
        if grid.crs.is_geographic and np.abs(y[placed]).max() > 90:
            raise SceneError(
                f"{label} gives {' and '.join(pair)} but not their CRS, and {raster} is in "
                f"degrees. State it, as in {option('points_crs', 'EPSG:26912')}."
            )
        notes.append(
            f"{' and '.join(pair)} in {label} are taken to be in the CRS of {raster}. "
            f"If they are not, pass {option('points_crs')}."
        )
    columns, rows = grid.positions(x, y, stated or grid.crs)
    inside = grid.holds(columns, rows)
    if not (usable := inside & measured).any():
        middle = np.median(places[:, placed], axis=1, keepdims=True)
        place = describe_place(*reproject_points(stated or grid.crs, WGS84, *middle)[:, 0])
        raise SceneError(
            f"The points in {label} do not overlap {raster}: they lie {place}, and it lies "
            f"{grid.whereabouts()}. Check its CRS, and the points' ({option('points_crs')})."
        )
    left_out = {
        "no coordinates": ~placed,
        "missing or impossible depth": placed & ~measured,
        "outside the raster": placed & measured & ~inside,
    }
    return Points(
        columns[usable],
        rows[usable],
        depth[usable],
        read_labels(labels).simulated,
        {reason: int(which.sum()) for reason, which in left_out.items() if which.any()},
        notes,
    )


def _read_places(table: Table, crs: str | None) -> tuple[tuple[str, str], Floats, CRS | None]:
    """Longitude and latitude need no CRS, so they come first unless a projected one is stated."""
    stated = _parse_crs(crs) if crs else None
    pairs = _PROJECTED if stated and stated.is_projected else (DEGREES, *_PROJECTED)
    if found := list(coordinate_columns(table, pairs)):
        # A field sheet may have columns for both kinds, and only one kind filled in.
        filled = (each for each in found if 2 * np.isfinite(each[1]).all(0).sum() >= table.rows)
        pair, places = next(filled, found[0])
        return pair, places, stated or (WGS84 if pair == DEGREES else None)
    wanted = ", or ".join(" and ".join(pair) for pair in pairs)
    raise TableError(f"It needs the columns {wanted}. It has: {quoted(table.names)}.")


def _parse_crs(text: str) -> CRS:
    try:
        return CRS.from_user_input(text)
    except (CRSError, ValueError) as error:
        raise SceneError(f"{text[:100]!r} is not a CRS. Give one such as EPSG:26912.") from error
