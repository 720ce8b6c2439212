"""The change in SWE at a table's points, from those of its rows whose change was measured."""

from typing import Any, NamedTuple

import numpy as np

from snowdepth.arrays import Array, Floats, rows_by_code
from snowdepth.errors import FeatureError, LimitError, MissingFeaturesError
from snowdepth.features.checks import check_columns
from snowdepth.features.dry_snow import UAVSAR_WAVELENGTH, Formula
from snowdepth.features.quantities import find_column, match_features
from snowdepth.retrieval.defaults import MIN_COHERENCE
from snowdepth.retrieval.method import REASON_NAMES, Method, Reason, Samples, by_reason
from snowdepth.retrieval.referencing import (
    MOST_CHANGE,
    Change,
    LeftOut,
    answer_bands,
    reference_to,
)
from snowdepth.retrieval.skill import Skill
from snowdepth.tables.buffers import from_numpy, from_strings
from snowdepth.tables.cells import distinct_text
from snowdepth.tables.coordinates import DEGREES, EARTH_RADIUS, coordinate_columns
from snowdepth.tables.formats import Format
from snowdepth.tables.output_columns import Addition, without_answers
from snowdepth.tables.provenance import table_provenance
from snowdepth.tables.table import Column, Table
from snowdepth.tables.values import read_values, stated_factors
from snowdepth.wording import option, quoted

MAX_PAIRS = 10_000
_RADAR = ("unwrapped_phase", "incidence_angle")
_MEASURED = "swe_change"
_AXES = (DEGREES, ("x", "y"), ("easting", "northing"))


class RowChanges(NamedTuple):
    columns: dict[str, Column]  # with `status` as codes
    withheld: dict[str, int]
    skill: Skill
    notes: list[str]

    def summary(self) -> dict[str, Any]:
        return {"skill": self.skill.model_dump(), "notes": self.notes}

    def addition(self, format: Format) -> Addition:
        scalars = self.summary() if format is Format.JSON else {}
        return Addition(tuple(self.columns), [*self.columns.values()], _RADAR, scalars)


def change_rows(
    table: Table,
    *,
    wavelength: float | None = None,
    formula: Formula = "leinss",
    density: float | None = None,
    min_coherence: float = MIN_COHERENCE,
) -> RowChanges:
    """A row with a measured change is answered from the other rows of its pair."""
    table = without_answers(table, _MEASURED)
    stated = table_provenance(table).wavelength if wavelength is None else wavelength
    method = Method(
        UAVSAR_WAVELENGTH if stated is None else stated, formula, density, min_coherence
    )
    samples, measured, pairs = _read(table)
    swe, variance, freedom, no_radar = np.full((4, table.rows), np.nan)
    reasons = np.full(table.rows, Reason.MISSING_VALUE, np.uint8)
    for rows in pairs:
        stations, others = rows[~np.isnan(measured[rows])], rows[np.isnan(measured[rows])]
        changes = measured[stations]
        reference, left_out = reference_to(method, samples.take(stations), changes, -changes)
        swe[stations], variance[stations], reasons[stations] = left_out.change
        freedom[stations], no_radar[stations] = left_out[1:]
        swe[others], variance[others], reasons[others] = reference.change(samples.take(others))
        freedom[others] = reference.freedom
    change = Change(swe, variance, reasons)
    skill = LeftOut(change, freedom, no_radar).skill(measured)
    names = (_MEASURED, "lower", "upper", "status", "depth_change")
    bands = answer_bands(change, freedom, density)
    columns = {name: band.round(6) for name, band in zip(names, bands, strict=False)}
    columns["reason"] = from_strings(["", *REASON_NAMES[1:]]).take(from_numpy(reasons))
    # On every row, so that it survives any format.
    columns["verdict"] = from_strings([skill.verdict]).take(from_numpy(np.zeros_like(reasons)))
    notes = [skill.summary]
    if len(slipped := np.flatnonzero((reasons == Reason.LOST_CYCLE) & ~np.isnan(measured))):
        listed = ", ".join(f"{row + 1:,}" for row in slipped[:20])
        notes.append(f"A whole cycle off from the others, and not used: row {listed}.")
    if stated is None:
        notes.append(f"The radar is taken to be L-band. If it is not, give {option('wavelength')}.")
    return RowChanges(columns, by_reason(np.bincount(reasons, minlength=len(Reason))), skill, notes)


def _read(table: Table) -> tuple[Samples, Floats, list[Array]]:
    """The radar, the measured changes, and the rows of each pair."""
    match_features(table.names, ("pair", *_RADAR))
    if not find_column(table.names, _MEASURED):
        raise MissingFeaturesError(
            "Phase has an arbitrary offset, so some rows of each pair need a measured swe_change. "
            f"The columns given are: {quoted(table.names)}.",
            [_MEASURED],
        )
    optional = (x for x in ("coherence", "connected_component") if find_column(table.names, x))
    given = (*_RADAR, _MEASURED, *optional)
    values = read_values(table, given)
    check_columns(values, given, stated_factors(table, given))
    read = dict(zip(given, values, strict=True))
    if len(wrong := np.flatnonzero(np.abs(measured := read[_MEASURED]) > MOST_CHANGE)):
        raise FeatureError(
            f"swe_change in row {wrong[0] + 1:,} is not a number of metres that a pair can bring. "
            "If it has another unit, name it so, as in swe_change_mm.",
            [_MEASURED],
        )
    component = read.get("connected_component", np.ones(table.rows))
    component[component == 0] = np.nan  # not reliably unwrapped
    coherence = read.get("coherence", np.full(table.rows, np.nan))
    places = _places(table, pairs := _pairs(table))
    return Samples(values[0], values[1], coherence, component, *places), measured, pairs


def _places(table: Table, pairs: list[Array]) -> tuple[Floats, Floats]:
    nowhere = (("x", "y"), np.full((2, table.rows), np.nan))
    axes, places = next(coordinate_columns(table, _AXES), nowhere)
    check_columns(places, axes)
    x, y = np.where(np.isfinite(places), places, np.nan)
    if axes != DEGREES:
        return x, y
    # Each pair's own middle, as a table may span a continent.
    for rows in pairs:
        if len(placed := rows[~np.isnan(x[rows] + y[rows])]):
            east = (x[rows] - x[placed[0]] + 180) % 360 - 180
            x[rows] = east * np.cos(np.radians(y[placed].mean()))
    return np.radians(x) * EARTH_RADIUS, np.radians(y) * EARTH_RADIUS


def _pairs(table: Table) -> list[Array]:
    """The rows of each. A row that names none is in none."""
    (match,) = match_features(table.names, ("pair",))
    cells, codes = distinct_text(table.columns[match.column])
    if len(cells) > MAX_PAIRS:
        raise LimitError(f"The table has more than {MAX_PAIRS:,} pairs. Send it in parts.")
    names, same = np.unique([cell.strip() for cell in cells], return_inverse=True)
    return [rows for name, rows in zip(names, rows_by_code(same[codes]), strict=True) if name]
