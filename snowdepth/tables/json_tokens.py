"""The strings, numbers and words of JSON (RFC 8259), for the scan."""

import numpy as np

from snowdepth.arrays import Array
from snowdepth.kernels.jit import step
from snowdepth.tables.cells import BOOLEAN, NONFINITE, NULL
from snowdepth.tables.numerals import LETTER_E, MINUS, NINE, PLUS, POINT, SPACE, ZERO

QUOTE, BACKSLASH, LETTER_U = b'"\\u'

# What each letter stands for after a backslash.
_ESCAPES = np.zeros(256, np.uint8)
_ESCAPES[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_HEX = np.full(256, -1)
_HEX[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]

# JSON has no NaN or Infinity, but Python's json module writes them.
_WORDS = {b"null": NULL, b"true": BOOLEAN, b"false": BOOLEAN} | dict.fromkeys(
    (b"NaN", b"Infinity", b"-Infinity"), NONFINITE
)
_SPELLINGS = np.array([list(word.ljust(10, b"\0")) for word in _WORDS], np.uint8)
_KINDS = np.array(list(_WORDS.values()))


@step
def word_at(body: Array, start: int) -> tuple[int, int]:
    """The end of the word there and its kind. With no word, the end is `start`."""
    for word in range(len(_KINDS)):
        length = 0
        while _SPELLINGS[word, length] and _SPELLINGS[word, length] == _at(body, start + length):
            length += 1
        if not _SPELLINGS[word, length]:
            return start + length, _KINDS[word]
    return start, -1


@step
def _at(body: Array, at: int) -> int:
    return np.int64(body[np.uintp(at)]) if at < len(body) else 0  # type: ignore[return-value]


@step
def _digits_end(body: Array, at: int) -> int:
    while ZERO <= _at(body, at) <= NINE:
        at += 1
    return at


@step
def number_end(body: Array, start: int) -> int:
    """The end of the longest number there. With no number, it is `start`."""
    first = start + (body[start] == MINUS)
    end = first + 1 if _at(body, first) == ZERO else _digits_end(body, first)
    if end == first:
        return start
    if _at(body, end) == POINT and ZERO <= _at(body, end + 1) <= NINE:
        end = _digits_end(body, end + 1)
    if _at(body, end) | 0x20 == LETTER_E:
        first = end + 1 + (_at(body, end + 1) in (PLUS, MINUS))
        if ZERO <= _at(body, first) <= NINE:
            end = _digits_end(body, first)
    return end


@step
def _escaped_unit(body: Array, at: int) -> int:
    r"""The UTF-16 code unit of a \uXXXX there, or a negative number."""
    unit = 0 if _at(body, at) == BACKSLASH and _at(body, at + 1) == LETTER_U else -1
    for digit in range(at + 2, at + 6):
        unit = unit << 4 | _HEX[_at(body, digit)]
    return unit


@step
def copy_string(body: Array, at: int, text: Array, end: int) -> tuple[int, int]:
    """Append the string there to `text`, unescaped. Returns both ends; the second is -1 if bad."""
    if body[at] != QUOTE:
        return at, -1
    at += 1
    while at < len(body) and body[np.uintp(at)] != QUOTE:
        byte = body[np.uintp(at)]
        if byte < SPACE:
            return at, -1
        if byte != BACKSLASH:
            text[np.uintp(end)] = byte
            at, end = at + 1, end + 1
        elif _ESCAPES[_at(body, at + 1)]:
            text[end] = _ESCAPES[body[at + 1]]
            at, end = at + 2, end + 1
        else:
            code = _escaped_unit(body, at)
            at += 6
            low = _escaped_unit(body, at)
            if 0xD800 <= code < 0xDC00 and 0xDC00 <= low < 0xE000:
                code = 0x10000 + ((code - 0xD800) << 10) + low - 0xDC00
                at += 6
            if code < 0 or 0xD800 <= code < 0xE000:
                return at, -1
            # UTF-8: a lead byte, then six bits in each byte that follows.
            more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
            text[end] = (0, 0xC0, 0xE0, 0xF0)[more] | code >> 6 * more
            for index in range(1, more + 1):
                text[end + index] = 0x80 | code >> 6 * (more - index) & 0x3F
            end += more + 1
    return at + 1, end if at < len(body) else -1
