"""What an Arrow body expands to, found before it is expanded.

pyarrow shows no sizes until it has decompressed a batch, so they are read from the flatbuffers
that Message.fbs and File.fbs of the Arrow format define.
"""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from snowdepth.arrays import Array, Floats
from snowdepth.errors import LimitError, TableError
from snowdepth.tables.buffers import is_null, to_numpy, view
from snowdepth.tables.cells import run_of_each_row
from snowdepth.tables.formats import Limits

# Each batch, row group or page costs time whatever its size.
MAX_BATCHES, MAX_PARTS = 10_000, 100_000
_DICTIONARY, _BATCH = 2, 3


def check_parts(batches: int, parts: int = 0) -> None:
    if batches > MAX_BATCHES or parts > MAX_PARTS:
        raise LimitError("The table is in too many batches, row groups or pages. Use larger ones.")


class _Flat:
    """One table of a flatbuffer. Its fields go by number."""

    def __init__(self, data: memoryview, reference: int = 0) -> None:
        self._data = data
        self._at = reference + self._read("I", reference)
        self._layout = self._at - self._read("i", self._at)

    def _read(self, code: str, at: int) -> int:
        if at < 0:
            raise ValueError("an offset is negative")
        return int(struct.unpack_from("<" + code, self._data, at)[0])

    def place(self, field: int) -> int:
        """Where a field is, or 0 if it is absent."""
        entry = 4 + 2 * field
        present = entry < self._read("H", self._layout)
        offset = self._read("H", self._layout + entry) if present else 0
        return offset and self._at + offset

    def number(self, field: int, code: str) -> int:
        return (at := self.place(field)) and self._read(code, at)

    def table(self, field: int) -> "_Flat":
        if not (at := self.place(field)):
            raise ValueError("a header is absent")
        return _Flat(self._data, at)

    def structs(self, field: int, width: int) -> Array:
        """A vector of structs, each as `width` 64-bit integers."""
        if not (at := self.place(field)):
            return np.empty((0, width), np.int64)
        at += self._read("I", at)
        return view(self._data, "<i8", at + 4, self._read("I", at) * width).reshape(-1, width)


def _message(data: memoryview, at: int) -> tuple[memoryview, int]:
    """The metadata of the message there, and where it ends."""
    at += 4 * (data[at : at + 4] == b"\xff" * 4)
    end = at + 4 + int.from_bytes(data[at : at + 4], "little")
    return data[at + 4 : end], end


def _messages(data: memoryview, is_file: bool) -> Iterator[tuple[memoryview, memoryview]]:
    """The metadata of each message, and the bytes from the start of its body onward."""
    if is_file:
        footer = _Flat(data[-10 - int.from_bytes(data[-10:-6], "little") : -10])
        for blocks in (footer.structs(2, 3), footer.structs(3, 3)):
            check_parts(len(blocks))
            for at, length, _ in blocks.tolist():
                yield _message(data, at)[0], data[at + (length & 0xFFFFFFFF) :]
        return
    metadata, end = _message(data, 0)
    while len(metadata):
        yield metadata, data[end:]
        metadata, end = _message(data, end + _Flat(metadata).number(3, "Q"))


