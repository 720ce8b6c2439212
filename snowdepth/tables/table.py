"""Named columns: what every reader gives, whatever the bytes were."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, wraps
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

from snowdepth.tables.formats import Format

# A list of Python values, a NumPy array, or an Arrow array (chunked or not).
Column: TypeAlias = Any
# Each is a column's name, the place that states its unit, and that unit.
Units: TypeAlias = tuple[tuple[str, str, str], ...]
# The cell of a JSON row that leaves a key out. It is a null that can be told by its identity.
ABSENT = float("nan")
Function = TypeVar("Function", bound=Callable[..., Any])


class Dialect(NamedTuple):
    """How a CSV file is punctuated."""

    separator: str = ","
    decimal_mark: str = "."
    # Excel reads letters beyond ASCII rightly only after a byte-order mark, so one is kept.
    byte_order_mark: bool = False


@dataclass(slots=True)
class Table:
    """Columns as they were given. Names may repeat, so that a repeat can be reported."""

    names: tuple[str, ...]
    columns: Sequence[Column]
    rows: int
    format: Format | None = None
    # One JSON object of scalars, which is answered with scalars.
    single: bool = False
    # A JSON list of objects, each of which may spell a feature its own way.
    keyed_rows: bool = False
    dialect: Dialect = Dialect()  # noqa: RUF009
    # Arrow's file layout, as opposed to its stream layout.
    arrow_file: bool = False
    # The Arrow schema that came with the columns, for the sake of its metadata.
    schema: Any = None
    # Rows before this block of a longer table, so that a message can name the right row.
    first_row: int = 0
    # Units stated apart from the names, as by a row under the header.
    units: Units = ()
    # The column of shapes that a GIS format or a GeoDataFrame declares, and its CRS if known.
    geometry: str | None = None
    crs: str | None = None

    def slice(self, start: int, stop: int) -> "Table":
        columns = [column[start:stop] for column in self.columns]
        rows = min(stop, self.rows) - start
        return replace(self, columns=columns, rows=rows, first_row=self.first_row + start)


def remembered(function: Function) -> Function:
    """Cache a function whose first argument is a table's names. No caller may change the result."""
    cached = lru_cache(maxsize=256)(function)

    @wraps(function)
    def call(names: tuple[str, ...], *others: Any) -> Any:
        # Names come from callers, so only short ones may stay in memory.
        return (cached if len(",".join(names)) < 2000 else function)(names, *others)

    return cast(Function, call)
