"""From bytes or a file to named columns. The bytes say what the format is."""

import gzip
import io
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, cast

import pyarrow as pa

from snowdepth.errors import TableError
from snowdepth.tables.arrow.read import arrow_blocks, parquet_blocks, read_arrow, read_parquet
from snowdepth.tables.buffers import chunks
from snowdepth.tables.csv.read import csv_blocks
from snowdepth.tables.formats import (
    FILE_LIMITS,
    JSON_FORMATS,
    SUFFIXES,
    Format,
    Limits,
    table_suffix,
)
from snowdepth.tables.json.read import read_json
from snowdepth.tables.signatures import refuse_other_files
from snowdepth.tables.table import Table
from snowdepth.tables.vector import VECTOR_SUFFIXES, read_vector

_PEEK_BYTES = 4096
_GZIP, _ARROW_FILE = b"\x1f\x8b", b"ARROW1"
_SIGNATURES = {b"PAR1": Format.PARQUET, _ARROW_FILE: Format.ARROW, b"\xff" * 4: Format.ARROW}
_ZIP = b"PK\x03\x04"
_CRS_CODE = re.compile(r"(urn:ogc:def:crs:)?(EPSG|ESRI|OGC):([\d.]*:)?(CRS)?\d{1,6}")
# A CSV header may start with a bracket too, as in "[id],amplitude".
_JSON_START = re.compile(rb"""(?:\xef\xbb\xbf)?\s*'?(?:\{(?!\0)|\[\s*(?:[][{"\d-]|null|$))""")


def read_bytes(body: bytes, format: Format | None, limits: Limits) -> Table:
    """`format` is what the sender declared, if anything. `Table.format` is what was found."""
    table = _read_whole(body, _format_of(body[:_PEEK_BYTES], format), limits)
    # GDAL would take other text for the path or the address of a CRS's definition, and open it.
    if table.crs and not _CRS_CODE.fullmatch(table.crs):
        table.crs = None
    return table


def _read_whole(body: bytes, format: Format, limits: Limits) -> Table:
    if format in JSON_FORMATS:
        return read_json(body, limits, format is Format.JSON_LINES)
    if format is Format.ARROW:
        return read_arrow(body, body.startswith(_ARROW_FILE), limits)
    if format is Format.PARQUET:
        return read_parquet(body, limits)
    limits.check(size=len(body))
    source = _sheet(body, limits) if body.startswith(_ZIP) else io.BytesIO(body)
    return join_blocks(csv_blocks(source, limits))


def _sheet(body: bytes, limits: Limits) -> BinaryIO:
    from snowdepth.tables.workbooks import sheet_as_csv

    return sheet_as_csv(body, limits)


def read_file(path: Path) -> Table:
    return join_blocks(file_blocks(path))


def file_blocks(path: Path) -> Iterator[Table]:
    try:
        if path.suffix.lower() in VECTOR_SUFFIXES or _is_zipped_vector(path):
            yield read_vector(path)
            return
        with path.open("rb") as file:
            yield from stream_blocks(file, SUFFIXES.get(table_suffix(path)))
    except TableError as error:
        raise TableError(f"{path}: {error}") from error


def _is_zipped_vector(path: Path) -> bool:
    if path.suffix.lower() != ".zip" or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return any(name.lower().endswith(".shp") for name in archive.namelist())


def stream_blocks(source: BinaryIO, declared: Format | None = None) -> Iterator[Table]:
    """One or more blocks of a file or pipe, which may be gzipped. JSON comes as one block."""
    with ExitStack() as stack:
        head, source = _peek(source)
        if head.startswith(_GZIP):
            head, source = _peek(cast(BinaryIO, _Gunzipped(fileobj=source)))
        format, is_file = _format_of(head, declared), head.startswith(_ARROW_FILE)
        if (format is Format.PARQUET or is_file) and not source.seekable():
            # These formats keep their index at the end.
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(source, copy)
            source = cast(BinaryIO, copy)
        if head.startswith(_ZIP):
            source = _sheet(source.read(), FILE_LIMITS)
        if format in JSON_FORMATS:
            yield read_json(source.read(), FILE_LIMITS, format is Format.JSON_LINES)
        elif format is Format.ARROW:
            yield from arrow_blocks(source, is_file)
        elif format is Format.PARQUET:
            yield from parquet_blocks(source)
        else:
            yield from csv_blocks(source, FILE_LIMITS)


def join_blocks(blocks: Iterable[Table]) -> Table:
    first, *others = tables = list(blocks)
    if not others:
        return first
    columns = [
        pa.chunked_array([array for part in parts for array in chunks(part)], parts[0].type)
        for parts in zip(*(table.columns for table in tables), strict=True)
    ]
    return replace(first, columns=columns, rows=sum(table.rows for table in tables))


def _format_of(head: bytes, declared: Format | None) -> Format:
    if _JSON_START.match(head):
        return declared if declared is Format.JSON_LINES else Format.JSON
    if head.startswith(_ZIP):
        return Format.CSV  # which is how a workbook is read, and answered
    for signature, format in _SIGNATURES.items():
        if head.startswith(signature):
            return format
    refuse_other_files(head)
    text = head.removeprefix(b"\xef\xbb\xbf").strip()
    if not text and len(head) < _PEEK_BYTES:
        raise TableError(
            "The input is empty. Give JSON, CSV with a header, a workbook, Arrow or Parquet."
        )
    may_be_csv = (b"\n" in text or b"\r" in text) and b"{" not in text
    if declared in JSON_FORMATS and not may_be_csv:
        return Format.JSON
    if declared in (Format.ARROW, Format.PARQUET):
        name = declared.name.title()
        raise TableError(f"The input is said to be {name}, but does not start as {name} does.")
    return Format.CSV


def _peek(source: BinaryIO) -> tuple[bytes, BinaryIO]:
    """The first bytes, and a source that still starts with them."""
    head = source.read(_PEEK_BYTES)
    if source.seekable() and source.tell() == len(head):
        source.seek(0)
        return head, source
    return head, io.BufferedReader(_Rewound(head, source))


class _Rewound(io.RawIOBase):
    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto(buffer)  # type: ignore[attr-defined]


class _Gunzipped(gzip.GzipFile):
    def seekable(self) -> bool:
        return False  # it could, but only by starting again

    def read(self, size: int | None = -1) -> bytes:
        try:
            return super().read(size)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise TableError("The gzip data is damaged or cut short.") from error
