"""The formats that a table can have, and the limits on one that comes from a stranger."""

import sys
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from snowdepth.errors import LimitError, OutputError

ARROW_FILE_MEDIA_TYPE = "application/vnd.apache.arrow.file"


class Format(Enum):
    """Each value is the format's media type."""

    CSV = "text/csv"
    JSON = "application/json"
    ARROW = "application/vnd.apache.arrow.stream"
    PARQUET = "application/vnd.apache.parquet"


SUFFIXES = {
    ".csv": Format.CSV,
    ".tsv": Format.CSV,
    ".txt": Format.CSV,
    ".json": Format.JSON,
    ".arrow": Format.ARROW,
    ".arrows": Format.ARROW,
    ".feather": Format.ARROW,
    ".parquet": Format.PARQUET,
    ".pq": Format.PARQUET,
}


def output_format(path: Path) -> Format:
    if format := SUFFIXES.get(path.suffix.lower()):
        return format
    raise OutputError(f"Cannot tell a format from the name {path}. End it in .csv or .parquet.")


@dataclass(frozen=True)
class Limits:
    max_rows: int = 2_000_000
    # What a compressed or encoded body may expand to, counting 8 bytes or more for each cell.
    max_bytes: int = 512 * 2**20
    max_depth: int = 32
    max_columns: int = 1000

    def check(self, *, rows: int = 0, columns: int = 0, size: int = 0, depth: int = 0) -> None:
        if rows > self.max_rows:
            raise LimitError(f"The table has more than {self.max_rows:,} rows. Send it in parts.")
        if columns > self.max_columns:
            raise LimitError(
                f"The table has more than {self.max_columns:,} columns. Leave some of them out."
            )
        if max(size, 8 * rows * columns) > self.max_bytes:
            raise LimitError(
                f"The table expands to more than {self.max_bytes:,} bytes. Send it in parts."
            )
        if depth > self.max_depth:
            raise LimitError(f"The table is nested more than {self.max_depth} levels deep.")


# For the user's own files, which may be as long as they like.
FILE_LIMITS = Limits(sys.maxsize, sys.maxsize, max_depth=100, max_columns=100_000)
