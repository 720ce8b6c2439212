"""Snow pillows' readings as people download them, and their change between two passes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from snowdepth.addresses import local_path
from snowdepth.arrays import Array, Floats, rows_by_code
from snowdepth.errors import FeatureError, TableError
from snowdepth.features.checks import check_columns
from snowdepth.features.dry_snow import MOST_SWE
from snowdepth.features.provenance import read_labels
from snowdepth.features.quantities import find_column
from snowdepth.features.units import words_of
from snowdepth.retrieval.method import RetrievalError
from snowdepth.tables.cells import distinct_text
from snowdepth.tables.coordinates import DEGREES, coordinate_columns
from snowdepth.tables.dates import read_dates
from snowdepth.tables.provenance import table_labels
from snowdepth.tables.read import read_file
from snowdepth.tables.table import Table
from snowdepth.tables.values import read_values
from snowdepth.wording import quoted

NEAR_HOURS = 36
# Snow that was melting this long before the first pass may still be wet.
_MELT_LEAD = np.timedelta64(2, "D")
# Matched against a name's words, joined by underscores. The likeliest come first.
_ID_NAMES = (
    r"(station|site|snotel|stn)_?(id|triplet|code|number|num|no)|triplet",
    r"station|site|id|code|stn",
    r"((station|site)_?)?name",
)
_TRIPLET = re.compile(r"(\w+)[:_][A-Z]{2}[:_][A-Z]+")
# NRCS gives each station of a report a column: "Mesa Lakes (622) Snow Water Equivalent (in) ..."
_OWN_COLUMN = re.compile(r".+? \((\w+)\) (.+)")


@dataclass(frozen=True)
class Station:
    name: str
    longitude: float
    latitude: float
    times: Array  # ascending, in UTC
    swe: Floats
    simulated: bool = False

    def between(self, start: np.datetime64, end: np.datetime64) -> tuple[float, float]:
        """The change from one pass to the next, and the most that was lost on the way."""
        first, last = self._nearest(start), self._nearest(end)
        if first is None or last is None or first == last:
            return np.nan, np.nan
        swe = self.swe[min(first, self.times.searchsorted(start - _MELT_LEAD)) : last + 1]
        # The median of three readings, so that one spike is not taken for a gain and then melt.
        if len(swe) > 4:
            swe = np.r_[swe[0], np.median([swe[:-2], swe[1:-1], swe[2:]], axis=0), swe[-1]]
        return self.swe[last] - self.swe[first], float(np.max(np.maximum.accumulate(swe) - swe))

    def swe_at(self, time: np.datetime64) -> float:
        return np.nan if (nearest := self._nearest(time)) is None else float(self.swe[nearest])

    def _nearest(self, time: np.datetime64) -> int | None:
        apart = np.abs(self.times - time)
        is_near = len(apart) and apart.min() <= np.timedelta64(NEAR_HOURS, "h")
        return int(apart.argmin()) if is_near else None


@dataclass(frozen=True)
class KnownChange:
    """Stands in for a station: a place, such as bare rock, whose change is known."""

    longitude: float
    latitude: float
    change: float = 0.0
    simulated = False

    @property
    def name(self) -> str:
        return f"{self.longitude:g},{self.latitude:g}"

    def between(self, start: np.datetime64, end: np.datetime64) -> tuple[float, float]:
        return self.change, 0.0


def at_noon_if_only_days(times: Array) -> Array:
    """So that a day with no time goes with any pass or reading of that day."""
    only_days = (times == times.astype("datetime64[D]")).all()
    return times + np.timedelta64(12 * int(only_days), "h")


def read_stations(sources: Iterable[Any]) -> list[Station]:
    """From files or DataFrames of readings, of coordinates, or of both."""
    readings: dict[str, list[tuple[Array, Floats]]] = {}
    places: dict[str, Floats] = {}
    simulated = False
    for source in sources:
        label, table = _table_of(source)
        try:
            found = list(_readings(table, label))
            # A station's own file outranks a list.
            places = places | _places(table, label) if found else _places(table, label) | places
        except (FeatureError, TableError) as error:
            raise TableError(f"Cannot use {label} as stations. {error}") from error
        simulated |= read_labels(table_labels(table)).simulated
        for name, times, swe in found:
            readings.setdefault(name, []).append((times, swe))
    if not readings:
        raise RetrievalError(
            "No station table has readings. They need the columns station, date and swe (or WTEQ)."
        )
    stations = []
    for name, parts in readings.items():
        longitude, latitude = places.get(name, np.full(2, np.nan))
        stations.append(Station(name, longitude, latitude, *_merged(name, parts), simulated))
    return stations


def _table_of(source: Any) -> tuple[str, Table]:
    if isinstance(source, str) or hasattr(source, "__fspath__"):
        return str(source), read_file(local_path(source))
    from snowdepth.tables.dataframes import frame_table

    return "the table", frame_table(source, with_index=True)


def _names(table: Table, label: str) -> tuple[list[str], Array]:
    """The stations, and which each row has. 312:ID:SNTL is a list's 312."""
    keys = ["_".join(words_of(name)) for name in table.names]
    matching = (at for form in _ID_NAMES for at, key in enumerate(keys) if re.fullmatch(form, key))
    if (position := next(matching, None)) is None:
        names, codes = [Path(label).name.partition(".")[0]], np.zeros(table.rows, np.int64)
    else:
        names, codes = distinct_text(table.columns[position])
    names = [name.strip().removesuffix(".0") for name in names]
    return [found[1] if (found := _TRIPLET.fullmatch(name)) else name for name in names], codes


