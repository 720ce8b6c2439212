"""Find a CSV file's header, separator and decimal mark from its first lines."""

import codecs
import csv
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from snowdepth.errors import LimitError, SnowdepthError, TableError
from snowdepth.features.quantities import QUANTITIES, count_known, identify
from snowdepth.tables.csv.under_header import NUMBER, find_unit_row, may_be_row_names
from snowdepth.tables.formats import Limits
from snowdepth.tables.numerals import MISSING_WORDS
from snowdepth.tables.signatures import NOT_UTF8
from snowdepth.tables.table import Dialect, Units

HEAD_BYTES = 2**18
_SEPARATORS = "\t;,|"
# Bounds on the search for the header, and on the rows that settle the decimal mark.
_SEARCH_ROWS, _SAMPLE_ROWS, _SAMPLE_CELLS = 1000, 100, 20_000
# The rows that tell a row of units, or row names.
_FIRST_ROWS = 10
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# Only a short first line may stay in memory, as it comes from a caller.
_TWO_LINES = re.compile(rb"([^\r\n]{1,2000}(?:\r\n?|\n))([^\r\n]{1,20000})")
_DECLARED = re.compile(rb'"?sep=([\t !#-/:-@|^~])"?[,;\t]*[\r\n]', re.IGNORECASE)
# The last mark of a number, unless it could as well be a thousands separator.
_DECIMAL = re.compile(
    r"[-+\u2212]?(?![1-9]\d{0,2}(?:\.\d{3})+$|[1-9]\d{0,2}(?:,\d{3})+$)"
    r"(?:\d*|\d{1,3}(?:[.,'\s]\d{3})+)([.,])\d+(?:[eE][-+]?\d+)?"
)


class Header(NamedTuple):
    names: tuple[str, ...]
    dialect: Dialect
    # The bytes and lines before the first row of data.
    size: int
    lines: int
    units: Units = ()


class _Row(NamedTuple):
    """Cells without their padding or any empty ones at the end, and where the row ends."""

    cells: list[str]
    size: int
    lines: int
    width: int  # with the empty cells


def find_header(head: bytes, whole: bool, limits: Limits) -> Header:
    """`head` is the start of the file, or the `whole` of it."""
    opening = _TWO_LINES.match(head)
    header = opening and _evident_header(opening[1], limits)
    if not (opening and header and _is_data(opening[2], header)):
        return _search(head, whole, limits)
    # Between commas, a decimal comma needs quotes.
    if header.dialect.separator == "," and head.find(b'"', header.size) < 0:
        return header
    sample = _sample(head, header.size, header.dialect.separator, len(header.names))
    return header._replace(dialect=_dialect(head, header.dialect.separator, sample, header.names))


@lru_cache(maxsize=256)
def _evident_header(line: bytes, limits: Limits) -> Header | None:
    """A first line that needs no search if data follows it: words, some of them features."""
    try:
        header = _search(line, True, limits)
    except SnowdepthError:
        return None
    names = header.names
    plain = b"#" not in line and line.count(header.dialect.separator.encode()) == len(names) - 1
    plain &= line.count(b'"') % 2 == 0 and not any(map(NUMBER.fullmatch, names))
    return header if plain and count_known(names) > 1 else None


def _is_data(line: bytes, header: Header) -> bool:
    cells = line.decode(errors="replace").split(header.dialect.separator)
    # In a row of units, 1 stands for none.
    numbers = sum(map(bool, map(NUMBER.fullmatch, cells))) - cells.count("1")
    return len(cells) == len(header.names) and numbers > 1


def _search(head: bytes, whole: bool, limits: Limits) -> Header:
    start = 3 * head.startswith(codecs.BOM_UTF8)
    if b"\0" in head[:1024].partition(b"\n")[0] or head.count(b"\0", 0, 1024) > 8:
        raise TableError(NOT_UTF8.format(", nor is it Arrow or Parquet"))
    if declared := _DECLARED.match(head, start):
        separators = declared[1].decode()
    else:
        separators = "".join(each for each in _SEPARATORS if each.encode() in head) or ","
    ranked = [
        (*best, separator)
        for separator in separators
        if (best := _likeliest_header(_rows(head, start, separator), limits))
    ]
    if not ranked:
        raise TableError("The table has no header. Start it with a line of column names.")
    _, header, separator = max(ranked, key=lambda each: each[0])
    names = header.cells
    if header.size == len(head) and not head.endswith((b"\n", b"\r")):
        _check_only_line(names, whole, limits)
    limits.check_names(names)
    if "\ufffd" in "".join(names):
        raise TableError(NOT_UTF8.format(f" (line {header.lines:,})"))
    if len(names) == 1 and count_known(names[0][:1000].split()) > 1:
        raise TableError("The columns are separated by spaces. Save them with commas or tabs.")
    # NumPy's savetxt and NSIDC put a # before the header.
    names[0] = names[0].removeprefix("#").strip().strip('"') or names[0]

    below = list(islice(_rows(head, header.size, separator), _FIRST_ROWS))
    _check_row_names(head, header, below, separator)
    end, lines, units = header.size, header.lines, []
    unit_row, count = find_unit_row(names, [row.cells for row in below])
    if count:
        end, lines = below[count - 1].size, lines + below[count - 1].lines
        stated = zip(names, unit_row, strict=False)
        units = [(name, "the row under the header", unit) for name, unit in stated]
        if re.fullmatch(r"(?i)\W*units?\W*", units[0][2]):  # the row's own label
            del units[0]

    sample = _sample(head, end, separator, len(names))
    # A header that ends in a separator leaves room for a column with no name.
    last_line = head[: header.size].rstrip(b"\r\n ")
    room = len(last_line) - len(last_line.rstrip(separator.encode() + b' "'))
    room = last_line[len(last_line) - room :].count(separator.encode())
    names += [""] * min(room, max(map(len, sample), default=0) - len(names))
    limits.check(columns=len(names))
    return Header(tuple(names), _dialect(head, separator, sample, names), end, lines, tuple(units))


