"""JSON as one object of scalars, a list of objects, or one object of lists."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from snowdepth.errors import TableError
from snowdepth.tables.formats import Format, Limits, check_density
from snowdepth.tables.table import ABSENT, Table

_SHAPES = (
    'Give one object, such as {"coherence": 0.85, ...}, a list of such objects, '
    "or one object of lists."
)
NO_NAMES = (
    "Expected an object for each row. These values have no names, and features never go by "
    f"position. {_SHAPES} In pandas, use any orient but 'values'."
)


def from_plain(document: Any, limits: Limits, size: int) -> Table:
    if type(document) is dict:
        return _from_object(document, limits)
    if type(document) is list and {*map(type, document)} <= {dict}:
        return from_rows(document, limits, size)
    if type(document) is list and type(document[0]) in (list, int, float):
        raise TableError(NO_NAMES)
    raise TableError(f"Expected an object for each row. {_SHAPES}")


def _from_object(document: dict[str, Any], limits: Limits) -> Table:
    names, values = tuple(document), list(document.values())
    kinds = {*map(type, values)}
    if list in kinds:
        rows = _common_length(document)
        check_depth(values, 2, limits)
        return Table(names, values, rows, Format.JSON)
    if dict in kinds:
        check_depth([values], 1, limits)
    return Table(names, [[value] for value in values], 1, Format.JSON, True)


def from_rows(rows: list[dict[str, Any]], limits: Limits, size: int) -> Table:
    keys = dict.fromkeys(chain.from_iterable(rows))
    limits.check(rows=len(rows), columns=len(keys))
    check_density(len(rows), len(keys), size)
    columns = [[row.get(key, ABSENT) for row in rows] for key in keys]
    check_depth(columns, 2, limits)
    return Table(tuple(keys), columns, len(rows), Format.JSON, keyed_rows=True)


def check_depth(level: list[Any], depth: int, limits: Limits) -> None:
    """`level` has the contents of each list and object that lies at `depth`."""
    while level := [values for values in level if _may_nest(values)]:
        nested = (value for values in level for value in values if type(value) in (list, dict))
        level = [value.values() if type(value) is dict else value for value in nested]
        depth += bool(level)
        limits.check(depth=depth)


def _may_nest(values: Iterable[Any]) -> bool:
    """Adding them up is much the quickest way to see that they are all numbers."""
    try:
        sum(values)
    except (TypeError, OverflowError):
        return True
    return False


def _common_length(columns: dict[str, Any]) -> int:
    by_length: dict[int, list[str]] = {}
    for name, column in columns.items():
        by_length.setdefault(len(column) if type(column) is list else -1, []).append(name)
    if len(by_length) == 1:
        return next(iter(by_length))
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
