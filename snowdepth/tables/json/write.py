"""Columns as JSON text, made without the GIL."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from snowdepth.arrays import Array
from snowdepth.errors import TableError
from snowdepth.kernels.jit import kernel
from snowdepth.tables import buffers
from snowdepth.tables.buffers import concatenate, from_numpy, from_spans, from_strings, spans
from snowdepth.tables.cells import NONFINITE, STRING, as_cells
from snowdepth.tables.json_tokens import BACKSLASH, QUOTE
from snowdepth.tables.numerals import COMMA, SPACE
from snowdepth.tables.table import Column, Table

_NULL, _CONTROL, _HEX = tuple(b"null"), tuple(b"\\u00"), tuple(b"0123456789abcdef")
_BLOCK_ROWS = 65_536


def json_pieces(table: Table, scalars: Mapping[str, Any]) -> Iterator[Any]:
    """One object: `scalars`, then a list for each column, or a scalar if the table is single."""
    opening, closing = (b"", b"") if table.single else (b"[", b"]")
    yield orjson.dumps(scalars)[:-1]
    for position, (name, column) in enumerate(zip(table.names, table.columns, strict=True)):
        yield b"," * bool(scalars or position) + orjson.dumps(name) + b":" + opening
        for start in range(0, table.rows, _BLOCK_ROWS):
            cells = as_cells(column[start : start + _BLOCK_ROWS])
            ends, text = _encode(*spans(cells.text), buffers.view(cells.kinds, np.uint8), True)
            yield text[: ends[-1] - (start + _BLOCK_ROWS >= table.rows)]
        yield closing
    yield b"}"


def nested_text(array: pa.Array) -> pa.Array:
    """Each of Arrow's lists, structs or maps as JSON. What stands for a null is arbitrary."""
    import pyarrow.compute as pc

    kind = array.type
    if pa.types.is_union(kind):
        raise TableError("A column of Arrow's union type can be answered only as Arrow.")
    if pa.types.is_struct(kind):
        parts = [from_strings(["{"]).take(from_numpy(np.zeros(len(array), np.int8)))]
        for position, (field, values) in enumerate(zip(kind, array.flatten(), strict=True)):
            key = "," * bool(position) + orjson.dumps(field.name).decode() + ":"
            parts += [key, _json_text(values)]
        return concatenate(*parts, "}")
    if pa.types.is_map(kind):
        array = array.cast(pa.large_list(pa.struct([kind.key_field, kind.item_field])))
    lengths = buffers.to_numpy(array.value_lengths(), np.int64) * ~buffers.is_null(array)
    offsets = from_numpy(np.concatenate([[0], np.cumsum(lengths)]))
    lists = pa.LargeListArray.from_arrays(offsets, _json_text(array.flatten()))
    return concatenate("[", pc.binary_join(lists, from_strings([","])[0]), "]")


def _json_text(column: Column) -> pa.Array:
    cells = as_cells(column)
    return from_spans(*_encode(*spans(cells.text), buffers.view(cells.kinds, np.uint8), False))


@kernel
def _encode(offsets: Array, data: Array, kinds: Array, commas: bool) -> tuple[Array, Array]:
    """Each cell as a JSON value, followed by a comma if `commas` is set."""
    size = 5 * len(kinds)
    for at in range(offsets[0], offsets[-1]):
        byte = data[np.uintp(at)]
        size += 1 + 5 * (byte < SPACE) + (byte == QUOTE) + (byte == BACKSLASH)
    ends = np.zeros(len(kinds) + 1, np.int64)
    text = np.empty(size, np.uint8)
    end = 0
    for row in range(len(kinds)):
        if kinds[row] <= NONFINITE:
            text[end], text[end + 1], text[end + 2], text[end + 3] = _NULL
            end += 4
        else:
            quoted = kinds[row] == STRING
            text[end] = QUOTE
            end += quoted
            for at in range(offsets[row], offsets[row + 1]):
                byte = data[np.uintp(at)]
                if byte < SPACE:
                    text[end], text[end + 1], text[end + 2], text[end + 3] = _CONTROL
                    text[end + 4], byte = _HEX[byte >> 4], _HEX[byte & 15]
                    end += 5
                elif quoted and (byte == QUOTE or byte == BACKSLASH):  # noqa: SIM109
                    text[end] = BACKSLASH
                    end += 1
                text[np.uintp(end)] = byte
                end += 1
            text[end] = QUOTE
            end += quoted
        text[end] = COMMA
        end += commas
        ends[row + 1] = end
    return ends, text
