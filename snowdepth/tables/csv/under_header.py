"""What the first rows say about the header above them: its units, or that it lacks a name."""

import re
from collections.abc import Sequence
from itertools import pairwise

from snowdepth.features.quantities import QUANTITIES, TARGET, identify
from snowdepth.features.units import is_unit, unit_symbol

NUMBER = re.compile(r"[-+\u2212]?[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?")
# A Campbell logger, such as a magnaprobe's, has a row of these under its row of units.
_PROCESSING = frozenset({"", "Smp", "Avg", "Min", "Max", "Tot", "Std", "TMn", "TMx", "WVc"})


def find_unit_row(names: Sequence[str], rows: Sequence[list[str]]) -> tuple[list[str], int]:
    """The units, and how many rows belong to the header: descriptions, units and a logger's."""
    for at, row in enumerate(rows[:3]):
        if any(NUMBER.fullmatch(cell) and cell != "1" for cell in row):
            break
        if at + 1 < len(rows) and {*rows[at + 1]} <= _PROCESSING:
            return row, at + 2
        if _gives_units(names, rows[at:]):
            return row, at + 1
    return [], 0


def _gives_units(names: Sequence[str], rows: Sequence[list[str]]) -> bool:
    worded = {at: cell for at, cell in enumerate(rows[0][: len(names)]) if unit_symbol(cell)}
    known = {at: name for at in worded if (name := identify(names[at])[0]) in QUANTITIES}
    numeric = {
        at for row in rows[1:] for at in worded if at < len(row) and NUMBER.fullmatch(row[at])
    }
    if any(is_unit(worded[at]) or worded[at][0] in "([" for at in {*known, *numeric}):
        return True
    # A word alone under the depth is a unit that we don't know, which must not pass for metres.
    return list(known.values()) == [TARGET] and worded.keys() <= numeric


def may_be_row_names(names: Sequence[str], firsts: Sequence[str], quoted: bool) -> bool:
    """Whether rows that end in one spare separator may instead start with one spare cell.

    R's write.table gives row names, 1, 2, 3 unless they were set, and no header for them.
    """
    if len(set(firsts)) < len(firsts) or any(re.fullmatch(r"-?\d*[.,]\d+|", x) for x in firsts):
        return False
    numbers = [int(cell) for cell in firsts if re.fullmatch(r"[1-9]\d{0,9}", cell)]
    counts_up = len(numbers) == len(firsts) and all(a < b for a, b in pairwise(numbers))
    first, last = (identify(names[at])[0] for at in (0, -1))
    if first in QUANTITIES:
        return quoted or counts_up or not any(map(NUMBER.fullmatch, firsts))
    # Read R's way, the last column is empty, and a column of a feature would hardly be.
    return quoted or (counts_up and last not in QUANTITIES.keys() - {TARGET})
