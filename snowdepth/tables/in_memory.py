"""The tables that a Python caller holds, and answers of the same kind."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from snowdepth.answers import STATUS_NAMES, Answers
from snowdepth.arrays import is_instance
from snowdepth.errors import TableError
from snowdepth.tables.arrow.read import from_arrow
from snowdepth.tables.buffers import from_numpy
from snowdepth.tables.dataframes import answers_frame, frame_table
from snowdepth.tables.formats import Format
from snowdepth.tables.output_columns import status_column
from snowdepth.tables.table import Column, Table

# From the answers, and any more columns: arrays of numbers or lists of text.
Wrap: TypeAlias = Callable[[Answers, Mapping[str, Column]], Any]


def open_table(data: Any) -> tuple[Table, Wrap]:
    if isinstance(data, pd.DataFrame):
        return frame_table(data), partial(_as_pandas, data.index)
    if isinstance(data, pa.Table | pa.RecordBatch):
        return from_arrow(pa.table(data), Format.ARROW), partial(_as_arrow, type(data))
    if is_instance(data, "polars", "DataFrame"):
        table = from_arrow(data.to_arrow(), Format.ARROW)
        return table, lambda *columns: type(data)(_as_arrow(pa.Table, *columns))
    if isinstance(data, Mapping):
        return _open_dict(data)
    kind = type(data)
    raise TableError(
        "Expected a pandas or Polars DataFrame, an Arrow table, an xarray Dataset or a dict, not "
        f"{kind.__module__.partition('.')[0]}.{kind.__name__}. Features go by name, so give "
        "dict(row), pd.DataFrame(rows), pd.DataFrame(array, columns=names) or lazy.collect()."
    )


def _open_dict(data: Mapping[str, Any]) -> tuple[Table, Wrap]:
    """Single values, lists or arrays give the same again."""
    columns = [each for each in data.values() if pd.api.types.is_list_like(each)]
    indexes = [each.index for each in columns if isinstance(each, pd.Series)]
    if not all(each.equals(indexes[0]) for each in indexes):
        raise TableError(
            "The dict's Series have different indexes, so their rows could be paired in two ways. "
            "Give pd.DataFrame(columns) to pair them by label, or arrays to pair them by position."
        )
    unindexed = {name: x.array if isinstance(x, pd.Series) else x for name, x in data.items()}
    try:
        frame = pd.DataFrame(unindexed if columns else [unindexed])
    except (ValueError, TypeError) as error:
        raise TableError(
            f"A dict must hold single values, or flat columns of one length: {error}. For a grid, "
            "give an xarray Dataset."
        ) from error

    def wrap(answers: Answers, more: Mapping[str, Column]) -> dict[str, Any]:
        arrays = answers._asdict() | {"status": np.array(STATUS_NAMES)[answers.status]}
        arrays |= {name: np.asarray(column) for name, column in more.items()}
        if not all(isinstance(each, list | tuple) for each in columns):
            return arrays
        return {name: each.tolist() if columns else each.item() for name, each in arrays.items()}

    return frame_table(frame), wrap


def _as_pandas(index: pd.Index, answers: Answers, more: Mapping[str, Column]) -> pd.DataFrame:
    frame = answers_frame(answers, index)
    return frame.assign(**more) if more else frame


def _as_arrow(kind: Any, answers: Answers, more: Mapping[str, Column]) -> Any:
    arrays = [*map(from_numpy, answers[:3]), status_column(answers.status).cast(pa.string())]
    for column in more.values():
        is_text = isinstance(column, list)
        arrays.append(pa.array(column, pa.string()) if is_text else from_numpy(column))
    return kind.from_arrays(arrays, names=[*answers._fields, *more])
