"""Compile or load the kernels that read and write tables, so that no caller waits for them."""

from snowdepth.tables.csv.write import csv_rows
from snowdepth.tables.formats import Limits
from snowdepth.tables.read import read_bytes
from snowdepth.tables.values import read_values


def warm_up() -> None:
    table = read_bytes(b"x;id\n0,5;a\n", None, Limits())
    csv_rows([*table.columns, *read_values(table, ("x",))], table.dialect)