def check_messages(body: bytes, is_file: bool, limits: Limits) -> int:
    """Refuse too many rows, or buffers that are too large once decompressed. Returns their size."""
    rows = size = parts = dictionaries = revisited = 0
    try:
        for count, (metadata, content) in enumerate(_messages(memoryview(body), is_file)):
            check_parts(count)
            message = _Flat(metadata)
            if (kind := message.number(1, "B")) not in (_DICTIONARY, _BATCH):
                continue
            header = message.table(2)
            batch = header.table(1) if kind == _DICTIONARY else header
            if message.place(4) and b"ARROW:experimental_compression" in bytes(metadata):
                raise ValueError("its compression is from before Arrow 1.0")
            nodes, buffers = batch.structs(1, 2), batch.structs(2, 2)
            parts += len(nodes) + len(buffers) // 3
            check_parts(count, parts)
            stored = _buffer_bytes(buffers.tolist(), content, compressed=batch.place(3) > 0)
            # A column of nulls has no buffers, whatever its length.
            new = max(stored, 8 * sum(abs(length) for length, _ in nodes.tolist()))
            if kind == _DICTIONARY:
                dictionaries += new
                # An addition to a dictionary makes a new copy of all of it.
                new = dictionaries if header.number(2, "B") else new
            else:
                rows += batch.number(0, "Q")
                revisited += dictionaries
            size += new
            # Each batch has its dictionaries validated again, which takes time but no memory.
            limits.check(rows=rows, size=max(size, revisited // 4))
    except (struct.error, ValueError, OverflowError) as error:
        raise TableError("Cannot read the Arrow table: it is damaged or cut short.") from error
    return size


def _buffer_bytes(buffers: list[list[int]], content: memoryview, compressed: bool) -> int:
    total = 0
    for at, length in buffers:
        if at < 0 or length < 0:
            raise ValueError("a buffer lies outside its message")
        # A compressed buffer starts with its full size, or with -1 if it was left as it is.
        total += max(
            length, struct.unpack_from("<q", content, at)[0] if compressed and length else 0
        )
    return total


def fields_within(kind: Any, limits: Limits, depth: int = 1) -> Iterator[pa.DataType]:
    """A type and all the types inside it."""
    limits.check(depth=depth)
    yield kind
    if isinstance(kind, pa.BaseExtensionType):
        inner = [kind.storage_type]
    elif pa.types.is_dictionary(kind):
        inner = [kind.value_type]
    else:
        inner = [kind.field(position).type for position in range(kind.num_fields)]
    for each in inner:
        yield from fields_within(each, limits, depth + 1)


def repeats_values(kind: pa.DataType) -> bool:
    """Whether a few bytes of this type can stand for many, or do once it is written as text."""
    types = pa.types
    return bool(
        types.is_dictionary(kind)
        or types.is_nested(kind)
        or types.is_run_end_encoded(kind)
        or kind in (pa.string_view(), pa.binary_view())
    )


def cell_bytes(array: pa.Array) -> Floats:
    """The size of each cell of a valid array, were every repeat written out."""
    kind, types = array.type, pa.types
    if not len(array):
        return np.empty(0)
    if isinstance(kind, pa.BaseExtensionType):
        return cell_bytes(array.storage)
    if types.is_dictionary(kind):
        sizes = np.append(cell_bytes(array.dictionary), 8.0)
        return sizes[np.where(is_null(array.indices), -1, to_numpy(array.indices, np.int64))]
    if types.is_run_end_encoded(kind):
        return cell_bytes(array.values)[run_of_each_row(array)]
    if types.is_union(kind):
        raise TableError("Columns of Arrow's union type are not supported. Leave them out.")
    if types.is_struct(kind):
        fields = (cell_bytes(array.field(at)) + len(field.name) for at, field in enumerate(kind))
        return sum(fields, np.ones(len(array)))
    if types.is_nested(kind):
        before = np.concatenate([[0], np.cumsum(cell_bytes(array.values))])
        starts, stops = _list_bounds(array)
        return 8 + before.take(stops, mode="clip") - before.take(starts, mode="clip")
    if kind in (pa.string_view(), pa.binary_view()):
        lengths = view(array.buffers()[1], np.int32, 16 * array.offset, 4 * len(array))[::4]
        return 8.0 + np.where(is_null(array), 0, lengths)
    if kind in (pa.string(), pa.binary(), pa.large_string(), pa.large_binary()):
        offset = np.dtype(np.int32 if kind in (pa.string(), pa.binary()) else np.int64)
        ends = view(array.buffers()[1], offset, offset.itemsize * array.offset, len(array) + 1)
        return 8.0 + np.diff(ends)
    return np.full(len(array), 8.0 if types.is_null(kind) else max(8.0, kind.bit_width / 8))


def _list_bounds(array: pa.Array) -> tuple[Array, Array]:
    if pa.types.is_fixed_size_list(array.type):
        starts = (array.offset + np.arange(len(array))) * array.type.list_size
        return starts, starts + array.type.list_size
    offsets = to_numpy(array.offsets, np.int64)
    if len(offsets) == len(array):  # a list view
        return offsets, offsets + to_numpy(array.sizes, np.int64)
    return offsets[:-1], offsets[1:]
