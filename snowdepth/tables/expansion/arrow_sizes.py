"""What an Arrow body expands to, found before it is expanded.

pyarrow shows no sizes until it has decompressed a batch, so they are read from the flatbuffers
that Message.fbs and File.fbs of the Arrow format define.
"""

import struct
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from snowdepth.arrays import Array
from snowdepth.errors import LimitError, TableError
from snowdepth.tables.buffers import view
from snowdepth.tables.formats import Limits

# Each batch, row group or page costs time whatever its size.
MAX_BATCHES, MAX_PARTS = 10_000, 100_000
_MAX_SCHEMA_BYTES = 2**24
# What one field or key of a schema is taken to cost, beyond its text.
_ENTRY_BYTES = 256
_SCHEMA, _DICTIONARY, _BATCH = 1, 2, 3
_TIMESTAMP, _UNION = 10, 14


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

    def length(self, field: int) -> int:
        """Of a string or a vector."""
        return (at := self.place(field)) and self._read("I", at + self._read("I", at))

    def tables(self, field: int) -> Iterator["_Flat"]:
        if at := self.place(field):
            first = at + self._read("I", at) + 4
            for index in range(self.length(field)):
                yield _Flat(self._data, first + 4 * index)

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
        _check_schema_size(chain(_schema_sizes(footer.table(1)), _metadata_sizes(footer, 4)))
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
    rows = size = parts = dictionaries = revisited = metadata_bytes = 0
    try:
        for count, (metadata, content) in enumerate(_messages(memoryview(body), is_file)):
            check_parts(count)
            message = _Flat(metadata)
            kind = message.number(1, "B")
            described = _schema_sizes(message.table(2)) if kind == _SCHEMA else ()
            metadata_bytes += _check_schema_size(chain(described, _metadata_sizes(message, 4)))
            _check_schema_size([metadata_bytes])
            if kind not in (_DICTIONARY, _BATCH):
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


def _check_schema_size(sizes: Iterable[int]) -> int:
    """Many fields can point at one string, and Arrow gives each of them a copy."""
    total = 0
    for size in sizes:
        total += _ENTRY_BYTES + size
        if total > _MAX_SCHEMA_BYTES:
            raise LimitError(
                "The table's schema is over 16 MB. Use fewer columns or less metadata."
            )
    return total


def _schema_sizes(schema: _Flat) -> Iterator[int]:
    yield from _metadata_sizes(schema, 2)
    unvisited = [schema.tables(1)]
    while unvisited:
        for field in unvisited.pop():
            # These two types have a time zone or a list of codes.
            sized = field.number(2, "B") in (_TIMESTAMP, _UNION)
            yield field.length(0) + (field.table(3).length(1) if sized else 0)
            yield from _metadata_sizes(field, 6)
            unvisited.append(field.tables(5))


def _metadata_sizes(owner: _Flat, field: int) -> Iterator[int]:
    return (pair.length(0) + pair.length(1) for pair in owner.tables(field))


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
