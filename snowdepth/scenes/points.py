"""Snow measured in the field, and the pixels under them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypedDict, Union, Unpack

import numpy as np
from rasterio.crs import CRS
from rasterio.errors import CRSError
from rasterio.windows import Window

from snowdepth.addresses import local_path
from snowdepth.arrays import Array, Floats
from snowdepth.errors import FeatureError, TableError
from snowdepth.features.checks import check_columns
from snowdepth.features.provenance import PREFIX, read_labels
from snowdepth.features.quantities import TARGET, find_column, quantity
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import WGS84, Grid, reproject_points
from snowdepth.scenes.layer import File
from snowdepth.scenes.surveys import check_one_survey, on_dates
from snowdepth.scenes.windows import read_at
from snowdepth.tables.coordinates import DEGREES, coordinate_columns
from snowdepth.tables.dates import read_days
from snowdepth.tables.named_columns import read_depths
from snowdepth.tables.output_columns import without_answers
from snowdepth.tables.provenance import table_labels
from snowdepth.tables.read import read_file
from snowdepth.tables.table import Table
from snowdepth.tables.values import read_values
from snowdepth.wording import describe_place, option, quoted

if TYPE_CHECKING:
    import pandas as pd

PointSource: TypeAlias = Union[File, "pd.DataFrame"]

_PROJECTED = (("easting", "northing"), ("x", "y"))
# A wrong zone or hemisphere moves points farther than this.
_NEARBY = 100_000  # m


class PointOptions(TypedDict, total=False):
    """What a table of points may need said about it."""

    points_crs: str | None
    depth_column: str | None
    coordinate_columns: Sequence[str]
    date_column: str | None
    date: str | None  # a day, a month, or FIRST/LAST


@dataclass
class Points:
    """The points that have a measurement and lie on a grid."""

    columns: Floats
    rows: Floats
    values: Floats
    name: str  # of the quantity that was measured
    days: Array | None  # as 2021-02-01, or empty
    simulated: bool
    left_out: dict[str, int]
    notes: list[str]

    def read(self, read_window: Callable[[Window], Array]) -> Floats:
        """The pixel under each point, as (layers, points)."""
        return read_at(read_window, self.columns, self.rows)


def place_points(
    source: PointSource,
    grid: Grid,
    raster: str,
    *,
    one_survey: bool = False,
    quantities: Sequence[str] = (TARGET,),
    **options: Unpack[PointOptions],
) -> Points:
    """Read a table of coordinates and snow, and place it on the grid of the file `raster`.

    What is read is the first of `quantities` that the table has.
    With `one_survey`, points that are over a week apart are refused unless `date` chooses them.
    """
    if unknown := options.keys() - PointOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    if isinstance(source, str | Path) or hasattr(source, "__fspath__"):
        label, table = str(source), read_file(local_path(source))
    else:
        from snowdepth.tables.dataframes import frame_table

        label, table = "the table of points", frame_table(source, with_index=True)
    table = without_answers(table, quantities[0])
    labels, notes, date = table_labels(table), [], options.get("date")
    try:
        named = options.get("coordinate_columns") or ()
        pair, places, stated = read_places(table, options.get("points_crs"), named)
        name, values = _measurements(table, quantities, options.get("depth_column"))
        check_columns(places, pair)
        strict = one_survey or bool(date) or name != TARGET
        days = read_days(table, options.get("date_column"), strict=strict)
        wanted = on_dates(days, date) if date else np.ones(table.rows, bool)
    except (FeatureError, TableError) as error:
        raise TableError(f"Cannot use {label} as field points. {error}") from error
    (x, y), placed = places, np.isfinite(places).all(axis=0)
    measured, what = is_possible(name, values), "depth" if name == TARGET else name
    if not (placed & measured).any():
        raise TableError(f"No row of {label} has both coordinates and a possible {what}.")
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
    if not inside.any():
        middle = np.median(places[:, placed], axis=1, keepdims=True)
        place = describe_place(*reproject_points(stated or grid.crs, WGS84, *middle)[:, 0])
        raise SceneError(
            f"The points in {label} do not overlap {raster}: they lie {place}, and it lies "
            f"{grid.whereabouts()}. {_why_apart(grid, columns, rows, pair)}"
        )
    faults = {
        "another date": ~wanted,
        "no coordinates": wanted & ~placed,
        f"missing or impossible {what}": wanted & placed & ~measured,
        "outside the raster": wanted & placed & measured & ~inside,
    }
    left_out = {reason: int(which.sum()) for reason, which in faults.items() if which.any()}
    if not (usable := wanted & inside & measured).any():
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in left_out.items())
        raise SceneError(f"No point of {label} is left on {raster} ({reasons}).")
    days = None if days is None else days[usable]
    if one_survey and days is not None and not date:
        check_one_survey(days, label)
    simulated = read_labels(labels).simulated
    columns, rows, values = columns[usable], rows[usable], values[usable]
    return Points(columns, rows, values, name, days, simulated, left_out, notes)


def is_possible(name: str, values: Array) -> Array:
    """Which measurements of this quantity could be true."""
    if name == TARGET:
        return (values >= 0) & (values <= quantity(TARGET).high)
    # A pillow with no snow reads a little below zero, and NRCS writes -99.9 for no reading.
    return np.isfinite(values) & (values > (-0.05 if name == "swe" else -np.inf))


def _measurements(table: Table, quantities: Sequence[str], asked: str | None) -> tuple[str, Floats]:
    if TARGET in quantities:
        return TARGET, read_depths(table, asked, option("depth_column"))[1]
    name = next((each for each in quantities if find_column(table.names, each)), None)
    if asked or not name:
        raise TableError(
            f"The map is not of snow depth, so it is scored against a column named "
            f"{' or '.join(quantities)}, with no {option('depth_column')}. The table has: "
            f"{quoted(table.names)}."
        )
    return name, read_values(table, (name,))[0]


def _why_apart(grid: Grid, columns: Floats, rows: Floats, pair: tuple[str, str]) -> str:
    width, height = grid.pixel_size()
    across = (columns - columns.clip(0, grid.width)) * width
    down = (rows - rows.clip(0, grid.height)) * height
    if (gap := np.fmin.reduce(np.hypot(across, down))) < _NEARBY:
        return f"The nearest is {gap:,.0f} m beyond its edge. Give points that lie on it."
    if pair == DEGREES:
        return "Check that they are of the same ground, and that longitudes west are negative."
    return f"Check its CRS, and the points' ({option('points_crs')})."


def read_places(
    table: Table, crs: str | None = None, named: Sequence[str] = ()
) -> tuple[tuple[str, str], Floats, CRS | None]:
    """The coordinates' names, their values as (2, rows), and their CRS if it is known.

    Longitude and latitude need no CRS, so they come first unless a projected one is stated.
    """
    stated = _parse_crs(crs) if crs else None
    if stated and table.crs and not named:
        if (own := _parse_crs(table.crs)).to_epsg() != stated.to_epsg() and own != stated:
            raise TableError(
                f"It has its own CRS, {own.to_string()[:60]}. Leave out {option('points_crs')}."
            )
        stated = None
    pairs = _PROJECTED if stated and stated.is_projected else (DEGREES, *_PROJECTED)
    found = None
    # A field sheet may have columns for both kinds, and only one kind filled in.
    for each in coordinate_columns(
        table, pairs, named.split(",") if isinstance(named, str) else named
    ):
        is_filled = 2 * np.isfinite(each[1]).all(axis=0).sum() >= table.rows
        found = each if is_filled else found or each
        if is_filled:
            break
    if found is None:
        wanted = ", or ".join(" and ".join(pair) for pair in pairs)
        raise TableError(
            f"It needs the columns {wanted}, or one of WKT points. Name others with "
            f"{option('coordinate_columns')}. It has: {quoted(table.names)}."
        )
    pair, places = found
    if table.geometry and table.rows and np.isnan(places).all():
        raise TableError(
            "None of its shapes is a valid point. Give lines and areas as their centroids."
        )
    is_geographic = stated and stated.is_geographic
    return pair, places, WGS84 if pair == DEGREES and not is_geographic else stated


def _parse_crs(text: str) -> CRS:
    try:
        return CRS.from_user_input(text)
    except (CRSError, ValueError) as error:
        raise SceneError(f"{text[:100]!r} is not a CRS. Give one such as EPSG:26912.") from error
