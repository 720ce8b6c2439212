"""Any column as numbers, as text with a kind for each cell, or as an Arrow array."""

from contextlib import suppress
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
import pyarrow as pa

from snowdepth.arrays import Array, Floats
from snowdepth.tables import buffers
from snowdepth.tables.buffers import TEXT, from_numpy, from_spans, from_strings, is_null, spans
from snowdepth.tables.numerals import format_numbers, parse_numbers
from snowdepth.tables.table import Column

# JSON has no NONFINITE numbers, so they are written to it as null. NESTED text is JSON.
ABSENT, NULL, NONFINITE, NUMBER, BOOLEAN, NESTED, STRING = range(7)
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view())
_BINARY_TYPES = (pa.binary(), pa.large_binary(), pa.binary_view())


@dataclass(frozen=True)
class Cells:
    """A column whose cells may differ in kind, as JSON's do. A null's text is empty."""

    text: pa.Array
    kinds: Array

    def __getitem__(self, rows: slice) -> "Cells":
        return Cells(self.text[rows], self.kinds[rows])


def plain(array: pa.Array) -> pa.Array:
    """The values behind an extension type, a dictionary or run-end encoding."""
    if isinstance(array.type, pa.BaseExtensionType):
        return plain(array.storage)
    if pa.types.is_dictionary(array.type):
        return plain(array.dictionary).take(array.indices)
    if pa.types.is_run_end_encoded(array.type):
        return plain(array.values).take(from_numpy(run_of_each_row(array)))
    # Arrow can take rows of TEXT, though not of a view.
    return array.cast(TEXT) if array.type in _TEXT_TYPES and array.type != TEXT else array


def run_of_each_row(array: pa.RunEndEncodedArray) -> Array:
    rows = np.arange(array.offset, array.offset + len(array))
    return np.searchsorted(buffers.to_numpy(array.run_ends, np.int64), rows, "right")


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def as_numbers(column: Column, decimal_mark: str) -> tuple[Floats, int]:
    """NaN where missing and infinity where not a number; and the first ambiguous row, or -1."""
    if isinstance(column, Cells):
        return parse_numbers(column.text, decimal_mark)
    if isinstance(column, list | np.ndarray):
        cells = column if isinstance(column, list) else column.tolist()
        values = np.array([cell if type(cell) is float else np.nan for cell in cells], np.float64)
        others = np.flatnonzero(np.isnan(values)).tolist()
        text = _python_cells([cells[row] for row in others]).text
        values[others], ambiguous = parse_numbers(text, decimal_mark)
        return values, others[ambiguous] if ambiguous >= 0 else -1
    parts, rows, first_ambiguous = [], 0, -1
    for array in buffers.chunks(column):
        with buffers.arrow_errors("read a column as numbers"):
            values, ambiguous = _arrow_numbers(plain(array), decimal_mark)
        if ambiguous >= 0 > first_ambiguous:
            first_ambiguous = rows + ambiguous
        parts.append(values)
        rows += len(values)
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0), *parts]), first_ambiguous


def _arrow_numbers(array: pa.Array, decimal_mark: str) -> tuple[Floats, int]:
    if array.type == TEXT or pa.types.is_decimal(array.type):
        return parse_numbers(as_cells(array).text if array.type != TEXT else array, decimal_mark)
    if not _is_numeric(array.type):
        return np.where(is_null(array), np.nan, np.inf), -1
    values = buffers.to_numpy(array, np.float64)
    return np.where(is_null(array), np.nan, values) if array.null_count else values, -1


def as_cells(column: Column, decimal_mark: str = ".") -> Cells:
    """`decimal_mark` applies to NumPy's float64, which is what answers are."""
    if isinstance(column, Cells):
        return column
    if isinstance(column, np.ndarray) and column.dtype == np.float64:
        kinds = np.where(np.isfinite(column), np.uint8(NUMBER), np.uint8(NONFINITE))
        return Cells(format_numbers(np.ascontiguousarray(column), decimal_mark), kinds)
    if _holds_python_values(column):
        return _python_cells(column if isinstance(column, list) else column.tolist())
    array = plain(buffers.joined(as_arrow(column)))
    kind = array.type
    kinds = np.full(len(array), STRING, np.uint8)
    if pa.types.is_nested(kind):
        from snowdepth.tables.json.write import nested_text

        text, kinds[:] = nested_text(array), NESTED
    elif kind in _BINARY_TYPES or pa.types.is_fixed_size_binary(kind):
        text = _hexadecimal(array.cast(pa.large_binary()))
    else:
        text = array if kind == TEXT else array.cast(TEXT)
    # Arrow writes a complaint in place of a decimal whose scale is far out.
    if _is_numeric(kind) or (pa.types.is_decimal(kind) and abs(kind.scale) <= kind.precision):
        kinds[:] = NUMBER
        if pa.types.is_floating(kind):
            kinds[~np.isfinite(buffers.to_numpy(array, np.float64))] = NONFINITE
    elif pa.types.is_boolean(kind):
        kinds[:] = BOOLEAN
    if array.null_count:
        import pyarrow.compute as pc

        kinds[is_null(array)] = NULL
        text = pc.if_else(array.is_null(), from_strings([""])[0], text)
    return Cells(text, kinds)


def _hexadecimal(array: pa.Array) -> pa.Array:
    offsets, data = spans(array)
    pairs = np.frombuffer(bytes(range(256)).hex().encode(), np.uint16)
    return from_spans(2 * (offsets - offsets[0]), pairs[data[offsets[0] : offsets[-1]]])


def _holds_python_values(column: Column) -> bool:
    return isinstance(column, list) or (
        isinstance(column, np.ndarray) and column.dtype.kind not in "fiub"
    )


def _python_cells(cells: list[Any]) -> Cells:
    kinds, texts = bytearray(), []
    for cell in cells:
        if isinstance(cell, str):
            kind, text = STRING, cell
        elif cell is None:
            kind, text = NULL, ""
        elif isinstance(cell, bool | np.bool_):
            kind, text = BOOLEAN, str(cell).lower()
        elif isinstance(cell, Number):
            # str(np.float32(0.1)) is 0.1, which is not the number that it holds.
            text = str(float(cell) if isinstance(cell, np.floating) else cell)
            kind = NUMBER if text[-1].isdigit() else NONFINITE
        else:
            kind, text = STRING, str(cell)
        kinds.append(kind)
        texts.append(text)
    return Cells(from_strings(texts), np.frombuffer(kinds, np.uint8))


def as_arrow(column: Column) -> pa.Array | pa.ChunkedArray:
    """Cells get the one type that loses none of them: integer, float, boolean or else text."""
    if _holds_python_values(column):
        column = as_cells(column)
    if isinstance(column, np.ndarray):
        return from_numpy(column)
    if not isinstance(column, Cells):
        return column
    null = column.kinds <= NULL
    text = from_spans(*spans(column.text), null)
    if (null | (column.kinds == BOOLEAN)).all() and not null.all():
        return text.cast(pa.bool_())
    if (column.kinds <= NUMBER).all():
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.int64())
        floats = text.cast(pa.float64())
        # Past 2 ** 53 a float would change the digits of an id.
        if not (np.abs(buffers.to_numpy(floats, np.float64)[column.kinds == NUMBER]) > 2**53).any():
            return floats
    return text
