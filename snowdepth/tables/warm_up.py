"""Compile or load the kernels that read and write tables, so that no caller waits for them."""

import numpy as np

from snowdepth.answers import Answers
from snowdepth.tables.formats import Format, Limits
from snowdepth.tables.output_columns import answered_table
from snowdepth.tables.read import read_bytes
from snowdepth.tables.values import read_values
from snowdepth.tables.write import encode_table

# Its comma inside a string keeps the JSON off the plain path, which has no kernels.
_BODIES = (b'[{"x": "0,5", "id": "=a,b"}]', b"x,id\n0.5,a\n")


def warm_up() -> None:
    answers = Answers(np.ones(1), np.ones(1), np.ones(1), np.zeros(1, np.uint8))
    for body in _BODIES:
        table = read_bytes(body, None, Limits())
        read_values(table, ("x",))
        for format in (Format.CSV, Format.JSON):
            list(encode_table(answered_table(table, answers, ("x",), format), format, {}))
