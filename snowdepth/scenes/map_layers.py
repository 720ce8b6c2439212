"""The layers of a depth, change or season map, from a file or from xarray."""

import os
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from rasterio.io import DatasetReader

from snowdepth.arrays import is_instance
from snowdepth.features.quantities import TARGET, identify
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import File, Layer
from snowdepth.scenes.raster_names import LABELS, held_names, implied_name, split_name, with_name
from snowdepth.scenes.readers.raster import Handle, RasterLayer, open_raster, tags_of
from snowdepth.scenes.readers.raster_source import open_dataset, split_band
from snowdepth.scenes.readers.remote import remote_access
from snowdepth.wording import quoted

if TYPE_CHECKING:
    import xarray as xr

# A file is FILE, FILE:BAND or FILE:VARIABLE[:BAND], after NAME= if the file has no name.
MapSource: TypeAlias = "File | xr.Dataset | xr.DataArray"
NO_DAY: np.datetime64 = np.datetime64("NaT", "D")


class MapLayers(NamedTuple):
    file: str
    name: str  # one of LABELS
    # For each date: the values, then any lower and upper bounds, then any status.
    steps: list[list[Layer]]
    dates: list[pd.Timestamp]  # empty for a map with no time axis
    # Reads the day from which a season's changes are counted, which only scoring needs.
    first_day: Callable[[], np.datetime64]
    tags: dict[str, str]
    total: "MapSource | None"  # a season's SWE, if its change was taken


def open_map(source: MapSource, stack: ExitStack, notes: list[str]) -> MapLayers:
    if isinstance(source, str | os.PathLike):
        return _from_file(source, stack, notes)
    if not any(is_instance(source, "xarray", kind) for kind in ("Dataset", "DataArray")):
        raise SceneError(
            f"A map is a file, a Dataset or a DataArray, not a {type(source).__name__}."
        )
    return _from_arrays(source, stack)


def _pick(given: str, names: Collection[str]) -> tuple[str, str | None]:
    """The quantity that is given, or else the first that is held, and the band that holds it."""
    held = {each: identify(each)[0] for each in names}
    name = identify(given)[0] if given else next((x for x in LABELS if x in held.values()), TARGET)
    found = [name] if name in held else [each for each in held if held[each] == name]
    if len(found) > 1:
        raise SceneError(f"The map has {quoted(found)}, which all mean {name}. Pick one of them.")
    return name, next(iter(found), None)


def _beside(given: str, names: Collection[str]) -> list[tuple[str, str]]:
    """The layer and the band of each part of an interval.

    That belongs to a map's first quantity, and holds for those derived from it.
    """
    if not {"lower", "upper"} <= set(names):
        return []
    return [(given, "lower"), (given, "upper"), *[("status", "status")] * ("status" in names)]


def _from_file(source: File, stack: ExitStack, notes: list[str]) -> MapLayers:
    given, rest = split_name(source)
    file, chosen = split_band(rest)
    file, variable = split_band(file)
    with remote_access(file), open_dataset(file) as dataset:
        names, tags = held_names(dataset), tags_of(dataset)
        is_variables = dataset.driver == "netCDF"
    has_total = not (given or chosen) and {"swe", "swe_change"} <= set(names)
    given = given or implied_name(file, names, TARGET, notes)
    step = ""
    if chosen and chosen.isdecimal():
        if is_variables:
            step, chosen = chosen, variable
        else:
            chosen = dict(enumerate(names, 1)).get(int(chosen)) or chosen
    name, picked = _pick(given, [chosen] if chosen else names)
    given = given or name

    def layer(name: str, band: str) -> RasterLayer:
        where = f"{file}:{band}" if is_variables and len(names) > 1 else file
        number = step or "1" if is_variables else names.index(band) + 1
        return stack.enter_context(closing(open_raster(name, f"{where}:{number}")))

    if picked in names:
        layers = [layer(*each) for each in [(given, picked), *_beside(given, names)]]
    else:
        layers = [stack.enter_context(closing(open_raster(given, rest)))]
    # One handle for a file's bands, since a tile often holds them all and is decoded once.
    handles: dict[str, Handle] = {}
    for each in layers:
        each.handle = handles.setdefault(each.handle.location, each.handle)
    with layers[0].handle.dataset() as dataset:
        dates = _dates(dataset, file) if is_variables and picked else []
    dates = dates[int(step) - 1 : int(step)] if step else dates
    steps: list[list[Layer]] = [
        [replace(each, band=each.band + at) for each in layers] for at in range(len(dates) or 1)
    ]
    total = f"{file}:swe" if has_total else None
    return MapLayers(file, name, steps, dates, partial(_first_pass, file), tags, total)


def _dates(dataset: DatasetReader, file: str) -> list[pd.Timestamp]:
    """One for each band, from CF's time axis. None if the variable is a single map."""
    steps = [dataset.tags(band).get("NETCDF_DIM_time") for band in dataset.indexes]
    if steps == [None]:
        return []
    unit, _, origin = dataset.tags().get("time#units", "").partition(" since ")
    try:
        return list(pd.Timestamp(origin) + pd.to_timedelta(list(map(float, steps)), unit))
    except (ValueError, TypeError) as error:
        raise SceneError(
            f"{file} has several maps, and no `time` that gives their dates."
        ) from error


def _first_pass(file: str) -> np.datetime64:
    """From CF's bounds of the time axis, which are in that axis's unit."""
    import h5netcdf

    try:
        with h5netcdf.File(file, "r") as dataset:
            time = dataset["time"]
            start = float(dataset[time.attrs["bounds"]][0, 0])
            unit, _, origin = time.attrs["units"].partition(" since ")
        return np.datetime64((pd.Timestamp(origin) + pd.to_timedelta(start, unit)).date(), "D")
    except (OSError, KeyError, ValueError):
        return NO_DAY


def _from_arrays(data: "xr.Dataset | xr.DataArray", stack: ExitStack) -> MapLayers:
    import xarray as xr

    from snowdepth.scenes.readers import xarray as arrays

    whole = data if isinstance(data, xr.Dataset) else with_name(data, TARGET).to_dataset()
    dataset = arrays.with_shared_labels(whole)
    names = [str(key) for key, each in dataset.data_vars.items() if arrays.grid_axes(each)]
    given = implied_name("".join(names), names, TARGET, [])  # for a lone array
    name, picked = _pick(given, names)
    if not (given or picked):
        raise SceneError(
            f"A map needs one of {quoted(list(LABELS))} on the dimensions y and x. This has "
            f"{quoted(names) or 'nothing'} on them."
        )
    given, picked = given or str(picked), picked or names[0]
    time = dataset[picked].coords.get("time")
    dates = arrays.dates_of(time) if time is not None and set(time.dims) <= {"time"} else []
    maps = [dataset.isel(time=at, missing_dims="ignore") for at in range(len(dates))]
    steps: list[list[Layer]] = [
        [
            stack.enter_context(closing(arrays.open_array(layer, each[band])))
            for layer, band in [(given, picked), *_beside(given, names)]
        ]
        for each in maps or [dataset]
    ]

    def first_day() -> np.datetime64:
        passes = arrays.dates_of(dataset.get("time_bounds"))
        return np.datetime64(min(passes).date(), "D") if passes else NO_DAY

    total = dataset.drop_vars(picked) if name == "swe_change" and "swe" in names else None
    tags = arrays.text_attributes(dataset[picked].attrs | dataset.attrs)
    return MapLayers(steps[0][0].file, name, steps, dates, first_day, tags, total)
