"""Named columns: what every reader gives, whatever the bytes were."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

# A list of JSON values, a NumPy array, or an Arrow array (chunked or not).
Column: TypeAlias = Any


@dataclass(slots=True)
class Table:
    """Columns as they were given. Names may repeat, so that a repeat can be reported."""

    names: tuple[str, ...]
    columns: Sequence[Column]
    rows: int
