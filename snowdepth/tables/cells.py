"""Any column as numbers, as text, as values for JSON, or as an Arrow array."""

from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from snowdepth.arrays import Array, Floats
from snowdepth.errors import TableError
from snowdepth.tables import buffers
from snowdepth.tables.buffers import TEXT, from_numpy, from_spans, from_strings, is_null, spans
from snowdepth.tables.numerals import format_numbers, parse_numbers
from snowdepth.tables.table import ABSENT, Column

_TEXT_TYPES = (pa.string(), pa.string_view())
_BINARY_TYPES = (pa.binary(), pa.large_binary(), pa.binary_view())


def plain(array: pa.Array) -> pa.Array:
    """The values behind an extension type, a dictionary or run-end encoding."""
    if array.type == TEXT:
        return array
    if isinstance(array.type, pa.BaseExtensionType):
        return plain(array.storage)
    if pa.types.is_dictionary(array.type):
        return plain(array.dictionary).take(array.indices)
    if pa.types.is_run_end_encoded(array.type):
        return plain(array.values).take(from_numpy(run_of_each_row(array)))
    # Arrow can take rows of TEXT, though not of a view.
    return array.cast(TEXT) if array.type in _TEXT_TYPES else array


def run_of_each_row(array: pa.RunEndEncodedArray) -> Array:
    rows = np.arange(array.offset, array.offset + len(array))
    return np.searchsorted(buffers.to_numpy(array.run_ends, np.int64), rows, "right")


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def as_numbers(column: Column, decimal_mark: str) -> tuple[Floats, int]:
    """NaN where missing and infinity where not a number; and the first ambiguous row, or -1."""
    if isinstance(column, list | np.ndarray):
        cells = column if isinstance(column, list) else column.tolist()
        values = np.array([cell if type(cell) is float else np.nan for cell in cells], np.float64)
        others = np.flatnonzero(np.isnan(values)).tolist()
        text = as_text([cells[row] for row in others])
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
        return parse_numbers(as_text(array) if array.type != TEXT else array, decimal_mark)
    if not _is_numeric(array.type):
        return np.where(is_null(array), np.nan, np.inf), -1
    values = buffers.to_numpy(array, np.float64)
    return np.where(is_null(array), np.nan, values) if array.null_count else values, -1


def as_text(column: Column, decimal_mark: str = ".") -> pa.Array:
    """A null is empty. `decimal_mark` applies to NumPy's float64, which is what answers are."""
    if isinstance(column, np.ndarray) and column.dtype == np.float64:
        return format_numbers(np.ascontiguousarray(column), decimal_mark)
    if _holds_python_values(column):
        return from_strings(map(_cell_text, as_json_values(column)))
    array = plain(buffers.joined(as_arrow(column)))
    if (kind := array.type) == TEXT:
        text = array
    elif pa.types.is_nested(kind):
        return as_text(as_json_values(array))
    elif kind in _BINARY_TYPES or pa.types.is_fixed_size_binary(kind):
        text = _hexadecimal(array.cast(pa.large_binary()))
    else:
        text = array.cast(TEXT)
    if array.null_count:
        import pyarrow.compute as pc

        text = pc.if_else(array.is_null(), from_strings([""])[0], text)
    return text


def distinct_text(column: Column) -> tuple[list[str], Array]:
    """The different cells as text, and which of them each row has."""
    encoded = as_text(column).dictionary_encode()
    return encoded.dictionary.to_pylist(), buffers.to_numpy(encoded.indices, np.int64)


def _cell_text(cell: Any) -> str:
    if cell is None or cell is ABSENT:
        return ""
    if isinstance(cell, bool | np.bool_ | list | dict):
        return json_text(cell).decode()
    # str(np.float32(0.1)) is 0.1, which is not the number that it holds.
    return str(float(cell) if isinstance(cell, np.floating) else cell)


def _hexadecimal(array: pa.Array) -> pa.Array:
    offsets, data = spans(array)
    pairs = np.frombuffer(bytes(range(256)).hex().encode(), np.uint16)
    return from_spans(2 * (offsets - offsets[0]), pairs[data[offsets[0] : offsets[-1]]])


def _holds_python_values(column: Column) -> bool:
    return isinstance(column, list) or (
        isinstance(column, np.ndarray) and column.dtype.kind not in "fiub"
    )


def as_arrow(column: Column) -> pa.Array | pa.ChunkedArray:
    """Python's values get the one type that loses none: integer, float, boolean or else text."""
    if not _holds_python_values(column):
        return from_numpy(column) if isinstance(column, np.ndarray) else column
    null = np.array([cell is None or cell is ABSENT for cell in column], bool)
    kinds = {type(cell) for cell, is_null in zip(column, null, strict=True) if not is_null}
    text = from_spans(*spans(as_text(column)), null)
    if kinds == {bool}:
        return text.cast(pa.bool_())
    if kinds <= {int}:
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.int64())
    # Past 2 ** 53 a float would change the digits of an id.
    if kinds <= {int, float} and not any(type(x) is int and abs(x) > 2**53 for x in column):
        return text.cast(pa.float64())
    return text


def as_json_values(column: Column) -> Any:
    """A list, or a NumPy array of numbers, that `json_text` can write."""
    if isinstance(column, list):
        return column
    if isinstance(column, np.ndarray):
        return np.ascontiguousarray(column) if column.dtype.kind in "fiub" else column.tolist()
    with buffers.arrow_errors("write a column as JSON"):
        return _arrow_values(buffers.joined(column))


def _arrow_values(array: pa.Array) -> Any:
    array = plain(array)
    kind = array.type
    if kind in (TEXT, pa.bool_(), pa.float64()) or pa.types.is_integer(kind):
        return array.to_pylist()
    values = _nested_values(array) if pa.types.is_nested(kind) else as_text(array).to_pylist()
    if pa.types.is_floating(kind):  # by way of text, a float32 keeps its few digits
        values = [float(text or "nan") for text in values]
    # Arrow writes a complaint in place of a decimal whose scale is far out.
    elif pa.types.is_decimal(kind) and abs(kind.scale) <= kind.precision:
        values = map(orjson.Fragment, values)
    return [None if null else x for x, null in zip(values, is_null(array).tolist(), strict=True)]


def _nested_values(array: pa.Array) -> list[Any]:
    """Arrow's lists, structs or maps. What stands for a null is arbitrary."""
    kind = array.type
    if pa.types.is_union(kind) or len({*getattr(kind, "names", ())} or {0}) < kind.num_fields:
        raise TableError(
            "A union, or a struct with two fields of one name, can be answered only as Arrow."
        )
    if pa.types.is_struct(kind):
        fields = list(zip(kind.names, map(_arrow_values, array.flatten()), strict=True))
        return [{name: values[row] for name, values in fields} for row in range(len(array))]
    if pa.types.is_map(kind):
        array = array.cast(pa.large_list(pa.struct([kind.key_field, kind.item_field])))
    items = iter(_arrow_values(array.flatten()))
    return [list(islice(items, length or 0)) for length in array.value_lengths().to_pylist()]


def json_text(value: Any) -> bytes:
    """NaN and infinity, which JSON lacks, are written as null."""
    try:
        return orjson.dumps(value, str, orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError:
        return orjson.dumps(_spelled_out(value), str, orjson.OPT_SERIALIZE_NUMPY)


def _spelled_out(value: Any) -> Any:
    """orjson takes an integer of over 64 bits only as its digits, and only text as a key."""
    if isinstance(value, dict):
        return {str(key): _spelled_out(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_spelled_out(item) for item in value]
    return orjson.Fragment(str(value)) if type(value) is int else value
