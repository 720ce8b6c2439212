import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snowdepth.tables.buffers import from_strings
from snowdepth.tables.numerals import format_numbers, parse_numbers

NAN, INF = math.nan, math.inf
SPELLINGS = {
    "0.5": 0.5, ".5": 0.5, "5.": 5, "+5": 5, "007": 7, "-1E-3": -0.001, "1.234": 1.234,
    " 0.5\t": 0.5, "\u00a00.5\u00a0": 0.5, "\u22128.8": -8.8, "0,85": 0.85, "0,125": 0.125,
    "3048,159": 3048.159, "1,5e3": 1500, "3,048.5": 3048.5, "3.048,5": 3048.5, "3'048.5": 3048.5,
    "3 048,5": 3048.5, "3\u202f048": 3048, "1,234,567": 1234567, "1.234.567": 1234567,
    "": NAN, " ": NAN, "NaN": NAN, "NA": NAN, "n/a": NAN, "#N/A": NAN, "NULL": NAN, "None": NAN,
    "true": INF, "Infinity": INF, "1e999": INF, "deep": INF, "-": INF, ".": INF, "1e": INF,
    "e5": INF, "0x10": INF, "1_000": INF, "1 2": INF, "85%": INF, "01.02.2020": INF, "1,2,3": INF,
    "1,234.567,8": INF, "1.5 m": INF, "--1": INF, "[1]": INF, "1,234,5": INF,
}  # fmt: skip


@pytest.mark.parametrize(("text", "expected"), SPELLINGS.items())
@pytest.mark.parametrize("neighbour", ["1", "text"])
def test_a_cell_means_the_same_whatever_is_beside_it(text, expected, neighbour):
    values, ambiguous = parse_numbers(from_strings([neighbour, text]), ".")
    np.testing.assert_equal((values[1], ambiguous), (expected, -1))


def test_one_group_of_three_needs_the_tables_decimal_mark():
    cells = from_strings(["1", "1,234", "-1.234"])
    assert parse_numbers(cells, ".")[1] == 1
    values, ambiguous = parse_numbers(cells, ",")
    assert (values[1], ambiguous) == (1.234, 2)


@given(st.lists(st.floats(allow_infinity=False)), st.sampled_from(".,"))
def test_what_is_written_reads_back_exactly(numbers, mark):
    for values in (np.array(numbers, float), np.round(np.clip(numbers, -1e8, 1e8), 6)):
        text = format_numbers(values, mark)
        read = [float(cell.replace(mark, ".") or "nan") for cell in text.to_pylist()]
        np.testing.assert_equal(np.array(read) + 0.0, values + 0.0)
        np.testing.assert_equal(parse_numbers(text, mark)[0], read)


@given(st.lists(st.text("0123456789.eE+-", max_size=7), min_size=20))
def test_plain_numbers_agree_with_python(cells):
    def expected(cell):
        try:
            return float(cell or "nan")
        except ValueError:
            return INF

    values = parse_numbers(from_strings(cells), ".")[0]
    np.testing.assert_equal(values, [expected(cell) for cell in cells])
