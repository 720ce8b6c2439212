"""Small, plain JSON, for which orjson is quicker than setting up the kernels and Arrow.

Both readers give None for anything less plain, and so leave every error to `json_read`. They count
punctuation to know that orjson hid nothing: a key given twice leaves a comma over.
"""

from typing import Any

import orjson

from snowdepth.tables.formats import Format, Limits
from snowdepth.tables.table import Table

_LONE_BYTES, _BATCH_BYTES = 4096, 16_384


def read_lone_object(body: bytes, limits: Limits) -> Table | None:
    """One object of scalars."""
    if len(body) > _LONE_BYTES or body[:1] != b"{" or b"[" in body:
        return None
    document = _parsed(body)
    if not document or not body.count(b",") + 1 == len(document) <= limits.max_columns:
        return None
    if not _are_plain(document.values()):
        return None
    return Table(tuple(document), [[cell] for cell in document.values()], 1, Format.JSON, True)


def read_small_batch(body: bytes, limits: Limits) -> Table | None:
    """One object of lists, or a list of objects that all have the same keys."""
    if len(body) > _BATCH_BYTES or body[:1] not in b"{[" or not (document := _parsed(body)):
        return None
    if type(document) is dict:
        names, columns = tuple(document), list(document.values())
        if any(type(column) is not list or len(column) != len(columns[0]) for column in columns):
            return None
    else:
        names = tuple(document[0]) if type(document[0]) is dict else ()
        if not names or any(type(row) is not dict or tuple(row) != names for row in document):
            return None
        columns = [[row[name] for row in document] for name in names]
    rows = len(columns[0])
    if body.count(b",") + 1 != rows * len(names) or not all(map(_are_plain, columns)):
        return None
    limits.check_names(names)
    limits.check(rows=rows, columns=len(names), size=len(body), depth=2)
    return Table(names, columns, rows, Format.JSON)


def _parsed(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        return None


def _are_plain(cells: Any) -> bool:
    for cell in cells:
        if type(cell) is float:
            # orjson rounds an integer of more than 64 bits to a float.
            if not -9e18 < cell < 9e18:
                return False
        elif type(cell) in (dict, list):
            return False
    return True
