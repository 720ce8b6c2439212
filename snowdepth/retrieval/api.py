"""`change` and `season` for Python, from whatever a notebook has at hand."""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, overload

import pyarrow as pa

from snowdepth.retrieval.change import ChangeSummary, map_change
from snowdepth.retrieval.method import RetrievalError
from snowdepth.retrieval.rows import change_rows
from snowdepth.retrieval.season import SeasonSummary, map_season
from snowdepth.scenes.layer import File
from snowdepth.scenes.scene import Scene, open_scene
from snowdepth.tables.output_columns import status_column

if TYPE_CHECKING:
    import pandas as pd


@overload
def retrieve_change(source: Scene | File, output: File, **settings: Any) -> ChangeSummary: ...
@overload
def retrieve_change(source: "pd.DataFrame", **settings: Any) -> "pd.DataFrame": ...
def retrieve_change(source: Any, output: File | None = None, **settings: Any) -> Any:
    """The change in snow water equivalent over one pair, in metres, with accumulation positive.

    Given a scene or a product's path, and `stations` (files or DataFrames) or `references`, it
    writes the map `output`. Given a DataFrame of rows, it returns their answers on the same index,
    with the score in `attrs["skill"]`. The settings are named as the flags of `snowdepth change`.
    """
    if isinstance(source, Scene | str | os.PathLike):
        if output is None:
            raise RetrievalError("Name the map, as in retrieve_change(pair, 'change.tif', ...).")
        with nullcontext(source) if isinstance(source, Scene) else open_scene(source) as scene:
            return map_change(scene, output, **settings)
    if output is not None:
        raise RetrievalError("The answers for rows are returned, so leave out the output.")
    from snowdepth.tables.dataframes import frame_table

    changes = change_rows(frame_table(source, with_index=True), **settings)
    columns = changes.columns | {"status": status_column(changes.columns["status"])}
    frame = pa.table(columns).to_pandas().set_axis(source.index)
    frame.attrs = changes.summary()
    return frame


def retrieve_season(pairs: Iterable[Scene | File], output: File, **settings: Any) -> SeasonSummary:
    """Sum pairs, in any order, into CF NetCDF. The settings are those of `snowdepth season`."""
    if isinstance(pairs, Scene | str | os.PathLike):
        raise RetrievalError("Give the pairs as a list, such as glob.glob('winter/pair-*').")
    scenes = [each if isinstance(each, Scene) else open_scene(each) for each in pairs]
    return map_season(scenes, output, **settings)
