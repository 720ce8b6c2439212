"""The same rows as each kind of request body."""

import orjson
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.reference import FEATURES

MEDIA_TYPES = {
    "csv": "text/csv",
    "arrow": "application/vnd.apache.arrow.stream",
    "parquet": "application/vnd.apache.parquet",
}


def encode(form: str, rows) -> bytes:
    if form == "tensor":
        tensor = {"name": "rows", "datatype": "FP32", "shape": rows.shape}
        return orjson.dumps({"inputs": [tensor | {"data": rows.ravel().tolist()}]})
    if form == "columns":
        return orjson.dumps(dict(zip(FEATURES, rows.T.tolist(), strict=True)))
    if form in ("row", "objects"):
        objects = [dict(zip(FEATURES, row, strict=True)) for row in rows.tolist()]
        return orjson.dumps(objects[0] if form == "row" else objects)
    table, sink = pa.table(list(rows.T), names=FEATURES), pa.BufferOutputStream()
    if form == "csv":
        pyarrow.csv.write_csv(table, sink)
    elif form == "parquet":
        pyarrow.parquet.write_table(table, sink)
    else:
        with pa.ipc.new_stream(sink, table.schema) as stream:
            stream.write(table)
    return sink.getvalue().to_pybytes()
