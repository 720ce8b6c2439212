"""From answers or named columns to bytes."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import pyarrow as pa

from snowdepth.answers import Answers
from snowdepth.arrays import Array
from snowdepth.atomic import atomic_output
from snowdepth.tables.arrow.pandas_metadata import after_renaming
from snowdepth.tables.buffers import arrow_errors, chunks
from snowdepth.tables.cells import as_arrow, json_text, plain
from snowdepth.tables.csv.write import csv_header, csv_rows
from snowdepth.tables.formats import (
    ARROW_FILE_MEDIA_TYPE,
    JSON_FORMATS,
    TEXT_FORMATS,
    Format,
    Limits,
    output_format,
    table_suffix,
)
from snowdepth.tables.json.write import json_lines, json_object
from snowdepth.tables.output_columns import Addition, answer_columns
from snowdepth.tables.table import Column, Table

# CSV text is made a slice at a time, so that its working memory stays in the cache.
_CSV_CELLS = 2**17


class Answerer(Protocol):
    """What an answer needs to know of the model that gave it."""

    name: str
    version: int
    features: tuple[str, ...]


def media_type(table: Table, format: Format) -> str:
    """The Content-Type of what `write_answers` gives."""
    if format is Format.CSV:
        return "text/csv; charset=utf-8"  # with none, clients take text for Latin-1
    return ARROW_FILE_MEDIA_TYPE if table.arrow_file and format is Format.ARROW else format.value


def depths_added(
    answers: Answers, model: Answerer, explanation: Mapping[str, Column] | None = None
) -> Addition:
    scalars = {"model": model.name, "version": model.version}
    if explanation:
        names, columns = (*Answers._fields, *explanation), (*answers, *explanation.values())
        return Addition(names, columns, model.features, scalars)
    return Addition(Answers._fields, answers, model.features, scalars)


def write_answers(table: Table, addition: Addition, format: Format) -> bytes:
    """The whole body of a response."""
    if format is Format.JSON_LINES:  # which has every name again on every line
        Limits().check(size=table.rows * sum(map(len, table.names)))
    pieces = encode_answers(table, addition, format)
    if format in TEXT_FORMATS:
        return b"".join(pieces)
    sink = pa.BufferOutputStream()
    write_pieces(sink, pieces, format, table.arrow_file)
    # Unlike to_pybytes, this copies without the GIL.
    body: bytes = pa.BufferReader(sink.getvalue()).read()
    return body


def write_file(path: Path, columns: Mapping[str, Array]) -> None:
    """In the format that the suffix names. NaN is written as an empty cell or a null."""
    format = output_format(path)
    rows = len(next(iter(columns.values()), ()))
    table = styled_for(path, Table(tuple(columns), list(columns.values()), rows))
    as_json = json_object if format is Format.JSON else json_lines
    pieces = as_json({}, columns) if format in JSON_FORMATS else _encode(table, format)
    with open_output(path) as sink:
        write_pieces(sink, pieces, format, is_arrow_file(path))


def save_pieces(output: Path | BinaryIO, pieces: Iterable[Any], *, overwrite: bool) -> None:
    """To a file, atomically and in the format of its suffix, or as CSV to a stream."""
    if not isinstance(output, Path):
        write_pieces(output, pieces, Format.CSV, False)
        return
    with atomic_output(output, overwrite=overwrite) as draft, open_output(draft) as sink:
        write_pieces(sink, pieces, output_format(output), is_arrow_file(output))


def is_arrow_file(path: Path) -> bool:
    return table_suffix(path) in (".arrow", ".feather")


def styled_for(path: Path, table: Table) -> Table:
    """A block as the file's suffix needs it."""
    if table_suffix(path) == ".tsv":
        return replace(table, dialect=table.dialect._replace(separator="\t"))
    if is_arrow_file(path) and table.schema and not table.arrow_file:
        # An Arrow file has one dictionary for each column, and these blocks may each have another.
        columns = [_decoded(each, pa.types.is_dictionary) for each in table.columns]
        return replace(table, columns=columns)
    return table


def _decoded(column: Column, is_encoded: Callable[[pa.DataType], bool]) -> Column:
    if not is_encoded(column.type):
        return column
    return pa.chunked_array([plain(part) for part in chunks(column) or [pa.nulls(0, column.type)]])


