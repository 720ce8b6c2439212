"""The formats that a table can have, and the limits on one that comes from a stranger."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from snowdepth.errors import LimitError, OutputError

ARROW_FILE_MEDIA_TYPE = "application/vnd.apache.arrow.file"
_MAX_NAME = 1000


class Format(Enum):
    """Each value is the format's media type."""

    CSV = "text/csv"
    JSON = "application/json"
    JSON_LINES = "application/x-ndjson"
    ARROW = "application/vnd.apache.arrow.stream"
    PARQUET = "application/vnd.apache.parquet"


JSON_FORMATS = (Format.JSON, Format.JSON_LINES)
TEXT_FORMATS = (*JSON_FORMATS, Format.CSV)
SUFFIXES = {
    ".csv": Format.CSV,
    ".tsv": Format.CSV,
    ".txt": Format.CSV,
    ".json": Format.JSON,
    ".jsonl": Format.JSON_LINES,
    ".ndjson": Format.JSON_LINES,
    ".arrow": Format.ARROW,
    ".arrows": Format.ARROW,
    ".feather": Format.ARROW,
    ".parquet": Format.PARQUET,
    ".pq": Format.PARQUET,
}


def table_suffix(path: Path) -> str:
    """The suffix that names the format: .csv for both a.CSV and a.csv.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def output_format(path: Path) -> Format:
    """By suffix. A name with none, such as /dev/stdout, gets CSV."""
    if format := SUFFIXES.get(table_suffix(path) or ".csv"):
        return format
    raise OutputError(
        f"Cannot tell a format from the name {path}. "
        "End it in .csv, .csv.gz, .tsv, .parquet, .arrow, .json or .jsonl."
    )


@dataclass(frozen=True)
class Limits:
    max_rows: int = 2_000_000
    # What a body may expand to, counting 8 bytes or more for each cell.
    max_bytes: int = 512 * 2**20
    max_depth: int = 32
    max_columns: int = 1000

    def check_names(self, names: Sequence[str], rows: int = 0) -> None:
        self.check(rows=rows, columns=len(names))
        if names and max(map(len, names)) > _MAX_NAME:
            raise LimitError(f"A column's name is over {_MAX_NAME:,} characters long.")

    def check(self, *, rows: int = 0, columns: int = 0, size: float = 0, depth: int = 0) -> None:
        if rows > self.max_rows:
            raise LimitError(f"The table has more than {self.max_rows:,} rows. Send it in parts.")
        if columns > self.max_columns:
            raise LimitError(
                f"The table has more than {self.max_columns:,} columns. Leave some of them out."
            )
        if size > self.max_bytes or 8 * rows * columns > self.max_bytes:
            raise LimitError(
                f"The table expands to more than {self.max_bytes:,} bytes. Send it in parts."
            )
        if depth > self.max_depth:
            raise LimitError(f"The table is nested more than {self.max_depth} levels deep.")


def check_density(rows: int, columns: int, size: int) -> None:
    """Cells that text leaves out still take memory, which must stay in proportion to its size."""
    if rows * columns > 1_000_000 + size:
        raise LimitError(
            f"The table has {columns:,} columns, but its rows leave nearly all of them out. "
            "Give every row the same few columns."
        )


# For the user's own files, which may be as long as they like.
FILE_LIMITS = Limits(sys.maxsize, sys.maxsize, max_depth=100, max_columns=100_000)
