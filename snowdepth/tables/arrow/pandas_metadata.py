"""What pandas notes in an Arrow schema: which columns are the index, and each one's type.

The layout is in pandas' developer guide, under "Storing pandas DataFrame objects in Apache Parquet
format". Notes that do not follow it are left unused.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from snowdepth.tables.buffers import from_numpy

_KEY = b"pandas"
# Enough for several thousand columns. Longer notes are cut here, and so fail to parse.
_MAX_BYTES = 2**20
_MALFORMED = (ValueError, LookupError, TypeError, OverflowError)


def with_index_column(block: pa.Table, first_row: int, all_rows: int | None) -> pa.Table:
    """A named index of evenly spaced ids is stored as a note, which CSV and JSON would lose."""
    metadata = block.schema.metadata or {}
    with suppress(*_MALFORMED):
        notes = _read(metadata)
        (index,) = notes["index_columns"]
        name, ids = index["name"], range(index["start"], index["stop"], index["step"])
        # The note outlives a filter or a slice that was made without pandas.
        if isinstance(name, str) and name not in block.schema.names and len(ids) == all_rows:
            ids = ids[first_row : first_row + block.num_rows]
            column = from_numpy(np.arange(len(ids), dtype=np.int64) * ids.step + ids.start)
            types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
            notes["columns"] += [{"name": name, "field_name": name, **types}]
            notes["index_columns"] = [name]
            block = block.append_column(name, column)
            return block.replace_schema_metadata(metadata | {_KEY: orjson.dumps(notes)})
    return block


def after_renaming(metadata: Mapping[bytes, bytes], new: Mapping[str, str]) -> dict[bytes, bytes]:
    """The notes go by name, so left alone they would give an input's type to an answer."""
    kept = {key: value for key, value in metadata.items() if key != _KEY}
    with suppress(*_MALFORMED):
        notes = _read(metadata)
        for column in notes["columns"]:
            if column["field_name"] in new:
                column["name"] = column["field_name"] = new[column["field_name"]]
        notes["index_columns"] = [
            new.get(each, each) if isinstance(each, str) else each
            for each in notes["index_columns"]
        ]
        kept[_KEY] = orjson.dumps(notes)
    return kept


def _read(metadata: Mapping[bytes, bytes]) -> Any:
    return orjson.loads(metadata[_KEY][:_MAX_BYTES])
