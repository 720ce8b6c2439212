"""Named columns: what every reader gives, whatever the bytes were."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from snowdepth.tables.formats import Format

# A list of JSON values, a NumPy array, or an Arrow array (chunked or not).
Column: TypeAlias = Any


@dataclass(slots=True)
class Table:
    """Columns as they were given. Names may repeat, so that a repeat can be reported."""

    names: tuple[str, ...]
    columns: Sequence[Column]
    rows: int
    format: Format = Format.CSV
    # One JSON object of scalars, which is answered with scalars.
    single: bool = False
    # Arrow's file layout, as opposed to its stream layout.
    arrow_file: bool = False
