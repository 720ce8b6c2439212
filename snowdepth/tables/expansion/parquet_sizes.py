"""What a Parquet body expands to, found before it is expanded.

The footer's sizes can lie, and a reader allocates what each page's own header asks for. pyarrow
does not show those headers, so they are read here, by the field numbers of parquet.thrift.
"""

import base64
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa
from pyarrow import parquet

from snowdepth.errors import TableError
from snowdepth.tables.buffers import chunks
from snowdepth.tables.expansion.arrow_sizes import check_messages, check_parts
from snowdepth.tables.expansion.repeats import cell_bytes, check_schema, null_slots
from snowdepth.tables.expansion.thrift import BINARY, I32, I64, LIST, STRUCT, Struct, Thrift
from snowdepth.tables.formats import Limits

_SCHEMA, _ROW_GROUPS, _METADATA = (2, LIST), (4, LIST), (5, LIST)  # of FileMetaData
_NAME, _KEY, _VALUE = (4, BINARY), (1, BINARY), (2, BINARY)  # of SchemaElement and KeyValue
_CHUNKS, _ROWS = (1, LIST), (3, I64)  # of RowGroup; FileMetaData's rows have the same number
_CHUNK_DETAILS = (3, STRUCT)  # of ColumnChunk
_VALUES, _DATA_AT, _DICTIONARY_AT = (5, I64), (9, I64), (11, I64)  # of ColumnMetaData
_PAGE_TYPE, _FULL_SIZE, _STORED_SIZE = (1, I32), (2, I32), (3, I32)  # of PageHeader
# For data, dictionary and version 2 data pages: the field of their details, and of the encoding.
_PAGE_DETAILS = {0: ((5, STRUCT), (2, I32)), 2: ((7, STRUCT), None), 3: ((8, STRUCT), (4, I32))}
_PAGE_VALUES = (1, I32)
# Encodings in which a value can repeat earlier bytes: by dictionary, or by shared prefix.
_BY_DICTIONARY, _BY_PREFIX = (2, 8), (7,)


class _Page(NamedTuple):
    size: int
    values: int
    encoding: int | None


class _Text(NamedTuple):
    """A chunk of text that might expand, with the most that one value and all of them can be."""

    group: int
    leaf: int
    by_prefix: bool
    longest: int
    most: int


def open_within(body: bytes, limits: Limits) -> parquet.ParquetFile:
    """A file that can be read whole without passing the limits."""
    try:
        footer = _footer(body)
        groups = footer[_ROW_GROUPS]
        check_parts(len(groups))
        limits.check(rows=max(footer[_ROWS], sum(abs(group[_ROWS]) for group in groups)))
        _check_schemas(footer, limits)
        file = parquet.ParquetFile(pa.BufferReader(body), pre_buffer=False)
        check_schema(file.schema_arrow, limits)
        size, doubtful = _page_sizes(body, groups, file, limits)
    except (IndexError, KeyError, ValueError) as error:
        raise TableError("Cannot read the Parquet table: it is damaged or cut short.") from error
    if size + sum(text.most for text in doubtful) > limits.max_bytes:
        for expanded in _measure(body, file, doubtful, limits):
            size += expanded
            limits.check(size=size)
    return file


def _check_schemas(footer: Struct, limits: Limits) -> None:
    """Each column gets a copy of the names above it, and Arrow's own schema may be stored too."""
    names = [len(element[_NAME]) for element in footer[_SCHEMA]]
    limits.check(columns=len(names) // 4, size=len(names) * sum(sorted(names)[-100:]))
    for pair in footer.get(_METADATA, ()):
        if pair[_KEY] == b"ARROW:schema":
            check_messages(base64.b64decode(pair[_VALUE], validate=True), False, limits)


def _page_sizes(
    body: bytes, groups: list[Struct], file: parquet.ParquetFile, limits: Limits
) -> tuple[float, list[_Text]]:
    """What the pages hold once decompressed and decoded, leaving out text that repeats."""
    thrift, size, doubtful = Thrift(body), 0, []
    leaves = list(file.schema)
    slots = [max(1, each) for field in file.schema_arrow for each in null_slots(field.type)]
    for group, row_group in enumerate(groups):
        for leaf, (column, chunk) in enumerate(zip(leaves, row_group[_CHUNKS], strict=True)):
            pages = list(_pages(thrift, chunk[_CHUNK_DETAILS]))
            values = slots[leaf] * sum(page.values for page in pages)
            size += max(sum(page.size for page in pages), max(8, column.length) * values)
            limits.check(size=size)
            repeats = sum(p.values for p in pages if p.encoding in _BY_DICTIONARY + _BY_PREFIX)
            if repeats and column.physical_type == "BYTE_ARRAY":
                by_prefix = any(page.encoding in _BY_PREFIX for page in pages)
                longest = max(page.size for page in pages)
                doubtful.append(_Text(group, leaf, by_prefix, longest, repeats * longest))
    return size, doubtful


def _footer(body: bytes) -> Struct:
    """Read here too, as pyarrow's own view of a damaged column chunk aborts the whole process."""
    thrift = Thrift(body)
    thrift.at = len(body) - 8 - int.from_bytes(body[-8:-4], "little")
    if thrift.at < 0 or not body.endswith(b"PAR1"):
        raise ValueError("there is no footer")
    return thrift.struct()


def _pages(thrift: Thrift, chunk: Struct) -> Iterator[_Page]:
    """As Arrow does, read from the first page until the chunk's count of values is reached."""
    thrift.at = chunk[_DATA_AT]
    if 0 < chunk.get(_DICTIONARY_AT, 0) < thrift.at:
        thrift.at = chunk[_DICTIONARY_AT]
    if thrift.at < 0:
        raise ValueError("a page lies outside the file")
    values = 0
    while values < chunk[_VALUES]:
        header = thrift.struct()
        details, encoding = _PAGE_DETAILS[header[_PAGE_TYPE]]
        full, stored, count = (
            header[_FULL_SIZE],
            header[_STORED_SIZE],
            header[details][_PAGE_VALUES],
        )
        if min(full, stored, count) < 0:
            raise ValueError("a size is negative")
        thrift.at += stored
        if encoding:
            values += count
            yield _Page(max(full, stored), count, header[details][encoding])
        else:
            yield _Page(max(full, stored, 16 * count), 0, None)


def _measure(
    body: bytes, file: parquet.ParquetFile, doubtful: list[_Text], limits: Limits
) -> Iterator[float]:
    """Read text as dictionary codes, or else a few rows at a time, and keep none of it."""
    coded = parquet.ParquetFile(
        pa.BufferReader(body),
        metadata=file.metadata,
        read_dictionary=sorted({text.leaf for text in doubtful}),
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