def _readings(table: Table, label: str) -> Iterator[tuple[str, Array, Floats]]:
    if find_column(table.names, "swe"):
        (names, codes), times = _names(table, label), read_dates(table)
        (swe,) = read_values(table, ("swe",))
        for rows in rows_by_code(codes):
            if name := names[codes[rows[0]]]:
                yield name, *_usable(times[rows], swe[rows])
    for position, found in enumerate(map(_OWN_COLUMN.fullmatch, table.names)):
        if found and find_column([found[2]], "swe"):
            column = replace(table, names=(found[2],), columns=[table.columns[position]], units=())
            yield found[1], *_usable(read_dates(table), read_values(column, ("swe",))[0])


def _usable(times: Array, swe: Floats) -> tuple[Array, Floats]:
    # A pillow with no snow reads a little below zero, and NRCS writes -99.9 for no reading.
    known = ~np.isnat(times) & (swe > -0.05) & np.isfinite(swe)
    if known.any() and (high := np.percentile(swe[known], 90)) > MOST_SWE:
        raise TableError(
            f"SWE reaches {high:g} m, which no pillow holds. Put its unit in the column's name, "
            "as in swe_mm or swe_in."
        )
    known &= swe <= 2 * MOST_SWE
    return at_noon_if_only_days(times[known]), swe[known]


def _places(table: Table, label: str) -> dict[str, Floats]:
    if not (found := next(coordinate_columns(table, [DEGREES]), None)):
        if not any(True for _ in _readings(table, label)):
            raise TableError(
                "It needs the columns station, date and swe, or station, longitude and latitude. "
                f"It has: {quoted(table.names)}."
            )
        return {}
    (names, codes), degrees = _names(table, label), found[1]
    check_columns(degrees, DEGREES)
    rows = np.flatnonzero(np.isfinite(degrees).all(axis=0))
    _, first, group = np.unique(codes[rows], return_index=True, return_inverse=True)
    if len(
        moved := rows[np.abs(degrees[:, rows] - degrees[:, rows[first]][:, group]).max(0) > 0.01]
    ):
        raise TableError(
            f"{names[codes[moved[0]]]!r} is in two places. Give each station a name of its own, "
            "in a column named station."
        )
    return {names[codes[row]]: degrees[:, row] for row in rows[first]}


def _merged(name: str, parts: list[tuple[Array, Floats]]) -> tuple[Array, Floats]:
    times, swe = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(times, kind="stable")
    times, swe = times[order], swe[order]
    if len(clashes := np.flatnonzero((times[1:] == times[:-1]) & (np.abs(np.diff(swe)) > 0.001))):
        day = np.datetime_as_string(times[clashes[0]], "D")
        raise RetrievalError(
            f"Station {name!r} has two different readings for {day}. Keep one, or give each "
            "reading its time and each station its name."
        )
    return times, swe
