"""Columns as JSON text."""

from collections.abc import Iterator, Mapping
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


def json_lines(scalars: Mapping[str, Any], columns: Mapping[str, Column]) -> Iterator[bytes]:
    """An object on a line for each row, with `scalars` first."""
    for start in range(0, len(next(iter(columns.values()), ())), _PIECE_ROWS):
        parts = [as_json_values(each[start : start + _PIECE_ROWS]) for each in columns.values()]
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*parts, strict=True))
        yield b"".join(json_text({**scalars, **row}) + b"\n" for row in rows)
