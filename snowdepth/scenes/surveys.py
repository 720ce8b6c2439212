"""Field points by date. An interferogram sees the snow of one survey, and not of the winter."""

import numpy as np

from snowdepth.arrays import Array
from snowdepth.errors import TableError
from snowdepth.wording import option

_WEEK = np.timedelta64(7, "D")


def on_dates(days: Array | None, asked: str) -> Array:
    """Which rows are of the day or month asked for, or of the span FIRST/LAST."""
    if days is None:
        raise TableError(f"It has no column of dates. Name one with {option('date_column')}.")
    try:
        first, last = (np.datetime64(end.strip()) for end in (2 * str(asked).split("/", 1))[:2])
        dates = days.astype("datetime64[D]")
        wanted: Array = (dates >= first) & (dates < last + 1)
    except ValueError:
        raise TableError(
            f"Give {option('date')} and the points' dates as 2021-02-01. A span is "
            "2021-02-01/2021-02-05."
        ) from None
    if not wanted.any():
        raise TableError(f"No point is of {asked}. There are: {_listed(_surveys(dates))}.")
    return wanted


def check_one_survey(days: Array, label: str) -> None:
    if len(np.unique(days[days != ""])) > 1 and len(found := _surveys(days.astype("M8[D]"))) > 1:
        raise TableError(
            f"The points in {label} are over a week apart, so they are not of the same snow: "
            f"{_listed(found)}. Choose those that go with the scene, as in "
            f"{option('date', max(found, key=found.__getitem__))}."
        )


def _surveys(dates: Array) -> dict[str, int]:
    """Spans of up to a week, each with its count of points."""
    rest, found = np.sort(dates[~np.isnat(dates)]), {}
    while len(rest):
        count = int(np.searchsorted(rest, rest[0] + _WEEK, "right"))
        found["/".join(dict.fromkeys(map(str, rest[[0, count - 1]])))] = count
        rest = rest[count:]
    return found


def _listed(surveys: dict[str, int]) -> str:
    listed = [f"{count:,} of {span}" for span, count in surveys.items()]
    return ", ".join(listed[:8] + ["and more"] * (len(listed) > 8)) or "no dates"
