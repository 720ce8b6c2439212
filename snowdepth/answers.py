"""What a model says about each row."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from snowdepth.arrays import Array, Floats


class Status(IntEnum):
    """The codes are also the values of a map's status band."""

    OK = 0
    OUTSIDE = 1
    MISSING = 2
    INVALID = 3


STATUS_NAMES = tuple(status.name.lower() for status in Status)
# What every map says of its bounds and of its status band.
ANSWER_TAGS = {
    "interval": "90%",
    "status_codes": ", ".join(f"{code} {name}" for code, name in enumerate(STATUS_NAMES)),
}


class Answers(NamedTuple):
    """One entry a row. Numbers are metres to six decimals, and NaN where they are withheld."""

    snow_depth: Floats
    lower: Floats
    upper: Floats
    status: NDArray[np.uint8]

    def rows(self, start: int, stop: int) -> "Answers":
        depth, lower, upper, status = self
        return Answers(depth[start:stop], lower[start:stop], upper[start:stop], status[start:stop])

    def counts(self) -> Array:
        """The rows in each status, in the order of their codes."""
        return np.array([np.count_nonzero(self.status == int(code)) for code in Status])


def by_status(counts: Array) -> dict[str, int]:
    return dict(zip(STATUS_NAMES, map(int, counts), strict=True))
