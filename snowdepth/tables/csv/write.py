"""Columns as CSV, quoted only where needed, and safe to open in a spreadsheet."""

import codecs

import numpy as np
import pyarrow as pa

from snowdepth.arrays import Array
from snowdepth.kernels.jit import kernel
from snowdepth.tables.buffers import (
    concatenate,
    from_spans,
    from_strings,
    run_together,
    spans,
    view,
)
from snowdepth.tables.cells import STRING, as_cells
from snowdepth.tables.numerals import (
    APOSTROPHE,
    MINUS,
    NOT_A_NUMBER,
    PLUS,
    POINT,
    SPACE,
    copy_number,
)
from snowdepth.tables.table import Column, Dialect, Table

_QUOTE, _LF, _CR, _EQUALS, _AT = b'"\n\r=@'


def csv_header(table: Table) -> bytes:
    names = _escaped(from_strings(table.names), table.dialect).to_pylist()
    line = table.dialect.separator.join(names) + "\n"
    return codecs.BOM_UTF8 * table.dialect.byte_order_mark + line.encode()


def csv_rows(table: Table) -> Array:
    """The bytes of all rows."""
    *others, last = (_escaped(column, table.dialect) for column in table.columns)
    lines = concatenate(*others, concatenate(last, "\n"), separator=table.dialect.separator)
    return run_together(lines)


def _escaped(column: Column, dialect: Dialect) -> pa.Array:
    cells = as_cells(column, dialect.decimal_mark)
    offsets, data = spans(cells.text)
    formulas = _formulas(offsets, data, view(cells.kinds, np.uint8))
    specials = _count_specials(data[offsets[0] : offsets[-1]], ord(dialect.separator))
    if not specials and not formulas.any():
        return cells.text
    return from_spans(*_escape(offsets, data, formulas, specials, ord(dialect.separator)))


@kernel
def _formulas(offsets: Array, data: Array, kinds: Array) -> Array:
    """The cells that a spreadsheet would run."""
    formulas = np.zeros(len(kinds), np.bool_)
    scratch = np.empty(offsets[-1] - offsets[0] + 1, np.uint8)
    for row in range(len(kinds)):
        start, stop = offsets[row], offsets[row + 1]
        while start < stop and data[start] <= SPACE:
            start += 1
        if start < stop and kinds[row] == STRING:
            if data[start] == PLUS or data[start] == MINUS:
                while data[stop - 1] <= SPACE:
                    stop -= 1
                formulas[row] = copy_number(data, start, stop, POINT, scratch, 0) == NOT_A_NUMBER
                formulas[row] &= stop - start > 1  # a lone dash is how people write "none"
            else:
                formulas[row] = data[start] == _EQUALS or data[start] == _AT
    return formulas


@kernel
def _count_specials(text: Array, separator: int) -> int:
    """The bytes that call for quotes."""
    count, special = np.uint32(0), np.uint8(separator)
    for at in range(len(text)):
        byte = text[at]
        count += np.uint32((byte == special) | (byte == _QUOTE) | (byte == _LF) | (byte == _CR))
    return int(count)


@kernel
def _escape(
    offsets: Array, data: Array, formulas: Array, specials: int, separator: int
) -> tuple[Array, Array]:
    ends = np.zeros(len(offsets), np.int64)
    text = np.empty(offsets[-1] - offsets[0] + 3 * len(offsets) + specials, np.uint8)
    end = 0
    for row in range(len(formulas)):
        cell = data[offsets[row] : offsets[row + 1]]
        quoted = _count_specials(cell, separator) > 0
        text[end] = _QUOTE
        end += quoted
        text[end] = APOSTROPHE
        end += formulas[row]
        for byte in cell:
            text[end] = text[end + 1] = byte
            end += 1 + (byte == _QUOTE)
        text[end] = _QUOTE
        end += quoted
        ends[row + 1] = end
    return ends, text
