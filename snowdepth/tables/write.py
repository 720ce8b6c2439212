"""From answers or named columns to bytes."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson
import pyarrow as pa
from pyarrow import csv, parquet

from snowdepth.answers import STATUS_NAMES, Answers
from snowdepth.arrays import Array
from snowdepth.tables.formats import ARROW_FILE_MEDIA_TYPE, Format, output_format
from snowdepth.tables.table import Table

if TYPE_CHECKING:
    from snowdepth.model import Model


def media_type(table: Table, format: Format) -> str:
    """The Content-Type of what `write_answers` gives."""
    return ARROW_FILE_MEDIA_TYPE if format is Format.ARROW and table.arrow_file else format.value


def write_answers(table: Table, answers: Answers, model: "Model", format: Format) -> bytes:
    four: dict[str, Any] = {name: part.tolist() for name, part in answers._asdict().items()}
    four["status"] = [STATUS_NAMES[code] for code in four["status"]]
    if format is Format.JSON:
        cells = {name: part[0] for name, part in four.items()} if table.single else four
        return orjson.dumps({"model": model.name, "version": model.version, **cells})
    names = ["observed_snow_depth" if name == "snow_depth" else name for name in table.names]
    columns = [*table.columns, *(pa.array(part, from_pandas=True) for part in four.values())]
    return _encode(pa.table(columns, [*names, *four]), format)


def write_file(path: Path, columns: Mapping[str, Array]) -> None:
    path.write_bytes(_encode(pa.table(dict(columns)), output_format(path)))


def _encode(table: pa.Table, format: Format) -> bytes:
    sink = pa.BufferOutputStream()
    if format is Format.ARROW:
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
    else:
        (csv.write_csv if format is Format.CSV else parquet.write_table)(table, sink)
    return bytes(sink.getvalue())
