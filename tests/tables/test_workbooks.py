import io
import zipfile
from datetime import datetime

import openpyxl
import pytest

from snowdepth.errors import LimitError, TableError
from snowdepth.tables.dates import read_days
from snowdepth.tables.formats import Limits
from snowdepth.tables.read import read_bytes, read_file
from snowdepth.tables.values import read_values

ROWS = [["id", "amp", "cor", "phase", "inc"], [7, 0.2, 0.85, -8.8, 0.8]]
ANSWER = (
    b"id,amp,cor,phase,inc,snow_depth,lower,upper,status\n7,0.2,0.85,-8.8,0.8,1.0,0.75,1.25,ok\n"
)


def xlsx(*sheets, far=None, hidden=None):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"s{number}")
        sheet.sheet_state = "hidden" if number == hidden else "visible"
        for row in rows:
            sheet.append(row)
        sheet["ZZ90000"].number_format = "0.0"
    if far:
        sheet[far] = 1
    book.save(body := io.BytesIO())
    return body.getvalue()


def zipped(parts):
    with zipfile.ZipFile(body := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return body.getvalue()


def ods(rows, after=""):
    def cell(value):
        held = (
            f'string" office:string-value="{value}'
            if isinstance(value, str)
            else f'float" office:value="{value}'
        )
        return f'<table:table-cell office:value-type="{held}"/>'

    lines = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    sheet = f'<table:table table:name="a">{lines}{after}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content>{sheet}</office:document-content>",
        }
    )


def repeated(rows, columns, inside=""):
    kind = 'office:value-type="string"' * bool(inside)
    return (
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell {kind} '
        f'table:number-columns-repeated="{columns}">{inside}</table:table-cell></table:table-row>'
    )


@pytest.mark.parametrize(
    "body",
    [
        xlsx(ROWS),
        xlsx([["Notes"], ["Crew", "A"]], [["Grand Mesa"], [], *ROWS]),
        xlsx([ROWS[0], [1] * 5], ROWS, hidden=0),
        ods(ROWS, repeated(1_048_000, 16_384)),
    ],
    ids=["plain", "notes and a title", "a hidden sheet", "as LibreOffice pads it"],
)
def test_a_workbook_is_answered_as_its_csv_is(respond, body):
    assert respond(body) == ANSWER


def test_a_file_with_dates_and_a_row_of_units(tmp_path):
    rows = [["Date", "HS"], [None, "cm"], [datetime(2021, 2, 1, 10), 110]]
    (tmp_path / "pits.xlsx").write_bytes(xlsx(rows))
    table = read_file(tmp_path / "pits.xlsx")
    assert (read_values(table, ("snow_depth",)), read_days(table)) == (1.1, "2021-02-01")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (xlsx(ROWS, ROWS), "'s0', 's1' could be the table"),
        (xlsx([]), "no visible sheet"),
        (xlsx(ROWS)[:-100], "damaged"),
        (zipped({"rows.csv": "a,b"}), "Unpack it"),
        (zipped({"xl/workbook.xml": "<a/>"}), "workbook"),
        (zipped({"content.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a/>'}), "damaged"),
    ],
    ids=range(6),
)
def test_faults_are_named(body, message):
    with pytest.raises(TableError, match=message):
        read_bytes(body, None, Limits())


def with_shared_text(length, cells):
    strings = f"<sst><si><t>{'a' * length}</t></si></sst>"
    sheet = "<sheetData>" + '<row><c t="s"><v>0</v></c></row>' * cells + "</sheetData>"
    return zipped({"xl/workbook.xml": "<a/>", "xl/s.xml": sheet, "xl/sharedStrings.xml": strings})


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (xlsx(ROWS, far="XFD1048576"), "far from the table"),
        (ods(ROWS, repeated(10**6, 10**4, "<text:p>a</text:p>")), "far from the table"),
        (ods(ROWS, repeated(1, 1, '<text:p><text:s text:c="9000000000"/></text:p>')), "expands"),
        (ods(ROWS, repeated(1000, 5, f"<text:p>{'a' * 10_000}</text:p>")), "expands"),
        (with_shared_text(100_000, 1000), "expands"),
        (zipped({"xl/workbook.xml": " " * 5_000_000}), "expands"),
    ],
    ids=range(6),
)
def test_a_small_workbook_that_would_fill_memory_is_never_opened(body, message, monkeypatch):
    monkeypatch.delattr("python_calamine.load_workbook")
    with pytest.raises(LimitError, match=message):
        read_bytes(body, None, Limits(max_bytes=4_000_000))
