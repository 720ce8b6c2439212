"""To and from pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.internals import create_dataframe_from_blocks

from snowdepth.answers import STATUS_NAMES, Answers
from snowdepth.errors import TableError
from snowdepth.tables.output_columns import status_column
from snowdepth.tables.table import Column, Table

# Up to here it is quicker to copy every cell than to have pandas make a Series of each feature.
_FEW_CELLS = 4096
_LABELS = pd.Index(Answers._fields)
# pandas' own `str`. Unlike a categorical, it takes new values and counts only those that occur.
_STR = pd.StringDtype("pyarrow", na_value=np.nan)
_LONE_STATUSES = [pd.array([name], _STR) for name in STATUS_NAMES]


class _Columns(Sequence[Column]):
    """Converts only the columns that are asked for."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    def __len__(self) -> int:
        return len(self._frame.columns)

    def __getitem__(self, position: Any) -> Column:
        return _column(self._frame.iloc[:, position])


def _column(series: pd.Series) -> Column:
    dtype = series.dtype
    if isinstance(dtype, pd.ArrowDtype | pd.StringDtype):
        return pa.array(series.array)
    if dtype.kind in "fiu":
        if isinstance(dtype, np.dtype):
            return series.to_numpy()
        return series.to_numpy(np.float64, na_value=np.nan)
    return np.where(series.isna(), None, series.astype(object))


def frame_table(frame: pd.DataFrame, *, with_index: bool = False) -> Table:
    """`with_index` makes columns of a named index, which is where metloom keeps dates and sites."""
    if not isinstance(frame, pd.DataFrame):
        kind = type(frame)
        raise TableError(
            f"Expected a pandas DataFrame, not {kind.__module__.partition('.')[0]}."
            f"{kind.__name__}. Features go by name, so give pd.DataFrame([row]) for one row, "
            "pd.DataFrame(columns), or pd.DataFrame(array, columns=names)."
        )
    if with_index and (
        levels := [each for each in frame.index.names if each and each not in frame]
    ):
        frame = frame.reset_index(levels)
    names = tuple(map(str, frame.columns.tolist()))
    rows = len(frame.index)
    if rows * len(names) <= _FEW_CELLS and (cells := frame.to_numpy()).dtype.kind in "fiu":
        return Table(names, list(cells.T), rows)
    table = Table(names, _Columns(frame), rows)
    # A GeoDataFrame, which is known by what it has so that geopandas need not be imported.
    if hasattr(type(frame), "active_geometry_name") and frame.active_geometry_name in names:
        table.geometry, table.crs = frame.active_geometry_name, frame.crs and frame.crs.to_wkt()
    return table


def answers_frame(answers: Answers, index: pd.Index) -> pd.DataFrame:
    """Built from blocks, since the DataFrame constructor costs more than a whole prediction."""
    if len(index) == 1:
        status = _LONE_STATUSES[answers.status[0]].copy()
    else:
        status = pd.arrays.ArrowStringArray(status_column(answers.status), dtype=_STR)
    blocks = [(np.array(answers[:3]), np.arange(3)), (status, np.array([3]))]
    return create_dataframe_from_blocks(blocks, index.view(), _LABELS.view())
