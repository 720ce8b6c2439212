"""Arrow IPC and Parquet: whole from a stranger's bytes, or in blocks from the user's own file."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from snowdepth.tables.arrow_sizes import cell_bytes, check_messages, fields_within, repeats_values
from snowdepth.tables.buffers import arrow_errors
from snowdepth.tables.formats import Format, Limits
from snowdepth.tables.table import Table

BLOCK_ROWS = 131_072
# Wide tables get shorter blocks.
_BLOCK_CELLS = 16 * BLOCK_ROWS
# Parquet's footer becomes objects many times its size.
_FOOTER_BYTES = 16 * 2**20


def read_arrow(body: bytes, is_file: bool, limits: Limits) -> Table:
    with arrow_errors("read the Arrow table"):
        size = check_messages(body, is_file, limits)
        reader = _open_ipc(pa.BufferReader(body), is_file)
        repeating = _check_schema(reader.schema, limits)
        table = reader.read_all()
        limits.check(rows=table.num_rows, columns=table.num_columns)
        table.validate(full=True)
        for position in repeating:
            for array in table.column(position).chunks:
                size += max(0, cell_bytes(array).sum() - 8 * len(array))
                limits.check(size=size)
        return _table(table, Format.ARROW, is_file)


def read_parquet(body: bytes, limits: Limits) -> Table:
    from pyarrow import parquet

    from snowdepth.tables.parquet_sizes import check_pages, check_parts

    if body.endswith(b"PAR1") and _FOOTER_BYTES < int.from_bytes(body[-8:-4], "little") < len(body):
        check_parts(_FOOTER_BYTES)
    with arrow_errors("read the Parquet table"):
        file = parquet.ParquetFile(pa.BufferReader(body), pre_buffer=False)
        repeating = _check_schema(file.schema_arrow, limits)
        check_pages(body, file, limits)
        table = file.read(use_threads=False)
        limits.check(rows=table.num_rows)
        table.validate(full=True)
        arrays = (array for position in repeating for array in table.column(position).chunks)
        limits.check(size=sum(cell_bytes(array).sum() for array in arrays))
        return _table(table, Format.PARQUET)


def arrow_blocks(source: Any, is_file: bool) -> Iterator[Table]:
    with arrow_errors("read the Arrow table"):
        reader = _open_ipc(source, is_file)
        batches = map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader
        yield from _blocks(batches, reader.schema, Format.ARROW, is_file)


def parquet_blocks(source: Any) -> Iterator[Table]:
    from pyarrow import parquet

    with arrow_errors("read the Parquet table"):
        # With a buffer, pages are read as they are needed and not a row group at a time.
        file = parquet.ParquetFile(source, pre_buffer=False, buffer_size=2**16)
        schema = file.schema_arrow
        batches = (
            batch
            for group in range(file.num_row_groups)
            for batch in file.iter_batches(_block_rows(schema), [group], use_threads=False)
        )
        yield from _blocks(batches, schema, Format.PARQUET, False)


def _open_ipc(source: Any, is_file: bool) -> Any:
    aligned = pa.ipc.Alignment.DataTypeSpecific
    options = pa.ipc.IpcReadOptions(ensure_alignment=aligned, use_threads=False)
    return (pa.ipc.open_file if is_file else pa.ipc.open_stream)(source, options=options)


def _check_schema(schema: pa.Schema, limits: Limits) -> list[int]:
    """The positions of the columns that can be larger than their buffers."""
    limits.check(columns=len(schema))
    repeating, count = set(), 0
    for position, field in enumerate(schema):
        for kind in fields_within(field.type, limits):
            count += 1
            limits.check(columns=count // 4)
            if repeats_values(kind):
                repeating.add(position)
    return sorted(repeating)


def _block_rows(schema: pa.Schema) -> int:
    return max(1024, min(BLOCK_ROWS, _BLOCK_CELLS // max(1, len(schema))))


def _blocks(
    batches: Iterable[pa.RecordBatch], schema: pa.Schema, format: Format, is_file: bool
) -> Iterator[Table]:
    """Small batches gathered and large ones cut. There is at least one block."""
    step, done, rows = _block_rows(schema), 0, 0
    gathered: list[pa.RecordBatch] = []

    def block() -> Table:
        table = _table(pa.Table.from_batches(gathered, schema), format, is_file)
        table.first_row = done
        return table

    for batch in batches:
        batch.validate(full=True)
        for start in range(0, batch.num_rows, step):
            gathered.append(batch.slice(start, step))
            rows += gathered[-1].num_rows
            if 2 * rows > step:
                yield block()
                gathered, done, rows = [], done + rows, 0
    if rows or not done:
        yield block()


def _table(table: pa.Table, format: Format, is_file: bool = False) -> Table:
    # Each chunk costs Python calls later on, so crumbs are joined here.
    if table.num_columns and table.column(0).num_chunks > 1 + table.num_rows // 4096:
        table = table.combine_chunks()
    names = tuple(table.schema.names)
    return Table(
        names, table.columns, table.num_rows, format, arrow_file=is_file, schema=table.schema
    )
