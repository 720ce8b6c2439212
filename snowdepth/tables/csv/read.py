"""CSV in blocks of whole rows. Every column stays text, so that 007 comes back as 007."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from snowdepth.arrays import Array
from snowdepth.errors import TableError
from snowdepth.kernels.jit import inlined, kernel
from snowdepth.tables.buffers import TEXT, arrow_errors
from snowdepth.tables.csv.header import HEAD_BYTES, Header, find_header
from snowdepth.tables.formats import Format, Limits, check_density
from snowdepth.tables.numerals import COMMA, MINUS, NINE, PLUS, POINT, ZERO
from snowdepth.tables.signatures import NOT_UTF8
from snowdepth.tables.table import Column, Table, remembered

BLOCK_BYTES = 8 * 2**20
_LF, _CR, _TAB, _SPACE, _QUOTE, _HASH = b'\n\r\t "#'
_FINE, _LONG_ROW, _OPEN_QUOTE, _ROWS_IN_QUOTES = range(4)


def csv_blocks(source: BinaryIO, limits: Limits) -> Iterator[Table]:
    """At least one block, though it may have no rows.

    A row of only separators is a row, or those below it would move up. Such rows at the very end
    are not: spreadsheets write one for every row that was ever formatted.
    """
    head = source.read(HEAD_BYTES)
    ended = len(head) < HEAD_BYTES
    header = find_header(head, ended, limits)
    width, separator = len(header.names), ord(header.dialect.separator)
    rest = np.frombuffer(head, np.uint8)[header.size :]
    rows, lines, size, empty_rows = 0, header.lines, 0, 0

    def table(columns: list[Column]) -> Table:
        nonlocal rows
        first, rows = rows, rows + len(columns[0])
        return Table(
            header.names,
            columns,
            rows - first,
            Format.CSV,
            dialect=header.dialect,
            first_row=first,
            units=header.units,
        )

    while True:
        block, ended = (rest.copy(), True) if ended else _read_more(source, rest)
        fault, used, new_lines, new_rows, rows_end, empty_after = _tidy(
            block, separator, width, ended
        )
        lines, size, rest = lines + new_lines, size + used, block[used:]
        if fault or len(rest) > BLOCK_BYTES:
            raise _row_error(fault, lines + 1, header)
        if new_rows:
            limits.check(rows=rows + empty_rows + new_rows, columns=width)
            check_density(rows + empty_rows + new_rows, width, size)
            while empty_rows:
                count = min(empty_rows, BLOCK_BYTES // 64)
                yield table([pa.nulls(count, TEXT)] * width)
                empty_rows -= count
            yield table(_parse(block[:rows_end], header))
        empty_rows += empty_after
        if ended:
            break
    if not rows:
        yield table([pa.nulls(0, TEXT)] * width)


def _read_more(source: Any, rest: Array) -> tuple[Array, bool]:
    """`rest` with a block's worth after it, and whether the source has ended."""
    block = np.empty(len(rest) + BLOCK_BYTES, np.uint8)
    filled = len(rest)
    block[:filled] = rest
    while filled < len(block) and (count := source.readinto(block[filled:].data)):
        filled += count
    return block[:filled], filled < len(block)


def _row_error(fault: int, line: int, header: Header) -> TableError:
    if fault == _LONG_ROW:
        return TableError(
            f"Line {line:,} has more cells than the header's {len(header.names):,}. Give every "
            f"column a name, and put quotes round any cell that holds {header.dialect.separator!r}."
            " With R's write.table, pass col.names=NA or row.names=FALSE."
        )
    cause = {
        _OPEN_QUOTE: "opens a quote that is not closed",
        _ROWS_IN_QUOTES: "has a stray quote, which would make one cell of the rows below it",
    }.get(fault, "is over 8 MB long, or has a stray quote")
    return TableError(f'Line {line:,} {cause}. Write a quote inside a quoted cell as "".')


def _parse(block: Array, header: Header) -> list[pa.ChunkedArray]:
    options = _options(header.names, header.dialect.separator)
    with arrow_errors("read the CSV"):
        try:
            table = csv.open_csv(pa.BufferReader(pa.py_buffer(block)), *options).read_all()
        except pa.ArrowInvalid as error:
            if "UTF8" in str(error):
                raise TableError(NOT_UTF8.format("")) from error
            raise
    columns: list[pa.ChunkedArray] = table.columns
    return columns


