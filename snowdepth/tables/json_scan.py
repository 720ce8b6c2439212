"""A JSON table's keys and cells as text, in one pass that needs neither the GIL nor objects.

A general parser would stall other requests for as long as it took, would keep one of two equal
keys in silence, and would round a long id.
"""

from typing import NamedTuple

import numpy as np

from snowdepth.arrays import Array
from snowdepth.kernels.jit import kernel, step
from snowdepth.tables.cells import NESTED, NONFINITE, NULL, NUMBER, STRING
from snowdepth.tables.json_tokens import QUOTE, copy_string, number_end, word_at

DONE, SYNTAX, NOT_A_ROW, KEY_TWICE, TOO_DEEP, TOO_LONG, TOO_WIDE, TOO_LARGE = range(8)
_OBJECT, _LIST, _COMMA, _COLON = b"{[,:"
_CLOSER = ord("]") - _LIST  # also the distance from { to }
_VALUE, _KEY, _AFTER_KEY, _AFTER_VALUE = range(4)
_NULL_TEXT = tuple(b"null")


class Scan(NamedTuple):
    """Cells in the order given, and each distinct key once. The scan fills these in."""

    text: Array
    ends: Array
    kinds: Array
    cell_keys: Array
    cell_rows: Array
    key_text: Array
    key_ends: Array
    # In one object: the length of each key's list, or -1 if its value is not a list.
    lengths: Array


@kernel
def count_punctuation(body: Array) -> tuple[int, int]:
    """Commas and colons, which bound the numbers of cells and keys."""
    commas = colons = 0
    for at in range(len(body)):
        commas += body[at] == _COMMA
        colons += body[at] == _COLON
    return commas, colons


@kernel
def scan_json(
    body: Array, found: Scan, max_rows: int, max_depth: int, seed: int
) -> tuple[int, int, int, int, int, int]:
    """The outcome, the place reached, the latest key, and the counts of keys, cells and rows."""
    text, ends, kinds, cell_keys, cell_rows, key_text, key_ends, lengths = found
    stack = np.zeros(max_depth + 1, np.uint8)
    slots = np.full(1 << int(np.log2(len(lengths)) + 3), -1, np.int32)
    last_row = np.full(len(lengths), -1)
    at = depth = keys = key = cells = rows = end = 0
    # While inside a cell that is a list or an object, this is the depth of that cell.
    nested = 0
    expected, just_opened, outcome = _VALUE, False, DONE
    while at < len(body) and outcome == DONE:
        byte, start, kind = body[at], at, -1
        at += 1
        if byte == 0x20 or byte == 0x0A or byte == 0x0D or byte == 0x09:
            continue
        may_close, just_opened = just_opened or expected == _AFTER_VALUE, False
        verbatim = nested > 0
        if may_close and depth and byte == stack[depth] + _CLOSER:
            depth, expected = depth - 1, _AFTER_VALUE
            if depth == nested:
                kind, nested = NESTED if nested else -1, 0
        elif expected == _AFTER_VALUE:
            outcome = DONE if byte == _COMMA and depth else SYNTAX
            expected = _KEY if stack[depth] == _OBJECT else _VALUE
        elif expected == _AFTER_KEY:
            outcome, expected = DONE if byte == _COLON else SYNTAX, _VALUE
        elif expected == _KEY:
            at, stop = copy_string(body, start, key_text, key_ends[keys])
            expected = _AFTER_KEY
            if stop < 0:
                outcome = SYNTAX
            elif not nested:
                key = _find_key(key_text, key_ends, keys, stop, slots, seed)
                if key == len(lengths):
                    outcome = TOO_WIDE
                elif last_row[key] == rows:
                    outcome = KEY_TWICE
                else:
                    if key == keys:
                        keys += 1
                        key_ends[keys] = stop
                    last_row[key], lengths[key] = rows, -1
        elif byte == _OBJECT or byte == _LIST:  # noqa: SIM109
            if depth == 1 and stack[1] == _LIST:
                rows += 1
                outcome = NOT_A_ROW if byte == _LIST else TOO_LONG if rows > max_rows else DONE
            elif depth == 1 and byte == _LIST:
                lengths[key] = 0
            elif depth and not nested:
                nested, verbatim = depth, True
            if depth == max_depth:
                outcome = TOO_DEEP
            else:
                depth += 1
                stack[depth] = byte
            expected, just_opened = _KEY if byte == _OBJECT else _VALUE, True
        else:
            expected, stop = _AFTER_VALUE, end
            if byte == QUOTE:
                kind = STRING
                at, stop = copy_string(body, start, text, end)
            else:
                at, kind = number_end(body, start), NUMBER
                if at == start:
                    at, kind = word_at(body, start)
                verbatim = kind != NULL and not (kind == NONFINITE and nested)
            if stop < 0 or at == start:
                outcome = SYNTAX
            elif depth == 0 or (depth == 1 and stack[1] == _LIST):
                outcome = NOT_A_ROW
            elif not nested:
                end = stop
            else:
                if kind in (NULL, NONFINITE):
                    text[end], text[end + 1], text[end + 2], text[end + 3] = _NULL_TEXT
                    end += 4
                kind = -1
        if outcome != DONE:
            at = start
            break
        if verbatim:
            for index in range(at - start):
                text[np.uintp(end + index)] = body[np.uintp(start + index)]
            end += at - start
        if kind >= 0:
            if stack[1] == _OBJECT and depth == 2:
                lengths[key] += 1
            if lengths[key] > max_rows or cells == len(kinds):
                outcome = TOO_LONG if lengths[key] > max_rows else TOO_LARGE
                break
            kinds[cells], cell_keys[cells], cell_rows[cells] = kind, key, rows - 1
            cells += 1
            ends[cells] = end
    if outcome == DONE and (depth or expected != _AFTER_VALUE):
        outcome = SYNTAX
    return outcome, at, key, keys, cells, rows


@step
def _find_key(text: Array, ends: Array, keys: int, stop: int, slots: Array, seed: int) -> int:
    """The number of the key that stands after the known ones, by a seeded hash table."""
    start, code = ends[keys], seed
    for at in range(start, stop):
        code = (code ^ text[np.uintp(at)]) * 0x5851F42D4C957F2D
    slot = code >> 40
    while True:
        slot = (slot + 1) & (len(slots) - 1)
        key = int(slots[slot])
        if key < 0:
            slots[slot] = key = keys
            break
        if ends[key + 1] - ends[key] == stop - start:
            differs, known = 0, ends[key]
            for at in range(stop - start):
                differs |= text[np.uintp(known + at)] ^ text[np.uintp(start + at)]
            if not differs:
                break
    return key


@kernel
def by_column(found: Scan, keys: int, cells: int, rows: int) -> tuple[Array, Array, Array]:
    """The ends, text and kinds of a list of objects, one whole column after another."""
    text, given_ends, given_kinds, cell_keys, cell_rows = found[:5]
    ends = np.zeros(keys * rows + 1, np.int64)
    kinds = np.zeros(keys * rows, np.uint8)
    for cell in range(cells):
        place = cell_keys[cell] * rows + cell_rows[cell]
        ends[place + 1] = given_ends[cell + 1] - given_ends[cell]
        kinds[place] = given_kinds[cell]
    for place in range(keys * rows):
        ends[place + 1] += ends[place]
    ordered = np.empty(ends[-1], np.uint8)
    for cell in range(cells):
        source, target = given_ends[cell], ends[cell_keys[cell] * rows + cell_rows[cell]]
        for at in range(given_ends[cell + 1] - source):
            ordered[np.uintp(target + at)] = text[np.uintp(source + at)]
    return ends, ordered, kinds
