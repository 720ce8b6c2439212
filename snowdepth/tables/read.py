"""From bytes or a file to named columns."""

from pathlib import Path

import orjson
import pyarrow as pa
from pyarrow import csv, parquet

from snowdepth.errors import TableError
from snowdepth.tables.formats import FILE_LIMITS, Format, Limits
from snowdepth.tables.table import Table


def read_file(path: Path) -> Table:
    return read_bytes(pa.input_stream(path).read(), None, FILE_LIMITS)


def read_bytes(body: bytes, format: Format | None, limits: Limits) -> Table:
    try:
        if body.lstrip()[:1] in (b"{", b"["):
            table = _read_json(body)
        else:
            if body.startswith(b"PAR1"):
                format, arrow = Format.PARQUET, parquet.ParquetFile(pa.BufferReader(body)).read()
            elif body.startswith(b"ARROW1"):
                format, arrow = Format.ARROW, pa.ipc.open_file(body).read_all()
            elif body.startswith(b"\xff\xff\xff\xff"):
                format, arrow = Format.ARROW, pa.ipc.open_stream(body).read_all()
            else:
                format, arrow = Format.CSV, csv.read_csv(pa.BufferReader(body))
            table = Table(tuple(arrow.column_names), arrow.columns, arrow.num_rows, format)
    except (ValueError, TypeError, AttributeError) as error:
        raise TableError(f"Cannot read the table: {error}") from error
    limits.check(rows=table.rows, columns=len(table.names))
    return table


def _read_json(body: bytes) -> Table:
    document = orjson.loads(body)
    if isinstance(document, list):
        names = tuple({key: None for row in document for key in row})
        columns = [[row.get(name) for row in document] for name in names]
        return Table(names, columns, len(document), Format.JSON)
    columns = list(document.values())
    if columns and all(isinstance(column, list) for column in columns):
        return Table(tuple(document), columns, len(columns[0]), Format.JSON)
    return Table(tuple(document), [[cell] for cell in columns], 1, Format.JSON, single=True)
