"""Where a table states a column's unit: in its name, under its header, or in a column beside it."""

import re
from typing import NamedTuple

import numpy as np

from snowdepth.arrays import Array, Floats
from snowdepth.errors import FeatureError
from snowdepth.features.quantities import QUANTITIES, TARGET, identify
from snowdepth.features.stated_units import unit_factor
from snowdepth.features.units import LENGTHS, unit_symbol, words_of
from snowdepth.tables.table import Table, Units

_UNIT_COLUMN = re.compile(r"(.*)(units?|uom)\W*", re.IGNORECASE | re.DOTALL)
# A column that is just called "units" is about what the table measures.
_MEASUREMENTS = (TARGET, "swe", "swe_change")
_MOST_UNITS = 100


class Source(NamedTuple):
    """A feature's column, and the factor to its unit unless other columns give each row's."""

    column: int
    factor: float
    unit_columns: tuple[int, ...]


def find_source(names: tuple[str, ...], units: Units, position: int, feature: str) -> Source:
    name = names[position]
    stems = {identify(name)[0], feature, *([""] if feature in _MEASUREMENTS else [])}
    beside = tuple(
        at
        for at, other in enumerate(names if feature in QUANTITIES else ())
        if (stem := _stem(other)) is not None and identify(stem)[0] in stems and at != position
    )
    if len(beside) > 2:
        raise FeatureError(
            f"{name[:100]!r} has {len(beside)} columns of units. Keep one.", [feature]
        )
    return Source(position, 1.0 if beside else unit_factor(feature, name, _of(name, units)), beside)


def row_factors(table: Table, feature: str, source: Source, given: Array) -> Floats | float:
    """The factor of each row that is `given` a value. Joined tables may mix their units."""
    if not source.unit_columns:
        return source.factor
    from snowdepth.tables.cells import distinct_text

    name = table.names[source.column]
    stated, factors = _of(name, table.units), np.full(table.rows, np.nan)
    for position in source.unit_columns:
        place = f"the column {table.names[position][:60]!r}"
        units, codes = distinct_text(table.columns[position])
        used = np.unique(codes[given]).tolist()
        is_general = not words_of(_stem(table.names[position]) or "")
        if is_general and not any(
            unit_symbol(units[code]) in LENGTHS for code in used[:_MOST_UNITS]
        ):
            continue  # such as units of land
        if len(used) > _MOST_UNITS:
            raise FeatureError(
                f"There are over {_MOST_UNITS} different units in {place}.", [feature]
            )
        by_code = np.full(len(units), np.nan)
        for code in (code for code in used if unit_symbol(units[code])):
            by_code[code] = unit_factor(feature, name, [*stated, (place, units[code])])
        if (np.abs(factors - by_code[codes]) > 0).any():
            raise FeatureError(f"{place} and another give {name!r} different units.", [feature])
        factors = np.fmax(factors, by_code[codes])
    unstated, found = np.isnan(factors), np.unique(factors[~np.isnan(factors)])
    if len(found) > 1 and (unstated & given).any():
        row = table.first_row + int(np.argmax(unstated & given)) + 1
        raise FeatureError(f"{name!r} is in several units, and row {row:,} has none.", [feature])
    return (
        np.where(unstated, found[0], factors) if len(found) else unit_factor(feature, name, stated)
    )


def _of(name: str, units: Units) -> list[tuple[str, str]]:
    return [(place, unit) for column, place, unit in units if column == name]


def _stem(name: str) -> str | None:
    """What a column of units is about: SWE, for SWE_units."""
    end = name[-8:].lower()
    found = _UNIT_COLUMN.fullmatch(name) if "unit" in end or "uom" in end else None
    return found[1] if found else None
