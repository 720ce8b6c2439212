"""From named columns to canonical numbers.

`cells` is imported on first use, so that numbers that are already numbers need no pyarrow.
"""

import struct
from typing import Any

import numpy as np

from snowdepth.arrays import Floats, Values
from snowdepth.errors import FeatureError, MissingFeaturesError, TableError
from snowdepth.features.quantities import NODATA, find_column, match_features
from snowdepth.kernels.jit import kernel
from snowdepth.tables.table import ABSENT, Table, Units, remembered
from snowdepth.tables.units import Source, find_source, row_factors

_NUMBERS = frozenset({float, int})


def read_values(table: Table, features: tuple[str, ...]) -> Values:
    """The named features in canonical units: NaN where missing, infinity where not a number."""
    values = np.empty((len(features), rows := table.rows))
    if table.keyed_rows and not rows:
        return values
    factors = {}
    for at, sources in enumerate(locate(table.names, features, table.keyed_rows, table.units)):
        if len(sources) > 1:
            values[at] = _merge_spellings(table, features[at], sources)
            continue
        position, factor, unit_columns = source = sources[0]
        if unit_columns:
            values[at] = _read_source(table, features[at], source)
            continue
        _read_numbers(table, position, values[at])
        if factor != 1:
            factors[at] = factor
    _without_nodata(values)
    for at, factor in factors.items():
        values[at] *= factor
    return values


def stated_factors(table: Table, features: tuple[str, ...]) -> list[float]:
    """For a message: the factor of the unit that each feature's name or header states."""
    located = locate(table.names, features, table.keyed_rows, table.units) if table.rows else ()
    return [sources[0].factor for sources in located]


def read_quantity(table: Table, position: int, feature: str) -> Floats:
    """A column of any name as a known quantity, in the canonical unit."""
    return _read_source(table, feature, find_source(table.names, table.units, position, feature))


def _read_source(table: Table, feature: str, source: Source) -> Floats:
    values = read_column(table, source.column)
    return values * row_factors(table, feature, source, ~np.isnan(values))


def read_column(
    table: Table, position: int, *, keep_nodata: bool = False, refuse_ambiguous: bool = True
) -> Floats:
    """Any column's numbers in the unit given, with NaN and infinity as in `read_values`."""
    values = np.empty(table.rows)
    _read_numbers(table, position, values, refuse_ambiguous)
    if not keep_nodata:
        _without_nodata(values[None])
    return values


def read_text(table: Table, position: int, limit: int | None = None) -> list[str]:
    """The first `limit` cells of a column, or all, as text. A null is empty."""
    from snowdepth.tables.cells import as_text

    text: list[str] = as_text(table.columns[position][:limit]).to_pylist()
    return text


@remembered
def locate(
    names: tuple[str, ...], features: tuple[str, ...], keyed_rows: bool, units: Units = ()
) -> list[list[Source]]:
    """Each feature's columns: one, except in a list of objects, which may spell it many ways."""
    return [
        [find_source(names, units, position, feature) for position in positions]
        for feature, positions in zip(
            features, _positions(names, features, keyed_rows), strict=True
        )
    ]


def _positions(
    names: tuple[str, ...], features: tuple[str, ...], keyed_rows: bool
) -> list[list[int]]:
    try:
        return [[match.column] for match in match_features(names, features)]
    except FeatureError as error:
        if isinstance(error, MissingFeaturesError) or not keyed_rows:
            raise
    found = [
        [position for position, name in enumerate(names) if find_column((name,), feature)]
        for feature in features
    ]
    # With one spelling of each left, this reports the features that no row has.
    repeats = {position for positions in found for position in positions[1:]}
    match_features(tuple(n for at, n in enumerate(names) if at not in repeats), features)
    return found


@kernel
def _without_nodata(values: Floats) -> None:
    flat = values.reshape(-1)
    for at in range(len(flat)):
        flat[at] = np.nan if flat[at] == NODATA else flat[at]


def _read_numbers(table: Table, position: int, out: Any, refuse_ambiguous: bool = True) -> None:
    column = table.columns[position]
    if type(column) is list and _NUMBERS.issuperset(map(type, column)):
        try:  # in half the time that NumPy takes
            struct.pack_into(f"{len(column)}d", out, 0, *column)
            return
        except struct.error:
            pass  # an integer past the largest float, which is read from its text
    if isinstance(column, np.ndarray) and column.dtype.kind in "fiu":
        out[:] = column
        return
    from snowdepth.tables.cells import as_numbers

    out[:], ambiguous = as_numbers(column, table.dialect.decimal_mark)
    if ambiguous >= 0 and refuse_ambiguous:
        cell = read_text(table.slice(ambiguous, ambiguous + 1), position)[0].strip()
        whole, mark, decimals = cell[:-4], table.dialect.decimal_mark, cell[-3:]
        raise TableError(
            f"{cell!r} in row {table.first_row + ambiguous + 1:,} of {table.names[position]!r} "
            f"could mean {whole}{decimals} or {whole}{mark}{decimals}. Write it as one of those, "
            "with no thousands separator and with one decimal mark throughout the table."
        )


def _merge_spellings(table: Table, feature: str, sources: list[Source]) -> Floats:
    merged = np.full(table.rows, np.nan)
    source = np.full(table.rows, -1)
    for each in sources:
        position = each.column
        given = np.array([cell is not ABSENT for cell in table.columns[position]])
        if len(twice := np.flatnonzero(given & (source >= 0))):
            names = f"{table.names[source[twice[0]]]!r} and {table.names[position]!r}"
            row = table.first_row + twice[0] + 1
            raise FeatureError(
                f"{feature} is given twice in row {row:,}, as {names}. Keep one.", [feature]
            )
        source[given] = position
        merged[given] = _read_source(table, feature, each)[given]
    return merged