def _check_row_names(head: bytes, header: _Row, below: list[_Row], separator: str) -> None:
    """A spare cell that is filled is refused as the rows are read. An empty one would pass."""
    width = len(header.cells)
    if header.width > width or {row.width for row in below[:-1] or below} != {width + 1}:
        return
    # R quotes text, row names included, and no number.
    first_line = head[header.size : below[0].size].strip()
    quoted = first_line.startswith(b'"') and first_line.count(b'"') < 2 * width
    if may_be_row_names(header.cells, [row.cells[0] for row in below], quoted):
        raise TableError(
            f"The rows have one cell more than the header, so either they start with R's row "
            f"names or they end in a spare {separator!r}. Put a {separator!r} at that end of the "
            "header. With R's write.table, pass col.names=NA or row.names=FALSE."
        )


def _sample(head: bytes, start: int, separator: str, width: int) -> list[list[str]]:
    rows = islice(_rows(head, start, separator), min(_SAMPLE_ROWS, _SAMPLE_CELLS // width))
    return [row.cells for row in rows if not row.cells[0].startswith("#")]


def _dialect(head: bytes, separator: str, sample: list[list[str]], names: Sequence[str]) -> Dialect:
    return Dialect(separator, _decimal_mark(sample, names, head), head.startswith(codecs.BOM_UTF8))


def _rows(head: bytes, start: int, separator: str) -> Iterator[_Row]:
    """The rows that are not empty."""
    size = start

    def lines() -> Iterator[str]:
        nonlocal size
        for line in _LINE.finditer(head, start):
            size = line.end()
            yield line[0].decode(errors="replace")

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    try:
        for row in islice(reader, 10 * _SEARCH_ROWS):
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield _Row(cells, size, reader.line_num, len(row))
    except csv.Error:  # a cell of over 128 KB, which is no column name
        return


def _likeliest_header(rows: Iterator[_Row], limits: Limits) -> tuple[tuple[int, ...], _Row] | None:
    """Of the rows above the numbers, the one that reads most like column names, and its rank."""
    candidates, widths, cells_seen = [], [], 0
    for row in islice(rows, _SEARCH_ROWS):
        cells = row.cells[: limits.max_columns]
        numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
        words = [
            cell
            for cell in cells
            if cell.lower() not in MISSING_WORDS and not NUMBER.fullmatch(cell)
        ]
        remark = cells[0].startswith("#")
        if words:
            candidates.append((row, remark, count_known(words), len(words), numbers))
        if numbers > 1 and not remark:
            widths.append(len(row.cells))
        cells_seen += len(cells)
        if len(widths) == 3 or cells_seen > _SAMPLE_CELLS:
            break
    ranked = []
    for row, remark, known, count, numbers in candidates:
        excess = max(0, len(row.cells) - max(widths, default=len(row.cells)))
        fit = count - numbers - 2 * excess
        # Among equals, the last # line and the first other line are the likeliest.
        place = row.lines if remark else -row.lines
        plain = not remark and count > 1 and not numbers and len(row.cells) in widths
        ranked.append(((known > 1, plain, known * (known > 1), fit, bool(widths), place), row))
    return max(ranked, key=lambda each: each[0], default=None)


def _check_only_line(names: list[str], whole: bool, limits: Limits) -> None:
    """Without this, rows that lost their line breaks would pass for a header with no rows."""
    if any(map(NUMBER.fullmatch, names[:_SAMPLE_CELLS])):
        raise TableError(
            "The table has no line breaks. With curl, send a file as --data-binary @FILE, "
            "since -d removes them."
        )
    limits.check(columns=len(names))
    if not whole:
        raise LimitError(f"The header must end within the first {HEAD_BYTES // 1024} KB.")
    if len(names) == 1:
        raise TableError(
            f"{names[0][:60]!r} is neither a table nor JSON. "
            'Give CSV with a header, or JSON such as {"coherence": 0.85, ...}.'
        )


def _decimal_mark(sample: list[list[str]], names: Sequence[str], head: bytes) -> str:
    """The mark that most numbers have, going by the columns of known quantities if they tell."""
    known = [at for at, name in enumerate(names) if identify(name[:100])[0] in QUANTITIES]
    for positions in (known, range(len(names))) if b"," in head else ():
        cells = (row[at] for row in sample for at in positions if at < len(row))
        marks = [number[1] for number in map(_DECIMAL.fullmatch, cells) if number]
        if marks:
            return max(".,", key=marks.count)
    return "."
