"""The columns of an answer: which of the input's come back, and under what names."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from snowdepth.answers import STATUS_NAMES, Answers
from snowdepth.features.quantities import TARGET
from snowdepth.tables.buffers import from_numpy, from_strings
from snowdepth.tables.formats import Format
from snowdepth.tables.table import Column, Table
from snowdepth.tables.values import locate, read_column

OBSERVED = "observed_snow_depth"
_TARGET_NAME = re.compile(r"snow[ _-]*depth", re.IGNORECASE)
_STATUSES = from_strings(STATUS_NAMES)


def status_column(answers: Answers) -> pa.Array:
    return _STATUSES.take(from_numpy(answers.status))


def answered_table(
    table: Table, answers: Answers, features: tuple[str, ...], format: Format
) -> Table:
    """The input's columns and then the four. JSON has the four first, and leaves out features."""
    used = {match.column for matches in locate(table, features) for match in matches}
    kept = [at for at in range(len(table.names)) if format is not Format.JSON or at not in used]
    names = returned_names([table.names[at] for at in kept], format)
    columns = [table.columns[at] for at in kept]
    if table.format is Format.CSV and format is not Format.CSV:
        # CSV has no types. Only these columns are known to be numbers; an id may just look it.
        for place, at in enumerate(kept):
            if at in used or names[place] == OBSERVED:
                columns[place] = _numbers(table, at)
    status = status_column(answers)
    if format is Format.JSON:
        names, columns = [*Answers._fields, *names], [*answers[:3], status, *columns]
    else:
        status = status if format is Format.CSV else status.cast(pa.string())
        names, columns = [*names, *Answers._fields], [*columns, *answers[:3], status]
    return replace(table, names=tuple(names), columns=columns)


def without_answers(table: Table) -> Table:
    """Undo `answered_table`, lest a model's own depths be taken for observed ones."""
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


def returned_names(names: Sequence[str], format: Format) -> list[str]:
    """Names that clash with none of the answer's. Only CSV can hold the same name twice."""
    ours = {*Answers._fields, *(("model", "version") if format is Format.JSON else ())}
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
