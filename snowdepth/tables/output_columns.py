"""The columns of an answer: which of the input's come back, and under what names."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from snowdepth.answers import STATUS_NAMES, Answers
from snowdepth.arrays import Array
from snowdepth.features.quantities import QUANTITIES, TARGET, identify
from snowdepth.features.stated_units import units_in_name
from snowdepth.features.units import is_unit, unit_symbol
from snowdepth.tables.buffers import TEXT, from_numpy, from_strings
from snowdepth.tables.formats import JSON_FORMATS, TEXT_FORMATS, Format
from snowdepth.tables.table import Column, Table, Units, remembered
from snowdepth.tables.values import locate, read_column

OBSERVED = f"observed_{TARGET}"
# What an explanation adds. EFFECT goes before each feature's name.
REASON, EFFECT, TYPICAL_DEPTH = "reason", "effect_", "typical_depth"
_STATUSES = from_strings(STATUS_NAMES)


class Addition(NamedTuple):
    """What an answer adds to a table: a value, its two bounds, status codes, and then any more.

    Those are arrays of numbers, or lists of text.
    """

    names: tuple[str, ...]
    columns: Sequence[Column]
    # The input's quantities that were used, and what JSON says before the columns.
    features: tuple[str, ...]
    scalars: dict[str, Any]


def status_column(codes: Array) -> pa.Array:
    return _STATUSES.take(from_numpy(codes))


def answer_columns(
    table: Table, addition: Addition, format: Format
) -> tuple[tuple[str, ...], list[Column]]:
    """The input's columns and then the answer's. JSON has those first, and leaves out features."""
    ours, (value, lower, upper, codes, *more), features, scalars = addition
    # An empty list of objects has no names to find the features among.
    features = features if table.names else ()
    # Arrow's metadata goes back with the columns. A row of units would be a row with no answer.
    units = () if not table.units or (table.schema and format not in TEXT_FORMATS) else table.units
    names, kept, numeric = _layout(
        table.names, features, table.keyed_rows, format, units, ours, *scalars
    )
    # CSV has no types. Only some columns are known to be numbers; an id may just look it.
    typed = numeric if table.format is Format.CSV and format is not Format.CSV else ()
    columns = [_numbers(table, at) if at in typed else table.columns[at] for at in kept]
    if format in JSON_FORMATS:
        statuses = [STATUS_NAMES[code] for code in codes.tobytes()]
        return names, [value, lower, upper, statuses, *more, *columns]
    text = TEXT if format is Format.CSV else pa.string()
    more = [from_strings(each).cast(text) if isinstance(each, list) else each for each in more]
    status = status_column(codes)
    status = status if format is Format.CSV else status.cast(text)
    return names, [*columns, value, lower, upper, status, *more]


@remembered
def _layout(
    names: tuple[str, ...],
    features: tuple[str, ...],
    keyed_rows: bool,
    format: Format,
    units: Units,
    ours: tuple[str, ...],
    *scalars: str,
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
    theirs = _returned_names([names[at] for at in kept], format, ours, scalars)
    observed = f"observed_{ours[0]}"
    numeric = used | {at for at, name in zip(kept, theirs, strict=True) if name == observed}
    return (*ours, *theirs) if format in JSON_FORMATS else (*theirs, *ours), kept, numeric


def without_answers(table: Table, value: str = TARGET) -> Table:
    """Undo `answer_columns`, lest answers be taken for observations."""
    earlier, observed = _earlier_answers(table.names, value), f"observed_{value}"
    if not earlier and observed not in table.names:
        return table
    if TYPICAL_DEPTH in table.names:
        earlier = {*earlier, *(at for at, name in enumerate(table.names) if _explains(name))}
    kept = [at for at in range(len(table.names)) if at not in earlier]
    names = tuple(value if table.names[at] == observed else table.names[at] for at in kept)
    return replace(table, names=names, columns=[table.columns[at] for at in kept])


def _explains(name: str) -> bool:
    return name in (REASON, TYPICAL_DEPTH) or name.startswith(EFFECT)


def _earlier_answers(names: Sequence[str], value: str) -> Collection[int]:
    """Where a table holds answers, even after columns were added, moved or deleted."""
    four = (value, *Answers._fields[1:])
    ours = [at for at, name in enumerate(names) if name in four]
    for at in reversed(ours):
        if tuple(names[at : at + 4]) == four:
            return range(at, at + 4)
    if len({names[at] for at in ours}) == 4:
        return ours
    return [at for at in ours if names[at] == value] if f"observed_{value}" in names else ()


def _numbers(table: Table, position: int) -> Column:
    values = read_column(table, position, keep_nodata=True, refuse_ambiguous=False)
    return np.where(np.isinf(values), np.nan, values)


def _returned_names(
    names: Sequence[str], format: Format, added: Sequence[str], scalars: Sequence[str]
) -> list[str]:
    """Names that clash with none of the answer's. Only CSV can hold the same name twice."""
    ours = {*added, *(scalars if format in JSON_FORMATS else ())}
    taken, seen, returned = {*names, *ours}, set(), []
    earlier, observed = _earlier_answers(names, added[0]), f"observed_{added[0]}"
    spellings = re.compile(added[0].replace("_", "[ _-]*"), re.IGNORECASE)
    for position, name in enumerate(names):
        new = name
        if spellings.fullmatch(name) and observed not in taken and position not in earlier:
            new = observed
        elif name in ours or (name in seen and format is not Format.CSV):
            new = f"input_{name}" if name in ours else f"{name}_{position + 1}"
            while new in taken:
                new += f"_{position + 1}"
        seen.add(name)
        taken.add(new)
        returned.append(new)
    return returned
