"""The columns of a table that say where each row is, as a GPS or a GIS names them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from snowdepth.arrays import Floats
from snowdepth.features.quantities import COORDINATE_PAIRS, find_column, identify
from snowdepth.tables.table import Table
from snowdepth.tables.values import read_values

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


def coordinate_columns(
    table: Table, pairs: Iterable[tuple[str, str]]
) -> Iterator[tuple[tuple[str, str], Floats]]:
    """Those of `pairs` that the table has, in order, each with its values as (2, rows)."""
    names = list(table.names)
    for axis, form in _SPELLINGS.items():
        spelt = [at for at, name in enumerate(names) if re.fullmatch(form, identify(name)[0])]
        if len(spelt) == 1 and all(identify(name)[0] != axis for name in names):
            names[spelt[0]] = axis
    for pair in pairs:
        if all(find_column(names, axis) for axis in pair):
            yield pair, read_values(replace(table, names=tuple(names)), pair)
