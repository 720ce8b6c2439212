"""What a workbook expands to, found before it is opened.

calamine holds a sheet as a full grid, out to its farthest cell, and gives every cell a copy of the
text that it shares or repeats. A few hundred bytes can ask for more memory than there is.
"""

import io
import re
import zipfile
import zlib
from xml.parsers import expat

from snowdepth.errors import LimitError, TableError
from snowdepth.tables.formats import Limits

_MAX_PARTS = 10_000
# What an element of XML or a place in the grid is taken to cost, beyond its text.
_CELL_BYTES = 64
# Rows above the data, which the table's own reader counts exactly.
_TITLE_ROWS = 1000
_REFERENCE = re.compile(r"([A-Z]{1,3})(\d{1,9})")
# An OpenDocument cell with no other attributes, and nothing inside it, takes no memory.
_LOOKS = re.compile(r".*(style-name|-repeated|-spanned|validation-name)")
# The parts that hold each format's cells, and what the elements in them are.
_XLSX = (
    re.compile(r"(xl|_rels)/.*\.(xml|rels)|\[Content_Types\]\.xml"),
    {"row": "row", "c": "cell", "si": "shared text", "sst": "shared texts"},
)
_ODS = (
    re.compile(r"mimetype|content\.xml|META-INF/manifest\.xml"),
    {"table:table": "sheet", "table:table-row": "rows", "text:s": "spaces"}
    | {"table:table-cell": "cells", "table:covered-table-cell": "cells"},
)
_DAMAGED = (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, ValueError, RuntimeError)


def checked_workbook(body: bytes, limits: Limits) -> io.BytesIO:
    """A new archive of the parts that were measured, so that calamine can find no others."""
    limits.check(size=len(body))
    if body.count(b"PK\x01\x02") > _MAX_PARTS:
        raise LimitError(f"The zip archive has more than {_MAX_PARTS:,} files.")
    checked = io.BytesIO()
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as given, zipfile.ZipFile(checked, "w") as kept:
            names = dict.fromkeys(given.namelist())
            if not names.keys() & {"xl/workbook.xml", "content.xml"}:
                raise TableError(
                    "This is a zip archive, and not an .xlsx or .ods workbook. Unpack it, and give "
                    "the table that it holds."
                )
            wanted, tags = _XLSX if "xl/workbook.xml" in names else _ODS
            parts = [given.getinfo(name) for name in names if wanted.fullmatch(name)]
            measure = _Measure(tags, limits, sum(part.file_size for part in parts))
            for part in parts:
                if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError("it is packed in an unusual way")
                # Unlike read(), this unpacks no more than the size that the part declares.
                with given.open(part) as file:
                    content = file.read(part.file_size)
                if content and part.filename != "mimetype":
                    measure.add(content)
                kept.writestr(part.filename, content)
    except _DAMAGED as error:
        raise TableError("The workbook is damaged, cut short or locked by a password.") from error
    checked.seek(0)
    return checked


class _Measure:
    """Follows the cells of Office Open XML or of OpenDocument."""

    def __init__(self, tags: dict[str, str], limits: Limits, xml_bytes: int) -> None:
        limits.check(size=xml_bytes)
        self._tags, self._limits, self._xml_bytes = tags, limits, xml_bytes
        self._elements = self._grids = self._copies = 0
        self._shared_cells = self._longest_shared = 0
        self._row = self._column = self._height = self._width = 0
        self._rows = self._columns = 1  # how many times the present row and cell are repeated
        self._text = 0
        self._cell_row = 0
        self._in_row = self._in_cell = False

    def add(self, xml: bytes) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = lambda text: self._add_text(len(text))
        parser.EntityDeclHandler = self._refuse_entity
        parser.Parse(xml, True)
        self._end_sheet()

    def _refuse_entity(self, *declaration: object) -> None:
        raise ValueError("it declares an entity")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._elements += 1
        if not self._elements % 1024:
            self._check()
        kind = self._kind(tag)
        if self._in_cell:
            self._fill()
        if kind and kind != "spaces" and (self._in_cell or (self._in_row and "cell" not in kind)):
            raise ValueError("rows or cells are nested")
        match kind:
            case "row":
                self._row = _count(attributes.get("r", self._row + 1))
                self._column, self._in_row = 0, True
            case "cell":
                place = _place(attributes["r"]) if "r" in attributes else None
                self._cell_row, self._column = place or (self._row, self._column + 1)
                self._shared_cells += attributes.get("t") == "s"
                self._in_cell = True
            case "shared texts":
                self._elements += _count(attributes.get("uniqueCount", 0))
            case "rows":
                self._rows = _count(attributes.get("table:number-rows-repeated", 1))
                self._row, self._column, self._in_row = self._row + self._rows, 0, True
            case "cells":
                self._columns = _count(attributes.get("table:number-columns-repeated", 1))
                self._cell_row, self._column = self._row, self._column + self._columns
                self._in_cell = True
                if held := [text for key, text in attributes.items() if not _LOOKS.fullmatch(key)]:
                    self._fill()
                    self._add_text(sum(map(len, held)))
            case "spaces":
                self._add_text(_count(attributes.get("text:c", 1)))

    def _end(self, tag: str) -> None:
        match self._kind(tag):
            case "cell" | "cells":
                self._in_cell, self._columns = False, 1
            case "row" | "rows":
                self._in_row = False
            case "shared text":
                self._longest_shared, self._text = max(self._longest_shared, self._text), 0
            case "sheet":
                self._end_sheet()

    def _kind(self, tag: str) -> str | None:
        return self._tags.get(tag) or self._tags.get(tag.rpartition(":")[2])

    def _fill(self) -> None:
        self._height = max(self._height, self._cell_row, 1)
        self._width = max(self._width, self._column)

    def _add_text(self, length: int) -> None:
        self._text += length
        self._copies += length * self._rows * self._columns

    def _end_sheet(self) -> None:
        self._check()
        self._grids += self._height * self._width
        self._row = self._column = self._height = self._width = 0
        self._rows, self._text = 1, 0

    def _check(self) -> None:
        cells = self._grids + self._height * self._width
        if cells > 1_000_000 + self._xml_bytes:
            raise LimitError(
                f"A sheet reaches row {self._height:,} and column {self._width:,}, but is nearly "
                "empty. Delete the cells that lie far from the table."
            )
        text = self._copies + self._shared_cells * self._longest_shared
        self._limits.check(rows=self._height - _TITLE_ROWS)
        self._limits.check(
            columns=self._width, size=text + _CELL_BYTES * max(cells, self._elements)
        )


def _count(text: str | int) -> int:
    if (count := int(text)) < 0:
        raise ValueError("a count is negative")
    return count


def _place(reference: str) -> tuple[int, int]:
    """The row and column of a reference such as B7, from 1."""
    if not (found := _REFERENCE.fullmatch(reference.upper())):
        raise ValueError("a cell has no place")
    column = 0
    for letter in found[1]:
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(found[2]), column
