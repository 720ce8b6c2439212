"""Columns as CSV, quoted only where needed, and safe to open in a spreadsheet."""

import codecs
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from snowdepth.arrays import Array
from snowdepth.kernels.jit import kernel
from snowdepth.tables.buffers import spans
from snowdepth.tables.cells import as_text
from snowdepth.tables.numerals import (
    APOSTROPHE,
    MINUS,
    NOT_A_NUMBER,
    PLUS,
    POINT,
    SPACE,
    copy_number,
)
from snowdepth.tables.table import Column, Dialect, remembered

_QUOTE, _LF, _CR, _EQUALS, _AT = b'"\n\r=@'


@remembered
def csv_header(names: tuple[str, ...], dialect: Dialect) -> bytes:
    line = csv_rows([[name] for name in names], dialect)
    return codecs.BOM_UTF8 * dialect.byte_order_mark + line


def csv_rows(columns: Sequence[Column], dialect: Dialect) -> bytes:
    cells = pa.concat_arrays([as_text(column, dialect.decimal_mark) for column in columns])
    return _lines(*spans(cells), len(columns), ord(dialect.separator)).tobytes()


@kernel
def _lines(offsets: Array, data: Array, width: int, separator: int) -> Array:
    """The cells come a column after a column. Arrow's own writer would quote them all."""
    rows = (len(offsets) - 1) // width
    text = np.empty(2 * len(data) + 4 * len(offsets), np.uint8)
    end = 0
    for row in range(rows):
        for column in range(width):
            start, stop = offsets[column * rows + row], offsets[column * rows + row + 1]
            first = start
            while first < stop and data[first] <= SPACE:
                first += 1
            sign = data[first] if first < stop else SPACE
            formula = sign in (_EQUALS, _AT)
            if sign in (PLUS, MINUS):
                last = stop
                while data[last - 1] <= SPACE:
                    last -= 1
                # A lone dash is how people write "none". The text's unused end serves as scratch.
                if last - first > 1:
                    formula = copy_number(data, first, last, POINT, text, end) == NOT_A_NUMBER
            quoted = False
            for at in range(start, stop):
                byte = text[np.uintp(end + at - start)] = data[np.uintp(at)]
                quoted |= (byte == separator) | (byte == _QUOTE) | (byte == _LF) | (byte == _CR)
            if quoted or formula:
                text[end] = _QUOTE
                end += quoted
                text[end] = APOSTROPHE
                end += formula
                for at in range(start, stop):
                    text[end] = text[end + 1] = data[at]
                    end += 1 + (data[at] == _QUOTE)
                text[end] = _QUOTE
                end += quoted
            else:
                end += stop - start
            text[end] = separator if column < width - 1 else _LF
            end += 1
    return text[:end]