@contextmanager
def open_output(path: Path) -> Iterator[Any]:
    with path.open("wb") as file:
        if path.suffix.lower() == ".gz":
            with pa.CompressedOutputStream(file, "gzip") as compressed:
                yield compressed
        else:
            yield file


def encode_answers(table: Table, addition: Addition, format: Format) -> Iterable[Any]:
    """The pieces of one block's answer, for `write_pieces`. JSON must be a single block."""
    names, columns = answer_columns(table, addition, format)
    if format not in JSON_FORMATS:
        return _encode(replace(table, names=names, columns=columns), format)
    scalars = {**addition.scalars}
    if format is Format.JSON_LINES:
        return json_lines(scalars, dict(zip(names, columns, strict=True)))
    if not table.single:
        return json_object(scalars, dict(zip(names, columns, strict=True)))
    for position, name in enumerate(names):
        scalars[name] = columns[position][0]
    return [json_text(scalars)]


def _encode(table: Table, format: Format) -> Iterator[Any]:
    """Bytes for CSV, and an Arrow table for Arrow and Parquet."""
    with arrow_errors(f"write the table as {format.name}"):
        if format is not Format.CSV:
            yield _arrow_table(table, format)
            return
        if not table.first_row:
            yield csv_header(table.names, table.dialect)
        step = max(4096, _CSV_CELLS // len(table.names))
        for start in range(0, table.rows, step):
            part = table if table.rows <= step else table.slice(start, start + step)
            yield csv_rows(part.columns, table.dialect)


def _arrow_table(table: Table, format: Format) -> pa.Table:
    given = list(table.schema or ())
    fields, columns = [], []
    for position, name in enumerate(table.names):
        column = as_arrow(table.columns[position])
        if format is Format.PARQUET:
            column = _decoded(column, pa.types.is_run_end_encoded)
            if (kind := _parquet_type(column.type)) != column.type:
                column = column.cast(kind)
        metadata = given[position].metadata if position < len(given) else None
        fields.append(pa.field(name, column.type, metadata=metadata))
        columns.append(column)
    metadata = dict(table.schema.metadata or {}) if given else {}
    pairs = zip(given, table.names, strict=False)
    if renamed := {field.name: name for field, name in pairs if field.name != name}:
        metadata = after_renaming(metadata, renamed)
    return pa.Table.from_arrays(columns, schema=pa.schema(fields, metadata or None))


def _parquet_type(kind: pa.DataType) -> pa.DataType:
    """Arrow cannot write a dictionary of string views, which is what Polars makes of a category."""
    if pa.types.is_dictionary(kind) and kind.value_type == pa.string_view():
        return pa.dictionary(kind.index_type, pa.string(), kind.ordered)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_parquet_type(field.type)) for field in kind])
    if pa.types.is_large_list(kind):
        return pa.large_list(kind.value_field.with_type(_parquet_type(kind.value_type)))
    return kind


def write_pieces(sink: Any, pieces: Iterable[Any], format: Format, arrow_file: bool) -> None:
    """`sink` is a binary file, of Python's or of Arrow's."""
    if format in TEXT_FORMATS:
        for piece in pieces:
            rest = memoryview(piece)
            while rest:  # an unbuffered standard output may take only a part
                rest = rest[sink.write(rest) :]
        sink.flush()
        return
    with arrow_errors(f"write the table as {format.name}"), ExitStack() as stack:
        writer = None
        for piece in pieces:
            writer = writer or stack.enter_context(_writer(sink, piece.schema, format, arrow_file))
            writer.write_table(piece)


def _writer(sink: Any, schema: pa.Schema, format: Format, arrow_file: bool) -> Any:
    if format is Format.ARROW:
        options = pa.ipc.IpcWriteOptions(unify_dictionaries=arrow_file, use_threads=False)
        return (pa.ipc.new_file if arrow_file else pa.ipc.new_stream)(sink, schema, options=options)
    from pyarrow import parquet

    # Measurements seldom repeat, so a dictionary of them only costs time.
    repeating = [field.name for field in schema if not pa.types.is_floating(field.type)]
    return parquet.ParquetWriter(sink, schema, use_dictionary=repeating)
