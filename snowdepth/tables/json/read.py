"""JSON as one object of scalars, a list of objects, or one object of lists."""

import codecs
import secrets
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pyarrow as pa

from snowdepth.errors import FeatureError, TableError
from snowdepth.features.quantities import identify
from snowdepth.tables import json_scan
from snowdepth.tables.buffers import from_spans, view
from snowdepth.tables.cells import NESTED, Cells
from snowdepth.tables.formats import Format, Limits, check_density
from snowdepth.tables.json_scan import Scan
from snowdepth.tables.table import Table

_SHAPES = (
    'Give one object, such as {"coherence": 0.85, ...}, a list of such objects, '
    "or one object of lists."
)
# Unknown to callers, so that they cannot choose keys that collide.
_SEED = secrets.randbits(62)


def read_json(body: bytes, limits: Limits) -> Table:
    limits.check(size=len(body))
    data = view(body, np.uint8, 3 * body.startswith(codecs.BOM_UTF8))
    if not _is_utf8(data):
        raise TableError("The JSON is not UTF-8 text. Save or send it as UTF-8.")
    commas, colons = json_scan.count_punctuation(data)
    found = _room(len(data), min(commas + 1, limits.max_bytes // 8), colons, limits)
    outcome, at, key, keys, cells, rows = json_scan.scan_json(
        data, found, limits.max_rows, limits.max_depth, _SEED
    )
    # Cut a little past the longest name that is allowed, so that a vast one is never copied.
    names = tuple(
        found.key_text[start:stop][:8192].tobytes().decode(errors="ignore")
        for start, stop in pairwise(found.key_ends[: keys + 1].tolist())
    )
    limits.check_names(names)
    limits.check(
        rows=limits.max_rows + 1 if outcome == json_scan.TOO_LONG else rows,
        columns=limits.max_columns + 1 if outcome == json_scan.TOO_WIDE else keys,
        size=limits.max_bytes + 1 if outcome == json_scan.TOO_LARGE else 0,
        depth=limits.max_depth + 1 if outcome == json_scan.TOO_DEEP else 0,
    )
    if outcome == json_scan.KEY_TWICE:
        where = f" in row {rows:,}" if rows else ""
        raise FeatureError(
            f"The key {_listed([names[key]])} is given twice{where}. Keep one.",
            [identify(names[key][:100])[0]],
        )
    if outcome == json_scan.NOT_A_ROW:
        raise TableError(f"Expected an object {_place(data, at)}. {_SHAPES}")
    if outcome == json_scan.SYNTAX:
        raise TableError(f"The JSON is not valid {_place(data, at)}. {_SHAPES}")

    keyed_rows = rows > 0 or data[np.argmax(data[:4096] > 0x20)] == ord("[")
    if keyed_rows:
        check_density(rows, keys, len(body))
        ends, text, kinds = json_scan.by_column(found, keys, cells, rows)
        single = False
    else:
        ends, text, kinds = found.ends[: cells + 1], found.text, found.kinds[:cells]
        length = _common_length(names, found.lengths[:keys].tolist())
        single, rows = length < 0, abs(length)
        if single and keys and (kinds == NESTED).all():
            raise TableError(f"Every value is an object. {_SHAPES} In pandas: orient='records'.")
    whole = Cells(from_spans(ends, text), kinds)
    columns = [whole[key * rows : (key + 1) * rows] for key in range(keys)]
    return Table(names, columns, rows, Format.JSON, single, bool(keyed_rows))


def _is_utf8(data: np.ndarray) -> bool:
    try:
        from_spans(np.array([0, len(data)], np.int64), data).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _room(size: int, cells: int, colons: int, limits: Limits) -> Scan:
    """Only the pages that the scan writes to take memory."""
    keys = max(1, min(colons + 1, limits.max_columns))
    ends = np.empty(cells + 1, np.int64)
    ends[0] = 0
    return Scan(
        text=np.empty(size + size // 3 + 4, np.uint8),  # a nested NaN grows to null
        ends=ends,
        kinds=np.empty(cells, np.uint8),
        cell_keys=np.empty(cells, np.int32),
        cell_rows=np.empty(cells, np.int32),
        key_text=np.empty(size + 1, np.uint8),
        key_ends=np.zeros(keys + 1, np.int64),
        lengths=np.zeros(keys, np.int64),
    )


def _common_length(names: tuple[str, ...], lengths: list[int]) -> int:
    """The length of all the lists, or -1 if all the values are scalars."""
    by_length: dict[int, list[str]] = {}
    for name, length in zip(names, lengths, strict=True):
        by_length.setdefault(length, []).append(name)
    if len(by_length) <= 1:
        return next(iter(by_length), -1)
    if scalars := by_length.pop(-1, None):
        lists = [name for group in by_length.values() for name in group]
        raise TableError(
            f"Lists ({_listed(lists)}) are mixed with single values ({_listed(scalars)}). "
            "Make every value a list of the same length, or none of them a list."
        )
    counts = [f"{length:,} in {_listed(group)}" for length, group in by_length.items()]
    raise TableError(
        f"The lists differ in length: {'; '.join(counts[:10])}. "
        "Give each one value a row, with null where it is missing."
    )


def _listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name[:60]) for name in list(names)[:10])


def _place(data: np.ndarray, at: int) -> str:
    if at >= len(data):
        return "at its end, which comes too soon"
    return f"at byte {at + 1:,}, near {data[at : at + 20].tobytes().decode(errors='ignore')!r}"
