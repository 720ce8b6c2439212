"""Named columns: what every reader gives, whatever the bytes were."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from snowdepth.tables.formats import Format

# A list of Python values, a NumPy array, an Arrow array (chunked or not), or `cells.Cells`.
Column: TypeAlias = Any


class Dialect(NamedTuple):
    """How a CSV file is punctuated."""

    separator: str = ","
    decimal_mark: str = "."
    # Excel reads letters beyond ASCII rightly only after a byte-order mark.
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

    def slice(self, start: int, stop: int) -> "Table":
        columns = [column[start:stop] for column in self.columns]
        rows = min(stop, self.rows) - start
        return replace(self, columns=columns, rows=rows, first_row=self.first_row + start)
