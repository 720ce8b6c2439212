"""The columns of an answer: which of the input's come back, and under what names."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from snowdepth.answers import STATUS_NAMES, Answers
from snowdepth.features.quantities import QUANTITIES, TARGET, identify
from snowdepth.features.stated_units import units_in_name
from snowdepth.features.units import is_unit, unit_symbol
from snowdepth.tables.buffers import from_numpy, from_strings
from snowdepth.tables.formats import JSON_FORMATS, TEXT_FORMATS, Format
from snowdepth.tables.table import Column, Table, Units, remembered
from snowdepth.tables.values import locate, read_column

OBSERVED = "observed_snow_depth"
_TARGET_NAME = re.compile(r"snow[ _-]*depth", re.IGNORECASE)
_STATUSES = from_strings(STATUS_NAMES)


def status_column(answers: Answers) -> pa.Array:
    return _STATUSES.take(from_numpy(answers.status))


def answer_columns(
    table: Table, answers: Answers, features: tuple[str, ...], format: Format
) -> tuple[tuple[str, ...], list[Column]]:
    """The input's columns and then the four. JSON has the four first, and leaves out features."""
    # An empty list of objects has no names to find the features among.
    features = features if table.names else ()
    # Arrow's metadata goes back with the columns. A row of units would be a row with no answer.
    units = () if not table.units or (table.schema and format not in TEXT_FORMATS) else table.units
    names, kept, numeric = _layout(table.names, features, table.keyed_rows, format, units)
    # CSV has no types. Only some columns are known to be numbers; an id may just look it.
    typed = numeric if table.format is Format.CSV and format is not Format.CSV else ()
    columns = [_numbers(table, at) if at in typed else table.columns[at] for at in kept]
    depth, lower, upper, codes = answers
    if format in JSON_FORMATS:
        return names, [depth, lower, upper, [STATUS_NAMES[x] for x in codes.tobytes()], *columns]
    status = status_column(answers)
    status = status if format is Format.CSV else status.cast(pa.string())
    return names, [*columns, depth, lower, upper, status]


@remembered
def _layout(
    names: tuple[str, ...],
    features: tuple[str, ...],
    keyed_rows: bool,
    format: Format,
    units: Units,
) -> tuple[tuple[str, ...], list[int], set[int]]:
    """The answer's names, the input's columns that come back, and those that hold numbers."""
    located = locate(names, features, keyed_rows, units)
    used = {source.column for sources in located for source in sources}
    # A feature of the user's own is known by its whole name, so that must stay as it is.
    own = {names[at] for at in used if identify(names[at])[0] not in QUANTITIES}
    added = {
        name: unit_symbol(unit) for name, _, unit in units if is_unit(unit) and name not in own
    }
    names = tuple(
        f"{name} ({added[name]})" if name in added and not units_in_name(name)[0] else name
        for name in names
    )
    kept = [at for at in range(len(names)) if format not in JSON_FORMATS or at not in used]
    theirs = _returned_names([names[at] for at in kept], format)
    numeric = used | {at for at, name in zip(kept, theirs, strict=True) if name == OBSERVED}
    ours = Answers._fields
    return (*ours, *theirs) if format in JSON_FORMATS else (*theirs, *ours), kept, numeric


def without_answers(table: Table) -> Table:
    """Undo `answer_columns`, lest a model's own depths be taken for observed ones."""
    earlier = _earlier_answers(table.names)
    if not earlier and OBSERVED not in table.names:
        return table
    kept = [at for at in range(len(table.names)) if at not in earlier]
    names = tuple(TARGET if table.names[at] == OBSERVED else table.names[at] for at in kept)
    return replace(table, names=names, columns=[table.columns[at] for at in kept])


def _earlier_answers(names: Sequence[str]) -> Collection[int]:
    """Where a table holds a model's answers, even after columns were added, moved or deleted."""
    ours = [at for at, name in enumerate(names) if name in Answers._fields]
    for at in reversed(ours):
        if tuple(names[at : at + 4]) == Answers._fields:
            return range(at, at + 4)
    if len({names[at] for at in ours}) == 4:
        return ours
    return [at for at in ours if names[at] == TARGET] if ours and OBSERVED in names else ()


def _numbers(table: Table, position: int) -> Column:
    values = read_column(table, position, keep_nodata=True, refuse_ambiguous=False)
    return np.where(np.isinf(values), np.nan, values)


def _returned_names(names: Sequence[str], format: Format) -> list[str]:
    """Names that clash with none of the answer's. Only CSV can hold the same name twice."""
    ours = {*Answers._fields, *(("model", "version") if format in JSON_FORMATS else ())}
    taken, seen, returned = {*names, *ours}, set(), []
    earlier = _earlier_answers(names)
    for position, name in enumerate(names):
        new = name
        if _TARGET_NAME.fullmatch(name) and OBSERVED not in taken and position not in earlier:
            new = OBSERVED
        elif name in ours or (name in seen and format is not Format.CSV):
            new = f"input_{name}" if name in ours else f"{name}_{position + 1}"
            while new in taken:
                new += f"_{position + 1}"
        seen.add(name)
        taken.add(new)
        returned.append(new)
    return returned
