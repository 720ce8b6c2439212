"""Columns as JSON text."""

from collections.abc import Mapping
from typing import Any

from snowdepth.tables.cells import as_json_values, json_text
from snowdepth.tables.table import Column

# orjson holds the GIL, so a long column is written a piece at a time.
_PIECE_ROWS = 16_384


def json_object(scalars: Mapping[str, Any], columns: Mapping[str, Column]) -> list[bytes]:
    """The pieces of one object: `scalars`, then a list for each column."""
    pieces = [json_text(scalars)[:-1]]
    for name, column in columns.items():
        comma = b"," if scalars or len(pieces) > 1 else b""
        pieces.append(b"%b%b:[" % (comma, json_text(name)))
        for start in range(0, len(column), _PIECE_ROWS):
            items = json_text(as_json_values(column[start : start + _PIECE_ROWS]))[1:-1]
            pieces += (b",", items) if start else (items,)
        pieces.append(b"]")
    pieces.append(b"}")
    return pieces
