"""From named columns to canonical numbers.

`cells` is imported on first use, so that numbers that are already numbers need no pyarrow.
"""

import numpy as np

from snowdepth.arrays import Floats, Values
from snowdepth.errors import FeatureError, MissingFeaturesError, TableError
from snowdepth.features.quantities import NODATA, Match, find_column, match_features
from snowdepth.tables.table import Table


def read_values(table: Table, features: tuple[str, ...]) -> Values:
    """The named features in canonical units: NaN where missing, infinity where not a number."""
    if table.single and (lone := _lone_numbers(table, features)) is not None:
        return lone
    values = np.empty((len(features), table.rows))
    for row, feature, matches in zip(values, features, locate(table, features), strict=True):
        if len(matches) == 1:
            row[:] = _raw_numbers(table, matches[0].column)
            _make_canonical(row, matches[0].factor)
        else:
            _merge_spellings(table, feature, matches, row)
    return values


def read_column(
    table: Table, position: int, *, keep_nodata: bool = False, refuse_ambiguous: bool = True
) -> Floats:
    """Any column's numbers in the unit given, with NaN and infinity as in `read_values`."""
    values = np.array(_raw_numbers(table, position, refuse_ambiguous), np.float64)
    if not keep_nodata:
        _make_canonical(values, 1.0)
    return values


def read_text(table: Table, position: int, limit: int | None = None) -> list[str]:
    """The first `limit` cells of a column, or all, as text. A null is empty."""
    from snowdepth.tables.cells import as_cells

    text: list[str] = as_cells(table.columns[position][:limit]).text.to_pylist()
    return text


def locate(table: Table, features: tuple[str, ...]) -> list[list[Match]]:
    """Each feature's columns: one, except in a list of objects, which may spell it many ways."""
    if table.keyed_rows and not table.rows:
        return [[] for _ in features]
    try:
        return [[match] for match in match_features(table.names, features)]
    except FeatureError as error:
        if isinstance(error, MissingFeaturesError) or not table.keyed_rows:
            raise
    found = [
        [
            Match(position, match.factor)
            for position, name in enumerate(table.names)
            if (match := find_column((name,), feature))
        ]
        for feature in features
    ]
    # With one spelling of each left, this reports the features that no row has.
    repeats = {match.column for matches in found for match in matches[1:]}
    match_features(tuple(n for at, n in enumerate(table.names) if at not in repeats), features)
    return found


def _lone_numbers(table: Table, features: tuple[str, ...]) -> Values | None:
    """The usual single request, in a microsecond or two: every feature is a plain number."""
    numbers = []
    for position, factor in match_features(table.names, features):
        column = table.columns[position]
        if type(column) is not list or type(cell := column[0]) not in (float, int):
            return None
        numbers.append(np.nan if cell == NODATA else cell * factor)
    return np.array(numbers).reshape(-1, 1)


def _make_canonical(values: Floats, factor: float) -> None:
    values[values == NODATA] = np.nan
    if factor != 1:
        values *= factor


def _raw_numbers(table: Table, position: int, refuse_ambiguous: bool = True) -> Floats:
    column = table.columns[position]
    if isinstance(column, np.ndarray) and column.dtype.kind in "fiu":
        return column
    if type(column) is list and {*map(type, column)} <= {float, int}:
        return np.array(column, np.float64)
    from snowdepth.tables.cells import as_numbers

    values, ambiguous = as_numbers(column, table.dialect.decimal_mark)
    if ambiguous >= 0 and refuse_ambiguous:
        cell = read_text(table.slice(ambiguous, ambiguous + 1), position)[0].strip()
        whole, mark, decimals = cell[:-4], table.dialect.decimal_mark, cell[-3:]
        raise TableError(
            f"{cell!r} in row {table.first_row + ambiguous + 1:,} of {table.names[position]!r} "
            f"could mean {whole}{decimals} or {whole}{mark}{decimals}. Write it as one of those, "
            "with no thousands separator and with one decimal mark throughout the table."
        )
    return values


def _merge_spellings(table: Table, feature: str, matches: list[Match], merged: Floats) -> None:
    from snowdepth.tables.cells import ABSENT

    merged[:] = np.nan
    source = np.full(table.rows, -1)
    for position, factor in matches:
        given = table.columns[position].kinds != ABSENT
        if len(twice := np.flatnonzero(given & (source >= 0))):
            names = f"{table.names[source[twice[0]]]!r} and {table.names[position]!r}"
            row = table.first_row + twice[0] + 1
            raise FeatureError(
                f"{feature} is given twice in row {row:,}, as {names}. Keep one.", [feature]
            )
        source[given] = position
        merged[given] = read_column(table, position)[given] * factor
