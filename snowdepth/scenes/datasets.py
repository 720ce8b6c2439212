"""`Model.predict` for an xarray Dataset: a grid is a scene, and anything else is rows."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from rasterio.windows import Window, subdivide

from snowdepth.answers import Answers
from snowdepth.arrays import Array
from snowdepth.features.provenance import PREFIX
from snowdepth.inference.model import Model
from snowdepth.scenes.answering import SceneAnswerer, checked, unchecked_answerer
from snowdepth.scenes.grid import Grid
from snowdepth.scenes.readers.xarray import grid_axes, text_attributes, with_crs_coordinate
from snowdepth.scenes.scene import open_scene
from snowdepth.scenes.writers.netcdf import MAPPING
from snowdepth.scenes.writers.xarray import answers_dataset, grid_coordinates
from snowdepth.tables.dataframes import frame_table
from snowdepth.tables.output_columns import EFFECT, REASON, TYPICAL_DEPTH
from snowdepth.tables.table import Column
from snowdepth.tables.values import locate
from snowdepth.threads import on_threads
from snowdepth.wording import option

_WINDOW = 512


def predict_dataset(
    model: Model, dataset: xr.Dataset, *, extrapolate: bool, explain: bool, transfer: bool
) -> xr.Dataset:
    dataset = with_crs_coordinate(dataset)
    if grid_axes(dataset):
        return _predict_grid(model, dataset, extrapolate, explain, transfer)
    return _predict_rows(model, dataset, extrapolate, explain)


def _predict_grid(
    model: Model, dataset: xr.Dataset, extrapolate: bool, explain: bool, transfer: bool
) -> xr.Dataset:
    scene, axes = open_scene(dataset), grid_axes(dataset) or ()
    grid, record = scene.grid, _record(model, explain, np.float32)
    work = unchecked_answerer(scene, model, extrapolate)
    if work.scene.grid != grid:
        work.cautions.append(
            f"{model.name} was trained on {work.scene.grid.spacing:g} m pixels, so each answer is "
            "that of the square of this size in which the pixel lies."
        )
    answer = partial(_answer_window, grid=grid, record=record)
    lazy = [x for x in dataset.data_vars.values() if x.chunks and set(axes) <= set(x.dims)]
    if lazy:
        chunks = [lazy[0].chunksizes[dim] for dim in axes]
        records = _lazily(answer, partial(checked, work, transfer), chunks, record)
        unsure = f"TRANSFERRED: with {option('transfer', True)}, its intervals may not hold."
        tags = work.tags([unsure] if transfer else [])
    else:
        work = checked(work, transfer)
        records, tags = answer(work, grid.whole), work.tags()
    # A dimension of length 1, such as rioxarray's band, stays as a lone coordinate.
    others = [dim for dim in dataset.dims if dim not in axes]
    flat = dataset.squeeze([dim for dim in others if dataset.sizes[dim] == 1])
    coordinates = dict(flat.drop_dims([dim for dim in others if dim in flat.dims]).coords.variables)
    ours = grid_coordinates(grid)
    if not any("crs_wkt" in each.attrs for each in coordinates.values()):
        coordinates[MAPPING] = ours[MAPPING]
    # Without CF's attributes, a GIS would place a saved crop by the whole raster's transform.
    for dim, axis in zip(axes, "yx", strict=True):
        if dim in coordinates and axis in ours:
            coordinates[dim] = coordinates[dim].copy()
            coordinates[dim].attrs = ours[axis][2] | coordinates[dim].attrs
    return answers_dataset(_fields(records), axes, coordinates, tags)


def _lazily(
    answer: Callable[..., Array], check: Callable[[], SceneAnswerer], chunks: Any, record: Any
) -> Any:
    """The checks read pixels, so they too wait, as one task that every chunk depends on."""
    import dask.array
    from dask.delayed import delayed

    def block(work: SceneAnswerer, block_info: Any) -> Array:
        return answer(work, Window.from_slices(*block_info[None]["array-location"]), threads=1)

    work = delayed(check, pure=False)()
    return dask.array.map_blocks(
        block, work, name=f"snowdepth-{work.key}", chunks=chunks, meta=np.empty((0, 0), record)
    )


def _answer_window(
    work: SceneAnswerer, window: Window, *, grid: Grid, record: Any, threads: int = 0
) -> Array:
    """A window of `grid`, whose pixels may be finer than those that the model is asked about."""
    scale = ~work.scene.grid.transform @ grid.transform

    def answer(part: Window) -> Array:
        rows, columns = (
            ((np.arange(*span) + 0.5) * ratio).astype(int)
            for span, ratio in zip(part.toranges(), (scale.e, scale.a), strict=True)
        )
        asked = Window.from_slices(*((int(x[0]), int(x[-1]) + 1) for x in (rows, columns)))
        values, situation = work.read(asked)
        answers = work.model.answer(values, situation, extrapolate=work.extrapolate, threads=1)
        more = work.model.explain(values, answers, situation) if REASON in record.names else {}
        records = _records(record, answers, more).reshape(asked.height, asked.width)
        return np.asarray(records[np.ix_(rows - rows[0], columns - columns[0])])

    whole = np.empty((window.height, window.width), record)
    parts = subdivide(window, _WINDOW, _WINDOW)
    with on_threads(answer, parts, threads=threads) as results:
        for part, records in zip(parts, results, strict=True):
            top, left = part.row_off - window.row_off, part.col_off - window.col_off
            whole[top : top + part.height, left : left + part.width] = records
    return whole


def _predict_rows(
    model: Model, dataset: xr.Dataset, extrapolate: bool, explain: bool
) -> xr.Dataset:
    """Such as stations, or stations by date. Coordinates and scene_* attributes are columns too."""
    arrays = {str(name): dataset[name] for name in dataset.variables}
    units = tuple(
        (x, "its attribute", str(y.units)) for x, y in arrays.items() if "units" in y.attrs
    )
    names, record = tuple(arrays), _record(model, explain, np.float64)
    used = [names[each.column] for x in locate(names, model.features, False, units) for each in x]
    dims = {dim for name in used for dim in arrays[name].dims}
    arrays = {name: each for name, each in arrays.items() if set(each.dims) <= dims}
    labels = {x: y for x, y in text_attributes(dataset.attrs).items() if x.startswith(PREFIX)}

    def answer(*blocks: Array) -> Array:
        cells = np.broadcast_arrays(*blocks)
        columns = {name: each.ravel() for name, each in zip(arrays, cells, strict=True)}
        table = frame_table(pd.DataFrame(labels | columns))
        table.units = tuple(each for each in units if each[0] in arrays)
        values, situation = model.read(table), model.guard.situate(table)
        answers = model.answer(values, situation, extrapolate=extrapolate)
        more = model.explain(values, answers, situation) if explain else {}
        return _records(record, answers, more).reshape(cells[0].shape)

    # The features first, so that the dimensions come in their order.
    arrays = {name: arrays[name] for name in (*used, *arrays)}
    records = xr.apply_ufunc(answer, *arrays.values(), dask="parallelized", output_dtypes=[record])
    tags = {"model": model.name, "model_version": str(model.version)}
    return answers_dataset(_fields(records.data), records.dims, records.coords, tags)


def _record(model: Model, explain: bool, number: type) -> Any:
    """One array of records, since a task of Dask's has one result."""
    names = [*Answers._fields]
    if explain:
        names += [REASON, *(EFFECT + name for name in model.features), TYPICAL_DEPTH]
    return np.dtype([(x, {"status": np.uint8, REASON: object}.get(x, number)) for x in names])


def _records(record: Any, answers: Answers, more: Mapping[str, Column]) -> Array:
    records = np.empty(len(answers.status), record)
    for name, column in {**answers._asdict(), **more}.items():
        records[name] = column
    return records


def _fields(records: Any) -> dict[str, Any]:
    return {name: records[name].copy() for name in records.dtype.names}
