"""What a Parquet body expands to, found before it is expanded.

The footer's sizes can lie, and a reader allocates what each page's own header asks for. pyarrow
does not show those headers, so they are read here as parquet.thrift defines them.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow import parquet

from snowdepth.errors import TableError
from snowdepth.tables.arrow_sizes import cell_bytes, check_parts
from snowdepth.tables.buffers import chunks
from snowdepth.tables.formats import Limits

# Thrift's compact protocol.
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)
# Encodings in which a value can repeat earlier bytes: by dictionary, or by shared prefix.
_BY_DICTIONARY, _BY_PREFIX = (2, 8), (7,)
_DATA_PAGE, _DICTIONARY_PAGE, _DATA_PAGE_V2 = 0, 2, 3
_MAX_FIELDS = 1_000_000


class _Page(NamedTuple):
    size: int
    values: int
    encoding: int


class _Thrift:
    """Reads the integers and structs of page headers, and passes over the rest."""

    def __init__(self, body: bytes) -> None:
        self._body, self._fields = body, 0
        self.at = 0

    def _byte(self) -> int:
        self.at += 1
        return self._body[self.at - 1]

    def _unsigned(self) -> int:
        number = 0
        for shift in range(0, 70, 7):
            byte = self._byte()
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                return number
        raise ValueError("an integer has no end")

    def _signed(self) -> int:
        number = self._unsigned()
        return (number >> 1) ^ -(number & 1)

    def struct(self, depth: int = 0) -> dict[int, Any]:
        fields: dict[int, Any] = {}
        field = 0
        while byte := self._byte():
            field = field + (byte >> 4) if byte >> 4 else self._signed()
            kind = byte & 15
            self._fields += 1
            # Anything unusual is refused, lest Arrow should read it in another way.
            if field in fields or not 0 < field < 100 or depth > 4 or self._fields > _MAX_FIELDS:
                raise ValueError("a header is unlike any that is written")
            if kind == _I32:
                fields[field] = self._signed()
                if not 0 <= fields[field] < 2**31 and (depth, field) != (0, 4):  # 4: a checksum
                    raise ValueError("a size is out of range")
            elif kind == _STRUCT:
                fields[field] = self.struct(depth + 1)
            elif kind in (_I64, _BINARY):
                length = self._unsigned()
                self.at += length * (kind == _BINARY)
            elif kind not in (_TRUE, _FALSE):
                raise ValueError("a header holds an unknown type")
        return fields


def _pages(thrift: _Thrift, chunk: Any) -> Iterator[_Page]:
    """As Arrow does, read from the first page until the chunk's count of values is reached."""
    thrift.at = chunk.data_page_offset
    if chunk.has_dictionary_page and 0 < chunk.dictionary_page_offset < thrift.at:
        thrift.at = chunk.dictionary_page_offset
    if thrift.at < 0:
        raise ValueError("a page lies outside the file")
    values = 0
    while values < chunk.num_values:
        header = thrift.struct()
        kind, size, stored = header[1], header[2], header[3]
        thrift.at += stored
        details = header[{_DATA_PAGE: 5, _DICTIONARY_PAGE: 7, _DATA_PAGE_V2: 8}[kind]]
        if kind == _DICTIONARY_PAGE:
            yield _Page(max(size, stored, 8 * details[1]), 0, -1)
        else:
            values += details[1]
            yield _Page(max(size, stored), details[1], details[4 if kind == _DATA_PAGE_V2 else 2])


def check_pages(body: bytes, file: parquet.ParquetFile, limits: Limits) -> None:
    metadata = file.metadata
    groups, leaves = metadata.num_row_groups, metadata.num_columns
    check_parts(groups, groups * leaves)
    limits.check(rows=metadata.num_rows, columns=leaves)
    widths = [max(8, file.schema.column(leaf).length) for leaf in range(leaves)]
    thrift, rows, size, count = _Thrift(body), 0, 0.0, 0
    # Chunks of text that might expand, each with the most that one value or all of them can be.
    doubtful: list[tuple[int, int, bool, int, int]] = []
    try:
        for group in range(groups):
            row_group = metadata.row_group(group)
            rows += abs(row_group.num_rows)
            limits.check(rows=rows)
            for leaf, width in enumerate(widths):
                chunk = row_group.column(leaf)
                stored = values = repeating = longest = 0
                by_prefix = False
                for page in _pages(thrift, chunk):
                    count += 1
                    stored, values = stored + page.size, values + page.values
                    longest = max(longest, page.size)
                    repeating += page.values * (page.encoding in _BY_DICTIONARY + _BY_PREFIX)
                    by_prefix |= page.encoding in _BY_PREFIX
                    check_parts(0, 2 * count)
                size += max(stored, width * values)
                limits.check(size=size)
                if repeating and chunk.physical_type == "BYTE_ARRAY":
                    doubtful.append((group, leaf, by_prefix, longest, repeating * longest))
    except (IndexError, KeyError, TypeError, ValueError) as error:
        raise TableError("Cannot read the Parquet table: it is damaged or cut short.") from error
    if size + sum(most for *_, most in doubtful) > limits.max_bytes:
        for expanded in _measure_text(body, file, doubtful, limits):
            size += expanded
            limits.check(size=size)


def _measure_text(
    body: bytes,
    file: parquet.ParquetFile,
    doubtful: list[tuple[int, int, bool, int, int]],
    limits: Limits,
) -> Iterator[float]:
    """Read text as dictionary codes, or else a few rows at a time, and keep none of it."""
    coded = parquet.ParquetFile(
        pa.BufferReader(body),
        metadata=file.metadata,
        read_dictionary=sorted({leaf for _, leaf, *_ in doubtful}),
        arrow_extensions_enabled=False,
        pre_buffer=False,
    )
    for group, leaf, by_prefix, longest, most in doubtful:
        if not by_prefix:
            table = coded.reader.read_row_group(group, [leaf], use_threads=False)
            yield sum(cell_bytes(array).sum() for array in chunks(table.column(0)))
        elif file.schema.column(leaf).max_repetition_level:
            yield most  # a single row of lists could hold all of it
        else:
            step = max(1, limits.max_bytes // 8 // max(1, longest))
            for batch in file.reader.iter_batches(step, [group], [leaf], use_threads=False):
                yield cell_bytes(batch.column(0)).sum()
