"""Arrow IPC and Parquet: whole from a stranger's bytes, or in blocks from the user's own file."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from snowdepth.errors import TableError
from snowdepth.tables.arrow.geo_metadata import declared_shapes
from snowdepth.tables.arrow.pandas_metadata import with_index_column
from snowdepth.tables.buffers import arrow_errors
from snowdepth.tables.expansion.arrow_sizes import check_messages
from snowdepth.tables.expansion.repeats import cell_bytes, check_schema
from snowdepth.tables.formats import Format, Limits
from snowdepth.tables.table import Table

BLOCK_ROWS = 131_072
# Wide tables get shorter blocks.
_BLOCK_CELLS = 16 * BLOCK_ROWS
_SCAN_BYTES = 2**18
_AS_ONE = "Write all the rows with one writer, or give each part by itself."


def read_arrow(body: bytes, is_file: bool, limits: Limits) -> Table:
    with arrow_errors("read the Arrow table"):
        size = check_messages(body, is_file, limits)
        reader = _open_ipc(source := pa.BufferReader(body), is_file)
        check_schema(reader.schema, limits)
        table = reader.read_all()
        _check_ended(source, is_file)
        _check_cells(table, size, limits)
        return from_arrow(with_index_column(table, 0, table.num_rows), Format.ARROW, is_file)


def read_parquet(body: bytes, limits: Limits) -> Table:
    from snowdepth.tables.expansion.parquet_sizes import open_within

    with arrow_errors("read the Parquet table"):
        _check_not_joined(pa.BufferReader(body), b"PAR1")
        table = open_within(body, limits).read(use_threads=False)
        _check_cells(table, 0, limits)
        return from_arrow(with_index_column(table, 0, table.num_rows), Format.PARQUET)


def _check_cells(table: pa.Table, size: float, limits: Limits) -> None:
    """Kernels trust every offset, and writers spell out every value that is shared."""
    limits.check(rows=table.num_rows, columns=table.num_columns)
    table.validate(full=True)
    for position in check_schema(table.schema, limits):
        for array in table.column(position).chunks:
            size += max(0, cell_bytes(array).sum() - 8 * len(array))
            limits.check(size=size)


def arrow_blocks(source: Any, is_file: bool) -> Iterator[Table]:
    with arrow_errors("read the Arrow table"):
        reader = _open_ipc(source, is_file)
        batches = map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader
        rows = reader.count_rows() if is_file else None
        yield from _blocks(batches, reader.schema, rows, Format.ARROW, is_file)
        _check_ended(source, is_file)


def parquet_blocks(source: Any) -> Iterator[Table]:
    from pyarrow import parquet

    with arrow_errors("read the Parquet table"):
        _check_not_joined(source, b"PAR1")
        # With a buffer, pages are read as they are needed and not a row group at a time.
        file = parquet.ParquetFile(source, pre_buffer=False, buffer_size=2**16)
        schema = file.schema_arrow
        batches = (
            batch
            for group in range(file.num_row_groups)
            for batch in file.iter_batches(_block_rows(schema), [group], use_threads=False)
        )
        yield from _blocks(batches, schema, file.metadata.num_rows, Format.PARQUET, False)


def _check_ended(source: Any, is_file: bool) -> None:
    """Arrow stops at the end of the first stream, whatever follows."""
    while not is_file and (rest := source.read(_SCAN_BYTES)):
        if rest.strip(b"\0\r\n"):
            raise TableError(f"More follows the end of the Arrow stream. {_AS_ONE}")


def _check_not_joined(source: Any, magic: bytes) -> None:
    """Of files joined end to end, Arrow would read the first's rows by the last's index."""
    start, tail = source.tell(), b""
    while piece := source.read(_SCAN_BYTES):
        if 2 * magic in piece or 2 * magic in tail + piece[:16]:
            raise TableError(f"This is several files joined end to end. {_AS_ONE}")
        tail = piece[-16:]
    source.seek(start)


def _open_ipc(source: Any, is_file: bool) -> Any:
    if is_file:
        _check_not_joined(source, b"ARROW1")
    aligned = pa.ipc.Alignment.DataTypeSpecific
    options = pa.ipc.IpcReadOptions(ensure_alignment=aligned, use_threads=False)
    return (pa.ipc.open_file if is_file else pa.ipc.open_stream)(source, options=options)


def _block_rows(schema: pa.Schema) -> int:
    return max(1024, min(BLOCK_ROWS, _BLOCK_CELLS // max(1, len(schema))))


def _blocks(
    batches: Iterable[pa.RecordBatch],
    schema: pa.Schema,
    all_rows: int | None,
    format: Format,
    is_file: bool,
) -> Iterator[Table]:
    """Small batches gathered and large ones cut. There is at least one block."""
    step, done, rows = _block_rows(schema), 0, 0
    gathered: list[pa.RecordBatch] = []

    def block() -> Table:
        table = from_arrow(
            with_index_column(pa.Table.from_batches(gathered, schema), done, all_rows),
            format,
            is_file,
        )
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


def from_arrow(table: pa.Table, format: Format, is_file: bool = False) -> Table:
    # Each chunk costs Python calls later on, so crumbs are joined here.
    if table.num_columns and table.column(0).num_chunks > 1 + table.num_rows // 4096:
        table = table.combine_chunks()
    names = tuple(table.schema.names)
    read = Table(
        names, table.columns, table.num_rows, format, arrow_file=is_file, schema=table.schema
    )
    read.geometry, read.crs = declared_shapes(table.schema)
    read.units = tuple(
        (field.name, "its metadata", unit[:100].decode(errors="replace"))
        for field in table.schema
        for key, unit in (field.metadata or {}).items()
        if key.lower() in (b"unit", b"units")
    )
    return read
