"""How a message names columns, and options as each caller would type them.

A message says f"Pass {option('overwrite', True)}." It is worded as it is made and never rewritten,
so users' own text in it stays as it is.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias
from urllib.parse import quote

# None names the option alone. A mapping is one of layers: a name and a file.
Value: TypeAlias = bool | float | str | list[str] | dict[str, str] | None
Spelling: TypeAlias = Callable[[str, Value], str]


def quoted(names: Sequence[str], most: int = 20) -> str:
    """Users' column names, cut so that a huge header cannot make a huge message."""
    return ", ".join(repr(name[:60]) for name in names[:most])


def as_keyword(keyword: str, value: Value) -> str:
    if value is None:
        return f"`{keyword}`"
    return f"{keyword}={value:g}" if isinstance(value, float) else f"{keyword}={value!r}"


def as_query(keyword: str, value: Value) -> str:
    """For HTTP, where options are query parameters and layers are the fields of a form."""
    if isinstance(value, dict):
        return f"a file in the form field {', '.join(value)}"
    if value is None:
        return f"`{keyword}`"
    return f"?{keyword}={'true' if value is True else quote(as_text(value), safe=':,')}"


def as_text(value: float | str | list[str]) -> str:
    if isinstance(value, list):
        return ",".join(value)
    return value if isinstance(value, str) else f"{value:g}"


_spelling: ContextVar[Spelling] = ContextVar("spelling", default=as_keyword)


def option(keyword: str, value: Value = None) -> str:
    """A keyword argument of the Python interface, as the present caller would give it."""
    return _spelling.get()(keyword, value)


def spell_options(spelling: Spelling) -> None:
    """For the rest of this task or thread."""
    _spelling.set(spelling)


@contextmanager
def options_spelt(spelling: Spelling) -> Iterator[None]:
    """For an adapter, such as the command line, to put around its calls to the library."""
    token = _spelling.set(spelling)
    try:
        yield
    finally:
        _spelling.reset(token)


def describe_place(longitude: float, latitude: float) -> str:
    if math.isnan(longitude + latitude):
        return "nowhere on Earth"
    north, east = "NS"[int(latitude < 0)], "EW"[int(longitude < 0)]
    return f"near {abs(latitude):.3f} {north}, {abs(longitude):.3f} {east}"
