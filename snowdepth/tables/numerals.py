"""Numbers as people and spreadsheets write them, and as we write them."""

import numpy as np
import pyarrow as pa

from snowdepth.arrays import Array, Floats
from snowdepth.kernels.jit import inlined, kernel
from snowdepth.tables.buffers import TEXT, from_numpy, from_spans, is_null, spans, to_numpy

POINT, COMMA, PLUS, MINUS, ZERO, NINE, SPACE, APOSTROPHE, LETTER_E = b".,+-09 'e"
NOT_A_NUMBER, AMBIGUOUS = -1, -2
MISSING_WORDS = ("", "nan", "-nan", "+nan", "na", "n/a", "#n/a", "<na>", "null", "none")
# Each word's bytes as one integer, which a kernel can compare.
_MISSING = tuple(int.from_bytes(word.encode()) for word in MISSING_WORDS)
_NAN, _INF = tuple(b"nan"), tuple(b"inf")
_LOWER_CASE = 0x20


def parse_numbers(text: pa.Array, decimal_mark: str) -> tuple[Floats, int]:
    """NaN where missing and infinity where not a number; and the first ambiguous row, or -1."""
    numbers, ambiguous = None, -1
    if decimal_mark == ".":
        try:  # noqa: SIM105
            numbers = text.cast(pa.float64())
        except pa.ArrowInvalid:
            pass
    if numbers is None:
        offsets, data, ambiguous = _respell(*spans(text), ord(decimal_mark))
        numbers = from_spans(offsets, data, is_null(text)).cast(pa.float64())
    values = to_numpy(numbers, np.float64)
    return np.where(is_null(text), np.nan, values) if text.null_count else values, ambiguous


@kernel
def _respell(offsets: Array, data: Array, mark: int) -> tuple[Array, Array, int]:
    """Every cell in a spelling that Arrow reads, so that it does the rounding."""
    rows = len(offsets) - 1
    ends = np.zeros(rows + 1, np.int64)
    plain = np.empty(offsets[rows] - offsets[0] + 3 * rows, np.uint8)
    first_ambiguous = -1
    for row in range(rows):
        start, stop = offsets[row], offsets[row + 1]
        while start < stop and not SPACE < data[start] <= NINE and _space_at(data, start, stop):
            start += _space_at(data, start, stop)
        while stop > start and data[stop - 1] <= SPACE:
            stop -= 1
        while stop - start > 2 and data[stop - 2] == 0xC2 and data[stop - 1] == 0xA0:
            stop -= 2
        end = copy_number(data, start, stop, mark, plain, ends[row])
        if end < 0:
            if end == AMBIGUOUS and first_ambiguous < 0:
                first_ambiguous = row
            word = 0 if stop - start <= 4 else -1
            for at in range(start, stop if word == 0 else start):
                word = word << 8 | data[at] | _LOWER_CASE
            spelling = _NAN if word in _MISSING else _INF
            end = ends[row] + 3
            plain[end - 3], plain[end - 2], plain[end - 1] = spelling
        ends[row + 1] = end
    return ends, plain, first_ambiguous


@inlined
def _space_at(data: Array, at: int, stop: int) -> int:
    """The length of a space there, if any. Locales group digits with no-break spaces."""
    width = 0
    if data[at] <= SPACE:
        width = 1
    elif at + 1 < stop and data[at] == 0xC2 and data[at + 1] == 0xA0:
        width = 2
    elif at + 2 < stop and data[at] == 0xE2 and data[at + 1] == 0x80 and data[at + 2] == 0xAF:
        width = 3
    return width


