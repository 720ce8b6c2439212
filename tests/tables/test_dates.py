from datetime import date

import numpy as np
import pyarrow as pa
import pytest

from snowdepth.errors import TableError
from snowdepth.tables.dates import find_date_column, read_dates
from snowdepth.tables.table import Table


def dates(cells, name="Date"):
    return read_dates(Table((name,), [cells], len(cells))).astype(str).tolist()


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["2021-02-01"], "2021-02-01T00:00:00"),
        (["2021-02-01 20:00:00-07:00"], "2021-02-02T03:00:00"),
        (["2021-02-01T10:00:00.5Z"], "2021-02-01T10:00:00"),
        ([20210201], "2021-02-01T00:00:00"),
        (["2021/2/1 9:05"], "2021-02-01T09:05:00"),
        (["2/1/21 1:30 PM", "2/13/21"], "2021-02-01T13:30:00"),
        (["01.02.2021", "13.02.2021"], "2021-02-01T00:00:00"),
        (["44228.5"], "2021-02-01T12:00:00"),
        (["1-Feb-21"], "2021-02-01T00:00:00"),
        ([date(2021, 2, 1)], "2021-02-01T00:00:00"),
        (pa.array([1612137600], pa.timestamp("s", "America/Denver")), "2021-02-01T00:00:00"),
        (np.array(["2021-02-01"], "datetime64[D]"), "2021-02-01T00:00:00"),
        (["", "2021-02-01"], "NaT"),
    ],
)
def test_dates_as_people_write_them(cells, first):
    assert dates(cells)[0] == first


def test_an_unsure_date_is_refused_with_a_fix_that_works():
    with pytest.raises(TableError, match=r"day or the month first.*Date \(dd/mm/yyyy\)"):
        dates(["1/2/2021"])
    assert dates(["1/2/2021"], "Date (dd/mm/yyyy)") == ["2021-02-01T00:00:00"]
    with pytest.raises(TableError, match="day first in '13/2/2021'"):
        dates(["13/2/2021", "2/13/2021"])
    with pytest.raises(TableError, match="'soon' in row 2"):
        dates(["2021-02-01", "soon"])


def test_the_date_is_found_by_name():
    assert find_date_column(["Site Id", "Time", "Date"]) == 2
    assert find_date_column(["start_date", "visit_date"]) == 1
    assert find_date_column(["Date_Report_Created", "scene_dates"]) is None
