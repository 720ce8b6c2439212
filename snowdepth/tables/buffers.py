"""Between NumPy and Arrow by sharing buffers. pyarrow's own conversions would import pandas."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from snowdepth.arrays import Array
from snowdepth.errors import TableError

# The one type of text that kernels are compiled for.
TEXT = pa.large_string()


def chunks(column: pa.Array | pa.ChunkedArray) -> list[pa.Array]:
    return column.chunks if isinstance(column, pa.ChunkedArray) else [column]


def joined(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    parts = chunks(column) or [pa.nulls(0, column.type)]
    return parts[0] if len(parts) == 1 else pa.concat_arrays(parts)


def view(buffer: Any, dtype: Any, start: int = 0, count: int = -1) -> Array:
    """Always read-only, as Numba would compile a kernel again for a writable array."""
    items = np.frombuffer(b"" if buffer is None else buffer, dtype, count, start)
    items.flags.writeable = False
    return items


def to_numpy(array: pa.Array, dtype: Any) -> Array:
    """Numbers or booleans as `dtype`. What stands in the place of a null is arbitrary."""
    if not len(array):
        return np.empty(0, dtype)
    if array.type != (wanted := pa.from_numpy_dtype(dtype)):
        array = array.cast(wanted, safe=False)
    return view(array.buffers()[1], dtype, array.offset * wanted.byte_width, len(array))


def is_null(array: pa.Array) -> Array:
    if not array.null_count:
        return np.zeros(len(array), bool)
    return to_numpy(array.is_null(), np.uint8).view(bool)


def from_numpy(values: Array, null: Array | None = None) -> pa.Array:
    """Numbers or booleans. NaN becomes null."""
    if null is None and values.dtype.kind == "f":
        null = np.isnan(values)
    valid = _bits(~null) if null is not None and null.any() else None
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, data])


def _bits(flags: Array) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def spans(text: pa.Array) -> tuple[Array, Array]:
    """Offsets and bytes of TEXT: cell `i` is `data[offsets[i] : offsets[i + 1]]`."""
    _, offsets, data = text.buffers()
    if not len(text):
        return view(bytes(8), np.int64), view(None, np.uint8)
    return view(offsets, np.int64, 8 * text.offset, len(text) + 1), view(data, np.uint8)


def from_spans(offsets: Array, data: Any, null: Array | None = None) -> pa.Array:
    valid = _bits(~null) if null is not None and null.any() else None
    buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(TEXT, len(offsets) - 1, buffers)


def from_strings(strings: Iterable[str]) -> pa.Array:
    encoded = [string.encode(errors="replace") for string in strings]
    return from_spans(np.cumsum([0, *map(len, encoded)], dtype=np.int64), b"".join(encoded))


@contextmanager
def arrow_errors(work: str) -> Iterator[None]:
    """Arrow's complaints about data become a message. It raises OSError for corrupt data too."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno):
            raise
        detail = "".join(filter(str.isprintable, str(error)[:200])).rstrip(". ")
        raise TableError(f"Cannot {work}: {detail}.") from error
