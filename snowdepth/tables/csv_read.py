"""CSV in blocks of whole rows. Every column stays text, so that 007 comes back as 007."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from snowdepth.arrays import Array
from snowdepth.errors import TableError
from snowdepth.kernels.jit import kernel
from snowdepth.tables.buffers import TEXT, arrow_errors
from snowdepth.tables.csv_header import HEAD_BYTES, NOT_UTF8, Header, find_header
from snowdepth.tables.formats import Format, Limits, check_density
from snowdepth.tables.table import Table

BLOCK_BYTES = 8 * 2**20
_LF, _CR, _TAB, _SPACE, _QUOTE, _HASH = b'\n\r\t "#'
_FINE, _LONG_ROW, _OPEN_QUOTE = range(3)


def csv_blocks(source: BinaryIO, limits: Limits) -> Iterator[Table]:
    """At least one block, though it may have no rows."""
    head = source.read(HEAD_BYTES)
    ended = len(head) < HEAD_BYTES
    header = find_header(head, ended, limits)
    width, separator = len(header.names), ord(header.dialect.separator)
    rest = np.frombuffer(head, np.uint8)[header.size :]
    rows, lines, size = 0, header.lines, 0
    while True:
        block = np.empty(len(rest) + BLOCK_BYTES * (not ended), np.uint8)
        block[: len(rest)] = rest
        filled = len(rest)
        while not ended and filled < len(block):
            count = source.readinto(block[filled:].data)  # type: ignore[attr-defined]
            filled, ended = filled + count, not count
        fault, used, new_rows, new_lines = _tidy(block[:filled], separator, width, ended)
        if fault or filled - used > BLOCK_BYTES:
            raise _row_error(fault, lines + new_lines + 1, header)
        size += used
        limits.check(rows=rows + new_rows, columns=width, size=size)
        check_density(rows + new_rows, width, size)
        if new_rows or (ended and not rows):
            columns = _parse(block[:used], header) if new_rows else [pa.nulls(0, TEXT)] * width
            yield Table(
                header.names, columns, new_rows, Format.CSV, dialect=header.dialect, first_row=rows
            )
        if ended:
            return
        rest, rows, lines = block[used:filled], rows + new_rows, lines + new_lines


def _row_error(fault: int, line: int, header: Header) -> TableError:
    if fault == _LONG_ROW:
        return TableError(
            f"Line {line:,} has more cells than the header's {len(header.names):,}. Give every "
            f"column a name, and put quotes round any cell that holds {header.dialect.separator!r}."
        )
    cause = (
        "opens a quote that is not closed" if fault else "is over 8 MB long, or has a stray quote"
    )
    return TableError(f'Line {line:,} {cause}. Write a quote inside a quoted cell as "".')


def _parse(block: Array, header: Header) -> list[pa.ChunkedArray]:
    names = [str(position) for position in range(len(header.names))]
    options = (
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
        csv.ParseOptions(delimiter=header.dialect.separator, pad_short_rows=True),
        csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT)),
    )
    with arrow_errors("read the CSV"):
        try:
            table = csv.read_csv(pa.BufferReader(pa.py_buffer(block)), *options)
        except pa.ArrowInvalid as error:
            if "UTF8" in str(error):
                raise TableError(NOT_UTF8.format("")) from error
            raise
    columns: list[pa.ChunkedArray] = table.columns
    return columns


@kernel
def _tidy(block: Array, separator: int, width: int, ended: bool) -> tuple[int, int, int, int]:
    """Overwrite remarks, blank lines and trailing separators with line ends, which Arrow skips.

    Returns any fault, then the bytes, rows and lines before the faulty or unfinished row.
    """
    size = len(block)
    start = rows = lines = 0
    while start < size:
        at, cells, inner_lines = start, 1, 0
        cell_start, surplus = start, -1
        remark = block[start] == _HASH and _is_remark(block, start, separator, width)
        while at < size:
            byte = block[np.uintp(at)]
            if byte == separator:
                if cells == width:
                    surplus = at
                cells, cell_start = cells + 1, at + 1
            elif byte <= _QUOTE:
                if byte == _LF or byte == _CR:  # noqa: SIM109
                    break
                if byte == _QUOTE and not remark and _is_blank(block, cell_start, at, _SPACE):
                    # Arrow takes a quote as such only at the very start of a cell.
                    block[at], block[cell_start] = block[cell_start], _QUOTE
                    at, breaks = _closing_quote(block, at + 1)
                    if at == size:
                        return _OPEN_QUOTE if ended else _FINE, start, rows, lines
                    # A stray quote would swallow every row down to the next one.
                    after = block[at + 1] if at + 1 < size else _LF
                    if breaks and after != separator and after > _SPACE:
                        return _OPEN_QUOTE, start, rows, lines
                    inner_lines += breaks
            at += 1
        if at + 1 >= size and not ended:
            break
        if remark or (cells == 1 and _is_blank(block, start, at, _TAB)):
            block[start:at] = _LF
        else:
            if surplus >= 0:
                for extra in range(surplus, at):
                    if block[extra] not in (_SPACE, _TAB, _QUOTE) and block[extra] != separator:
                        return _LONG_ROW, start, rows, lines
                block[surplus:at] = _LF
            rows += surplus != start
        lines += 1 + inner_lines
        start = at + 1 + (at + 1 < size and block[at] == _CR and block[at + 1] == _LF)
    return _FINE, min(start, size), rows, lines


@kernel
def _is_blank(block: Array, start: int, stop: int, also: int) -> bool:
    while start < stop and (block[start] == _SPACE or block[start] == also):
        start += 1
    return start == stop


@kernel
def _closing_quote(block: Array, at: int) -> tuple[int, int]:
    """Where it is, or the end of the block; and the line breaks on the way."""
    breaks = 0
    while at < len(block):
        if block[at] == _QUOTE:
            if at + 1 == len(block) or block[at + 1] != _QUOTE:
                break
            at += 1
        breaks += block[at] == _LF or (block[at - 1] == _CR)
        at += 1
    return at, breaks


@kernel
def _is_remark(block: Array, start: int, separator: int, width: int) -> bool:
    """A # line is a remark unless it has the cells of a row, as with an id of #12, or #N/A."""
    cells, at = 1, start
    while at < len(block) and block[at] != _LF and block[at] != _CR:
        cells += block[at] == separator
        at += 1
    return cells < width and (cells == 1 or block[start + 1] == _SPACE)
