"""When each row was measured."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import numpy as np

from snowdepth.arrays import Array
from snowdepth.errors import TableError
from snowdepth.features.units import words_of
from snowdepth.tables.cells import as_text, distinct_text
from snowdepth.tables.named_columns import named_column
from snowdepth.tables.numerals import MISSING_WORDS
from snowdepth.tables.table import Table
from snowdepth.wording import option, quoted

# Matched against a name's words, joined by underscores. The likeliest come first.
_NAMES = (
    r"(date|date_?time|time_?stamp)(_(utc|gmt|local|[pmce][sd]t|[ymd_]{5,}))?",
    r"(obs|observ(ed|ation)|survey|sampl(e|ing)|measure(d|ment)|collection|local|utc)_?"
    r"(date|date_?time|time_?stamp)|date_(local_.*|time_.*|and_time|observed|measured|of_survey)",
    r"(?!.*(scene|start|begin|end|creat|modif|updat|install|report))\w+_date|date_?(collected|taken)",
    r"time(_utc)?|day|datum|(observed|measured)_(at|on)",
)
_NUMERIC = re.compile(r"(\d{1,4})([-/.])(\d{1,2})\2(\d{1,4})(?:[ T,-]+(\d.*))?")
_CLOCK = re.compile(r"(\d{1,2})(:\d\d(?::\d\d(?:\.\d+)?)?) ?([AP]M)?(.*)", re.IGNORECASE)
_TIME_OF_DAY = r"(^|[ T,]+)\d{1,2}:\d\d.*"
_MOST_DAYS = 40_000  # a century
_WITH_MONTH_NAME = ("%d %b %Y", "%d %b %y", "%b %d %Y", "%d %B %Y", "%B %d %Y")


def find_date_column(names: Sequence[str]) -> int | None:
    """The column that is named as a date, if any. Of Date and Time, it is Date."""
    keys = ["_".join(words_of(name)) for name in names]
    for form in _NAMES:
        if found := [at for at, key in enumerate(keys) if re.fullmatch(form, key)]:
            return min(found, key=lambda at: keys[at] != "date")
    return None


def read_dates(table: Table, position: int | None = None) -> Array:
    """A column, or else the one named as a date, as datetime64[s] in UTC. An empty cell is NaT.

    A time with no offset is taken as UTC.
    """
    if position is None and (position := find_date_column(table.names)) is None:
        raise TableError(f"No column is named date or datetime. There are: {quoted(table.names)}.")
    name = table.names[position]
    cells, codes = distinct_text(table.columns[position])
    cells = [cell.strip() for cell in cells]
    day_first = _is_day_first(cells, name)
    moments = np.full(len(cells), np.datetime64("NaT", "s"))
    for code, cell in enumerate(cells):
        if cell.lower() in (*MISSING_WORDS, "nat"):
            continue
        try:
            moment = _parse(cell, day_first)
            moment = moment.astimezone(UTC) if moment.tzinfo else moment
        except (ValueError, OverflowError):
            row = table.first_row + int(np.argmax(codes == code)) + 1
            raise TableError(
                f"{cell[:60]!r} in row {row:,} of {name!r} is not a date. Write it as 2021-02-01, "
                "or as 2021-02-01T10:30:00-07:00."
            ) from None
        moments[code] = moment.replace(tzinfo=None)
    dates: Array = moments[codes]
    return dates


def read_days(table: Table, asked: str | None = None, *, strict: bool = True) -> Array | None:
    """Each row's day as 2021-02-01, by its own clock, or empty. None if there are no dates.

    `asked` names the column. Unless `strict`, days that cannot be read stay as they are written.
    """
    import pyarrow.compute as pc

    names = table.names
    position = (
        named_column(names, asked, option("date_column")) if asked else find_date_column(names)
    )
    if position is None:
        return None
    days = pc.replace_substring_regex(as_text(table.columns[position]), _TIME_OF_DAY, "")
    written, codes = distinct_text(days)
    if len(written) > _MOST_DAYS:
        return None
    try:
        read = read_dates(Table((names[position],), [days], table.rows)).astype("datetime64[D]")
    except TableError:
        # "Time" and "day" are as often a clock or a count.
        if not asked and re.fullmatch(_NAMES[-1], "_".join(words_of(names[position]))):
            return None
        if strict and len({*written} - {""}) > 1:
            raise
        return np.array([day.strip()[:40] for day in written])[codes]
    return np.where(np.isnat(read), "", read.astype("U10"))


def _is_day_first(cells: list[str], name: str) -> bool:
    """Only a number over 12, or a name such as "Date (dd/mm/yyyy)", tells 1/2/2021's month."""
    parts = [found for found in map(_NUMERIC.fullmatch, cells) if found and len(found[1]) < 3]
    day_first = [found[0] for found in parts if int(found[1]) > 12]
    month_first = [found[0] for found in parts if int(found[3]) > 12]
    if day_first and month_first:
        raise TableError(
            f"{name!r} has the day first in {day_first[0]!r} and the month first in "
            f"{month_first[0]!r}. Write every date as 2021-02-01."
        )
    if day_first or month_first:
        return bool(day_first)
    if order := re.search(r"(dd\W?mm|mm\W?dd)\W?yy", name.lower()):
        return order[1][0] == "d"
    if unsure := [found[0] for found in parts if int(found[1]) != int(found[3])]:
        raise TableError(
            f"{unsure[0]!r} in {name!r} could have the day or the month first, and no other row "
            f"tells. Write dates as 2021-02-01, or rename the column '{name} (mm/dd/yyyy)' or "
            f"'{name} (dd/mm/yyyy)'."
        )
    return False


def _parse(cell: str, day_first: bool) -> datetime:
    if found := _NUMERIC.fullmatch(cell):
        first, _, second, third, clock = found.groups()
        if len(first) == 4:
            year, month, day = first, second, third
        else:
            year, (day, month) = third, (first, second) if day_first else (second, first)
        date = datetime.strptime(f"{year} {month} {day}", f"%{'Yy'[len(year) == 2]} %m %d")
        return datetime.fromisoformat(f"{date.date()}T{_iso_clock(clock or '00:00')}")
    if re.search("[A-Za-z]{3}", cell):
        for form in _WITH_MONTH_NAME:
            try:
                return datetime.strptime(" ".join(words_of(cell)), form)
            except ValueError:
                continue
    if re.fullmatch(r"1\d{12}", cell):  # pandas' JSON and Earth Engine count milliseconds
        return datetime(1970, 1, 1) + timedelta(milliseconds=int(cell))
    if re.fullmatch(r"[34]\d{4}(\.\d+)?", cell):  # a spreadsheet's count of days, 1982 to 2036
        return datetime(1899, 12, 30) + timedelta(seconds=round(float(cell) * 86_400))
    return datetime.fromisoformat(cell.removesuffix(".0"))


def _iso_clock(clock: str) -> str:
    if found := _CLOCK.fullmatch(clock):
        hour, rest, half, zone = found.groups()
        hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
        return f"{hours:02}{rest}{re.sub('UTC|GMT', '', zone).strip()}"
    return clock
