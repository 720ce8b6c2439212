"""From JSON text to Python's objects, unless there would be too many of them."""

import codecs
import re
from typing import Any

import jiter
import numpy as np

from snowdepth.errors import FeatureError, SnowdepthError, TableError
from snowdepth.features.quantities import identify
from snowdepth.tables.formats import Limits

# The end of a body is not counted: its objects cannot take more than about 100 MB.
_PIECE_BYTES, _UNCOUNTED_BYTES = 2**17, 2**21
_MARKS = b'[{]},:"'
_LIST, _OBJECT, _LIST_END, _OBJECT_END, _COMMA, _COLON, _QUOTE = range(len(_MARKS))
_CODES = bytes.maketrans(_MARKS, bytes(range(len(_MARKS))))
_NOT_MARKS = bytes(set(range(256)) - set(_MARKS))
_DEPTH_CHANGE = np.array([1, 1, -1, -1, 0, 0, 0])
_REPEATED_KEY = re.compile(r'Detected duplicate key "(.*)" (at line .*)')


def parse_json(body: bytes, limits: Limits, row_depth: int = 2) -> Any:
    """A list that is nested no deeper than `row_depth` holds rows."""
    limits.check(size=len(body))
    if len(body) > _UNCOUNTED_BYTES:
        _check_punctuation(body, limits, row_depth)
    try:
        text = body.removeprefix(codecs.BOM_UTF8)
        return jiter.from_json(text, catch_duplicate_keys=True, cache_mode="keys")
    except ValueError as error:
        if str(error).startswith("recursion limit"):
            limits.check(depth=limits.max_depth + 1)
        raise _explained(str(error)) from None


def _explained(complaint: str) -> SnowdepthError:
    if repeated := _REPEATED_KEY.match(complaint):
        key, place = repeated[1][:100], repeated[2]
        return FeatureError(
            f"The key {key!r} is given twice {place}. Keep one.", [identify(key)[0]]
        )
    advice = " Save or send it as UTF-8." if "unicode" in complaint else ""
    return TableError(f"The JSON is not valid: {complaint}.{advice}")


def _check_punctuation(body: bytes, limits: Limits, row_depth: int) -> None:
    """Bound the table from below by the marks outside strings: objects take far more than text."""
    if b"\\" in body:
        body = body.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    counts = np.zeros((max(limits.max_depth, row_depth) + 2, len(_MARKS)), np.int64)
    lists, objects, commas, colons = (counts[:, x] for x in (_LIST, _OBJECT, _COMMA, _COLON))
    depth, in_string = 0, False
    for start in range(0, len(body) - _UNCOUNTED_BYTES, _PIECE_BYTES):
        piece = body[start : start + _PIECE_BYTES].translate(_CODES, _NOT_MARKS)
        marks = np.frombuffer(piece, np.uint8)
        quoted = np.logical_xor.accumulate(marks == _QUOTE) ^ in_string
        in_string ^= piece.count(_QUOTE) % 2 == 1
        marks = marks[~quoted]
        depths = depth + _DEPTH_CHANGE[marks].cumsum()
        depth = depths[-1] if len(depths) else depth
        limits.check(depth=depths.max(initial=0))
        places = depths.clip(0) * len(_MARKS) + marks
        counts += np.bincount(places, minlength=counts.size).reshape(counts.shape)

        list_lengths = (commas - colons) // lists.clip(1)
        outermost = np.argmax(objects > 0)
        limits.check(rows=list_lengths[: row_depth + 1].max())
        keys = colons[outermost] // max(objects[outermost], 1)
        # In pandas' orient='index', each key of the one outer object has a row.
        is_index = outermost == 1 and objects[2] >= keys - 1
        limits.check(rows=keys * is_index)
        limits.check(columns=keys * (not is_index))
        limits.check(size=max(8 * commas.sum(), 32 * lists[3:].sum() + 64 * objects[3:].sum()))