@remembered
def _options(names: tuple[str, ...], separator: str) -> tuple[Any, ...]:
    """Arrow's blocks are larger than any of ours, so that it never has to find a row's end."""
    places = [str(position) for position in range(len(names))]
    return (
        csv.ReadOptions(column_names=places, use_threads=False, block_size=2**30),
        csv.ParseOptions(delimiter=separator, pad_short_rows=True),
        csv.ConvertOptions(column_types=dict.fromkeys(places, TEXT)),
    )


@kernel
def _tidy(block: Array, separator: int, width: int, ended: bool) -> tuple[int, ...]:
    """Overwrite remarks, blank lines and trailing separators with line ends, which Arrow skips.

    Returns any fault; the bytes and lines before the faulty or unfinished row; the rows and bytes
    to the end of the last row that holds something; and the count of empty rows after that.
    """
    size = len(block)
    start = lines = rows = rows_end = empty_rows = 0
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
                if byte == _QUOTE and not remark and _only(block, cell_start, at, _SPACE, _SPACE):
                    # Arrow takes a quote as such only at the very start of a cell.
                    block[at], block[cell_start] = block[cell_start], _QUOTE
                    opened = at + 1
                    at, breaks = _closing_quote(block, opened)
                    # A stray quote would swallow every row down to the next one.
                    after = block[at + 1] if at + 1 < size else _LF
                    if (at == size and ended) or (breaks and after != separator and after > _SPACE):
                        return _OPEN_QUOTE, start, lines, rows, rows_end, empty_rows
                    if breaks and at < size and _holds_a_row(block, opened, at, separator, width):
                        return _ROWS_IN_QUOTES, start, lines, rows, rows_end, empty_rows
                    inner_lines += breaks
            at += 1
        if at + 1 >= size and not ended:
            break
        if remark or (cells == 1 and _only(block, start, at, _SPACE, _SPACE)):
            block[start:at] = _LF
        else:
            if surplus >= 0:
                if not _only(block, surplus, at, separator, _QUOTE):
                    return _LONG_ROW, start, lines, rows, rows_end, empty_rows
                block[surplus:at] = _LF
            if surplus != start:
                empty_rows += 1
                if not _only(block, start, at if surplus < 0 else surplus, separator, _QUOTE):
                    rows, rows_end, empty_rows = rows + empty_rows, min(at + 1, size), 0
        lines += 1 + inner_lines
        start = at + 1 + (at + 1 < size and block[at] == _CR and block[at + 1] == _LF)
    return _FINE, min(start, size), lines, rows, rows_end, empty_rows


@inlined
def _only(block: Array, start: int, stop: int, one: int, other: int) -> bool:
    """Whether a span holds nothing but padding and these two bytes."""
    while start < stop and np.int64(block[start]) in (_SPACE, _TAB, one, other):
        start += 1
    return start == stop


@inlined
def _closing_quote(block: Array, at: int) -> tuple[int, int]:
    """Where it is, or the end of the block; and the line breaks on the way."""
    breaks = 0
    while at < len(block):
        if block[at] == _QUOTE:
            if at + 1 == len(block) or block[at + 1] != _QUOTE:
                break
            at += 1
        breaks += block[at] == _LF or block[at - 1] == _CR
        at += 1
    return at, breaks


@kernel
def _holds_a_row(block: Array, start: int, stop: int, separator: int, width: int) -> bool:
    """Whether quoted lines have a row's separators, with numbers between them as no prose has."""
    separators = numbers = 0
    has_digit = has_other = False
    for at in range(start, stop + 1):
        byte = np.int64(block[at])
        if at == stop or byte in (separator, _LF, _CR):
            separators += byte == separator
            numbers += has_digit and not has_other
            has_digit = has_other = False
        elif ZERO <= byte <= NINE:
            has_digit = True
        elif byte not in (POINT, COMMA, PLUS, MINUS, _SPACE):
            has_other = True
    return separators >= width - 1 > 0 and numbers >= min(2, width - 1)


@kernel
def _is_remark(block: Array, start: int, separator: int, width: int) -> bool:
    """A # line is a row if it could be one, as with an id of "# 12", and a remark if it is prose.

    In prose a space follows each separator, and a number seldom follows that.
    """
    cells, unspaced, numbers, at = 1, 0, 0, start
    last = len(block) - 1
    while at <= last and block[at] != _LF and block[at] != _CR:
        if block[at] == separator:
            cells += 1
            unspaced += block[min(at + 1, last)] > _SPACE
            then = block[min(at + 2, last)]
            numbers += 2 * (then == _QUOTE) + (then == MINUS or ZERO <= then <= NINE)
        at += 1
    is_prose = cells == 1 or (block[start + 1] == _SPACE and not unspaced and numbers < 2)
    return cells < width and is_prose
