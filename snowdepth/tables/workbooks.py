"""An .xlsx or .ods workbook, read as its sheet would be if it were saved as CSV."""

import csv
import io
from typing import Any

import python_calamine as calamine

from snowdepth.errors import TableError
from snowdepth.features.quantities import count_known
from snowdepth.tables.csv.header import HEAD_BYTES, find_header
from snowdepth.tables.expansion.workbook_sizes import checked_workbook
from snowdepth.tables.formats import Limits
from snowdepth.wording import quoted


def sheet_as_csv(body: bytes, limits: Limits) -> io.BytesIO:
    """Of the visible sheets, the one that has anything, or the one with known columns."""
    sheets = {name: text for name, text in _sheets(checked_workbook(body, limits)).items() if text}
    if not sheets:
        raise TableError("The workbook has no visible sheet with anything in it.")
    known = {name: min(2, _known_columns(text, limits)) for name, text in sheets.items()}
    likeliest = [name for name in sheets if known[name] == max(known.values())]
    if len(likeliest) > 1:
        raise TableError(
            f"Each of the sheets {quoted(likeliest)} could be the table. Hide all but one, or put "
            "their rows on one sheet."
        )
    return io.BytesIO(sheets[likeliest[0]])


def _sheets(archive: io.BytesIO) -> dict[str, bytes]:
    try:
        with calamine.load_workbook(archive) as book:
            return {
                sheet.name: _as_csv(book.get_sheet_by_name(sheet.name, load_merged_cells=False))
                for sheet in book.sheets_metadata
                if sheet.visible == calamine.SheetVisibleEnum.Visible
                and sheet.typ == calamine.SheetTypeEnum.WorkSheet
            }
    except BaseException as error:
        # A panic in Rust arrives as a BaseException of a class that cannot be imported.
        is_panic = type(error).__name__ == "PanicException"
        if is_panic or isinstance(error, calamine.CalamineError | ValueError | OverflowError):
            raise TableError(f"Cannot read the workbook: {str(error)[:200]}") from error
        raise


def _as_csv(sheet: calamine.CalamineSheet) -> bytes:
    text = io.StringIO()
    if sheet.start:
        # So that a line's number in a message is the row's.
        text.write("\n" * min(sheet.start[0], 100))
        csv.writer(text).writerows(map(_as_shown, row) for row in sheet.to_python())
    return text.getvalue().encode()


def _as_shown(cell: Any) -> Any:
    """A workbook holds the id 7 as a float."""
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e15 else cell


def _known_columns(text: bytes, limits: Limits) -> int:
    try:
        return count_known(find_header(text[:HEAD_BYTES], len(text) < HEAD_BYTES, limits).names)
    except TableError:
        return 0