@inlined
def copy_number(data: Array, at: int, stop: int, mark: int, plain: Array, end: int) -> int:
    """Append a cell to `plain` with no grouping and a decimal point, and return the new end.

    1,234 is AMBIGUOUS unless `mark`, the decimal mark of the table's other cells, is a comma.
    """
    if at < stop and (data[at] == PLUS or data[at] == MINUS):
        plain[end] = MINUS
        end += data[at] == MINUS
        at += 1
    elif at + 2 < stop and data[at] == 0xE2 and data[at + 1] == 0x88 and data[at + 2] == 0x92:
        plain[end] = MINUS  # U+2212, the typeset minus
        end += 1
        at += 3
    first = end
    # The latest punctuation, the one that groups thousands, and the digits since the latest.
    latest = grouping = run = 0
    may_group = False
    while at < stop:
        while at < stop and ZERO <= data[np.uintp(at)] <= NINE:
            plain[np.uintp(end)] = data[np.uintp(at)]
            at, end, run = at + 1, end + 1, run + 1
        if at == stop:
            break
        byte = data[at]
        width = 1 if byte in (POINT, COMMA, APOSTROPHE) else _space_at(data, at, stop)
        if not width:
            break
        if not latest:
            may_group = 1 <= run <= 3 and plain[first] != ZERO
        elif may_group and run == 3 and grouping in (0, latest):
            grouping = latest
        else:
            return NOT_A_NUMBER
        latest, run = max(byte, SPACE), 0
        at += width
    if end == first:
        return NOT_A_NUMBER
    thousands = may_group and run == 3
    if latest in (POINT, COMMA) and latest != grouping:
        if thousands and not grouping and latest != mark and at == stop:
            return AMBIGUOUS
        for digit in range(run):  # which may only now be told from a group of thousands
            plain[np.uintp(end - run + 1 + digit)] = data[np.uintp(at - run + digit)]
        plain[end - run] = POINT
        end += 1
    elif latest and not (thousands and grouping in (0, latest)):
        return NOT_A_NUMBER
    if at < stop and data[at] | _LOWER_CASE == LETTER_E:
        exponent = at + 1 + (at + 1 < stop and (data[at + 1] == PLUS or data[at + 1] == MINUS))
        if exponent == stop:
            return NOT_A_NUMBER
        while at < stop and (at < exponent or ZERO <= data[at] <= NINE):
            plain[end] = data[at]
            end += 1
            at += 1
    return end if at == stop else NOT_A_NUMBER


def format_numbers(values: Floats, decimal_mark: str = ".") -> pa.Array:
    """The shortest text that reads back as each value. NaN is empty."""
    offsets, data, done = _six_decimals(values)
    if not done:
        offsets, data = spans(from_numpy(values).cast(TEXT))
    if decimal_mark != ".":
        data = data[: offsets[-1]]
        data = np.where(data == POINT, np.uint8(ord(decimal_mark)), data)
    return from_spans(offsets, data)


@kernel
def _six_decimals(values: Floats) -> tuple[Array, Array, bool]:
    """Answers have six decimals, which is far quicker to write than any float. Else it gives up."""
    ends = np.zeros(len(values) + 1, np.int64)
    text = np.empty(17 * len(values), np.uint8)
    end = 0
    for row in range(len(values)):
        value = values[row]
        if value == value:
            millionths = np.rint(abs(value) * 1e6)
            if not (millionths < 1e15 and millionths / 1e6 == abs(value)):
                return ends, text, False
            text[end] = MINUS
            end += value < 0
            whole = int(abs(value))
            point, bound = end + 1, 10
            while whole >= bound:
                point, bound = point + 1, bound * 10
            _write_digits(whole, text, end, point - end)
            text[point] = POINT
            _write_digits(int(millionths) - whole * 1_000_000, text, point + 1, 6)
            end = point + 7
            while end > point + 2 and text[end - 1] == ZERO:
                end -= 1
        ends[row + 1] = end
    return ends, text, True


@inlined
def _write_digits(number: int, text: Array, start: int, count: int) -> None:
    rest, ten = np.uint64(number), np.uint64(10)  # unsigned division is much the quicker
    for place in range(count):
        text[np.uintp(start + count - 1 - place)] = np.uint64(ZERO) + rest % ten
        rest //= ten
