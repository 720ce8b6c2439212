"""The columns of a table that say where each row is, as a GPS or a GIS names them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from snowdepth.arrays import Floats
from snowdepth.errors import TableError
from snowdepth.features.quantities import COORDINATE_PAIRS, find_column, identify, match_features
from snowdepth.features.units import words_of
from snowdepth.tables.named_columns import named_column
from snowdepth.tables.shapes import find_shapes, read_points
from snowdepth.tables.table import Table
from snowdepth.tables.values import read_column
from snowdepth.wording import option

COORDINATES = frozenset(axis for pair in COORDINATE_PAIRS for axis in pair)
DEGREES = ("longitude", "latitude")
EARTH_RADIUS = 6_371_000  # m

_IN_DEGREES = r"(_(dd|decimal|deg|degrees|wgs_?84))*"
# Matched against a name's words, joined by underscores.
_SPELLINGS = {
    "longitude": r"(gps_)?(lon|long|lng|longitude)" + _IN_DEGREES,
    "latitude": r"(gps_)?(lat|latitude)" + _IN_DEGREES,
    "easting": r"utm_?(e|x|east|easting)(_m)?|(x|easting)_?utm(_?\d+n?)?",
    "northing": r"utm_?(n|y|north|northing)(_m)?|(y|northing)_?utm(_?\d+n?)?",
    "x": r"(point|coord)_x|x_?coord(inate)?",
    "y": r"(point|coord)_y|y_?coord(inate)?",
}
_PARTS = ("a|d|deg|degrees", "b|min|minutes", "sec|seconds")
_NORTH_FIRST = [[north, east] for east, north in COORDINATE_PAIRS]


def coordinate_columns(
    table: Table, pairs: Sequence[tuple[str, str]], named: Sequence[str] = ()
) -> Iterator[tuple[tuple[str, str], Floats]]:
    """Those of `pairs` that the table has, in order, each with its values as (2, rows).

    Shapes with a CRS of their own come first, as longitude and latitude on WGS 84. `named` is the
    user's choice: two columns, east then north, or one of shapes.
    """
    if len(named) > 2:
        raise TableError(f"Give {option('coordinate_columns')} two columns, or one of points.")
    chosen = [named_column(table.names, name, option("coordinate_columns")) for name in named]
    if len(chosen) == 2:
        if [identify(table.names[at])[0] for at in chosen] in _NORTH_FIRST:
            chosen.reverse()
        yield _unlabelled(np.array([read_column(table, at) for at in chosen]), pairs)
        return
    shapes = chosen[0] if chosen else find_shapes(table)
    is_declared = bool(chosen or table.geometry)
    if shapes is not None and is_declared:
        yield _from_shapes(table, shapes, pairs)
    if not chosen:
        yield from _from_pairs(_with_minutes_added(table), pairs)
    if shapes is not None and not is_declared:
        yield _from_shapes(table, shapes, pairs)


def _from_pairs(
    table: Table, pairs: Sequence[tuple[str, str]]
) -> Iterator[tuple[tuple[str, str], Floats]]:
    names = list(table.names)
    for axis, form in _SPELLINGS.items():
        spelt = [at for at, name in enumerate(names) if re.fullmatch(form, identify(name)[0])]
        if len(spelt) == 1 and all(identify(name)[0] != axis for name in names):
            names[spelt[0]] = axis
    for pair in pairs:
        if all(find_column(names, axis) for axis in pair):
            # A CRS has its own unit, so one that is stated beside the name is not converted.
            found = match_features(tuple(names), pair)
            yield pair, np.array([read_column(table, match.column) for match in found])


def _with_minutes_added(table: Table) -> Table:
    """A magnaprobe logs whole degrees as latitude_a, and minutes as latitude_b."""
    keys = ["_".join(words_of(name)) for name in table.names]
    for axis in DEGREES:
        degrees, minutes, seconds = (
            next((at for at, key in enumerate(keys) if re.fullmatch(form, key)), None)
            for form in (f"{_SPELLINGS[axis]}_?({part})(_deg)?" for part in _PARTS)
        )
        if degrees is None or minutes is None:
            continue
        parts = np.array(
            [read_column(table, at) for at in (degrees, minutes, seconds) if at is not None]
        )
        known = parts[:, np.isfinite(parts).all(axis=0)]
        if not known.size or (known[0] % 1).any() or np.median(np.abs(known[1:])) > 60:
            continue  # such as a minimum
        # The sign may be on any part, as the degrees have none within one of the equator.
        size = 60.0 ** -np.arange(len(parts)) @ np.abs(parts)
        joined = np.where(np.signbit(parts).any(axis=0), -size, size)
        names = [
            "" if re.fullmatch(_SPELLINGS[axis], key) else name
            for name, key in zip(table.names, keys, strict=True)
        ]
        keys.append(axis)
        table = replace(table, names=(*names, axis), columns=[*table.columns, joined])
    return table


def _from_shapes(
    table: Table, position: int, pairs: Sequence[tuple[str, str]]
) -> tuple[tuple[str, str], Floats]:
    places, crs = read_points(table, position)
    if crs is None:
        return _unlabelled(places, pairs)
    from rasterio import warp
    from rasterio._err import CPLE_BaseError

    known = np.isfinite(places).all(axis=0)
    try:
        places[:, known] = warp.transform(crs, "EPSG:4326", *places[:, known])
    except (CPLE_BaseError, ValueError) as error:
        raise TableError(
            f"The points in {table.names[position]!r} cannot be in the CRS that they state, "
            f"{crs[:60]}: {error}"
        ) from error
    return DEGREES, places


def _unlabelled(places: Floats, pairs: Sequence[tuple[str, str]]) -> tuple[tuple[str, str], Floats]:
    """No projected survey lies within a few hundred metres of its origin."""
    known = np.abs(places[:, np.isfinite(places).all(axis=0)])
    in_degrees = DEGREES in pairs and 2 * (known <= 360).all(axis=0).sum() >= known.shape[1]
    return DEGREES if in_degrees else ("x", "y"), places
