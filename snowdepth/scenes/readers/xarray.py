"""Layers from xarray: a DataArray, or the variables of a Dataset."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from rasterio.enums import ColorInterp
from rasterio.windows import Window

from snowdepth.arrays import Array
from snowdepth.errors import MissingExtraError
from snowdepth.features.provenance import PREFIX, read_labels
from snowdepth.features.quantities import TARGET
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import WGS84, Grid, centres_grid
from snowdepth.scenes.layer import Layer, Product, identify_layer, without_fill
from snowdepth.scenes.readers.raster import fills_of, refuse_complex
from snowdepth.scenes.readers.raster_grid import X_NAMES, Y_NAMES
from snowdepth.scenes.readers.raster_meaning import circle_of, factor_to_unit, holds_classes
from snowdepth.scenes.readers.raster_source import Band
from snowdepth.tables.coordinates import COORDINATES

_FILLS = ("_FillValue", "missing_value", "nodata")
_BY_BAND = {
    "long_name": "long_name",
    "units": "units",
    "scales": "scale_factor",
    "offsets": "add_offset",
}
_CACHE_BYTES = 256 * 2**20  # of a layer's Dask chunks


@dataclass(eq=False)
class ArrayLayer(Layer):
    pixels: xr.Variable  # (rows, columns), in memory, in a file or under Dask
    scale: float
    offset: float
    fills: tuple[float, ...]

    def read(self, window: Window) -> Array:
        is_chunked = self.pixels.chunks is not None
        stored = self._from_chunks(window) if is_chunked else self.pixels[window.toslices()].values
        pixels = without_fill(stored, self.fills)
        if (self.scale, self.offset) == (1, 0):
            return pixels
        return pixels * np.float64(self.scale) + self.offset

    def _from_chunks(self, window: Window) -> Array:
        """Whole chunks are kept, or Dask would work each out again for every window in it."""
        rows, columns = (
            [
                (at, slice(max(start - first, 0), stop - first))
                for at, first in enumerate(np.cumsum((0, *sizes[:-1])).tolist())
                if first < stop and start < first + sizes[at]
            ]
            for (start, stop), sizes in zip(window.toranges(), self.pixels.data.chunks, strict=True)
        )
        return np.block([[self._chunk(i, j)[y, x] for j, x in columns] for i, y in rows])

    @cached_property
    def _chunk(self) -> Callable[[int, int], Any]:
        data = self.pixels.data
        most = max(4, _CACHE_BYTES // int(np.prod(data.chunksize) * data.itemsize))
        # On this thread, which may itself be one of Dask's.
        return lru_cache(most)(lambda i, j: data.blocks[i, j].compute(scheduler="synchronous"))

    def close(self) -> None:
        vars(self).pop("_chunk", None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_chunk"}


class _AsRaster:
    """A DataArray in rasterio's words, so that a band's rules of unit, fill and class hold."""

    name, count, colorinterp = "", 1, (ColorInterp.undefined,)

    def __init__(self, array: xr.DataArray) -> None:
        attrs, encoding, self._array = array.attrs, array.encoding, array
        self.height, self.width = array.shape
        self.units = (None,)  # they are among the tags
        self.scales = (float(attrs.get("scale_factor", 1)),)
        self.offsets = (float(attrs.get("add_offset", 0)),)
        # What xarray has decoded, it moves from the attributes to the encoding.
        decoded = np.nan if any(encoding.get(key) is not None for key in _FILLS) else None
        fill = next((attrs[key] for key in _FILLS if attrs.get(key) is not None), decoded)
        self.nodatavals = (None if fill is None else float(fill),)
        stored = encoding.get("rasterio_dtype", encoding.get("dtype", array.dtype))
        self.dtypes = (str(stored if encoding.get("scale_factor", 1) == 1 else array.dtype),)

    def tags(self, band: int = 0) -> dict[str, str]:
        return text_attributes(self._array.attrs) if band else {}

    def read(self, band: int, out_shape: tuple[int, int]) -> Array:
        down, across = self.height // out_shape[0], self.width // out_shape[1]
        return self._array[::down, ::across].values


def open_array(given_name: str, array: xr.DataArray) -> ArrayLayer:
    name, label = identify_layer(given_name)[0], f"the array {str(array.name or given_name)!r}"
    if fault := _why_no_layer(array, label):
        raise SceneError(fault)
    axes = grid_axes(array) or ()
    array = array.squeeze([each for each in array.dims if each not in axes]).transpose(*axes)
    array = as_its_band(array)
    band = Band(label, raster := _AsRaster(array), 1, str(array.name or ""))
    refuse_complex(band, name)
    factor, fills = factor_to_unit(band, name, given_name), fills_of(band, name)
    is_classes = holds_classes(band, name)
    return ArrayLayer(
        name,
        label,
        _grid_of(array, label),
        read_labels({tag: [text] for tag, text in text_attributes(array.attrs).items()}),
        array.variable,
        scale=raster.scales[0] * factor,
        offset=raster.offsets[0] * factor,
        fills=fills,
        unit_factor=factor,
        is_classes=is_classes,
        circle=None if is_classes else circle_of(band, name, fills),
    )


def as_its_band(array: xr.DataArray) -> xr.DataArray:
    """rioxarray lists some attributes for all of a file's bands, even once one is picked."""
    picked = array.coords["band"].values.ravel().tolist() if "band" in array.coords else []
    own = {
        single: "" if value is None else value
        for listed, single in _BY_BAND.items()
        if isinstance(values := array.attrs.get(listed), tuple)
        for band, value in enumerate(values, 1)
        if picked == [band]
    }
    return array.assign_attrs(own)


def open_variables(dataset: xr.Dataset) -> Product:
    """Each variable that lies on the grid is the layer of its name, but for a measured depth."""
    if not grid_axes(dataset):
        raise SceneError(_no_axes(dataset, "The Dataset"))
    product = Product([])
    for key, array in with_shared_labels(dataset).data_vars.items():
        name = identify_layer(str(key))[0]
        if name in (TARGET, *COORDINATES) or not grid_axes(array):
            continue
        if fault := _why_no_layer(array, f"the array {str(key)!r}"):
            product.absent[name] = fault
            product.notes.append(f"{name} was left out. {fault}")
        else:
            product.layers.append(open_array(str(key), array))
    if not product.layers and product.absent:
        raise SceneError(next(iter(product.absent.values())))
    return product


def with_shared_labels(dataset: xr.Dataset) -> xr.Dataset:
    """Each variable gets the CRS and the scene's labels, to stand as a layer by itself."""
    dataset = with_crs_coordinate(dataset)
    shared = {key: value for key, value in dataset.attrs.items() if PREFIX in key or key == "crs"}
    return dataset.assign({key: x.assign_attrs(shared | x.attrs) for key, x in dataset.items()})


def with_crs_coordinate(dataset: xr.Dataset) -> xr.Dataset:
    """By default xarray opens the CRS as one more variable, which the others then lack."""
    named = {each.attrs.get("grid_mapping", "spatial_ref") for each in dataset.data_vars.values()}
    return dataset.set_coords(named & set(dataset.data_vars))


def grid_axes(data: xr.DataArray | xr.Dataset) -> tuple[Hashable, Hashable] | None:
    """The dimensions of rows and of columns."""
    words = {dim: str(data[dim].attrs.get("axis", dim)).lower() for dim in data.dims}
    y, x = ([dim for dim, word in words.items() if word in names] for names in (Y_NAMES, X_NAMES))
    return (y[0], x[0]) if y and x else None


def _why_no_layer(array: xr.DataArray, label: str) -> str:
    if not (axes := grid_axes(array)):
        return _no_axes(array, f"As a layer, {label}")
    if others := [dim for dim in array.dims if dim not in axes and array.sizes[dim] != 1]:
        return (
            f"A layer is one map, and {label} has {array.sizes[others[0]]} along {others[0]!r}. "
            f"Pick one with .isel({others[0]}=0)."
        )
    return "" if array.size and array.dtype.kind in "biufc" else f"No numbers are in {label}."


def _no_axes(data: xr.DataArray | xr.Dataset, label: str) -> str:
    dims = ", ".join(map(str, data.dims)) or "none"
    return f"{label} needs the dimensions y and x, or latitude and longitude. It has {dims}."


def _grid_of(array: xr.DataArray, label: str) -> Grid:
    try:
        import_module("rioxarray")  # which adds `rio`
    except ImportError as error:
        raise MissingExtraError("Reading xarray", "xarray") from error
    y, x = array.dims
    rio = array.copy(deep=False).rio.set_spatial_dims(x, y).rio
    in_degrees = str(y).lower() in Y_NAMES[:2] and str(x).lower() in X_NAMES[:2]
    if not (crs := rio.crs or (WGS84 if in_degrees else None)):
        raise SceneError(
            f"There is no CRS on {label}, so it cannot be placed on the ground. If you know it, "
            'import rioxarray and set it with .rio.write_crs("EPSG:CODE").'
        )
    # The stored transform outlives slicing and sorting, so the coordinates come first.
    if all(dim in array.coords and array.sizes[dim] > 1 for dim in (y, x)):
        first, step = zip(*(_first_and_step(array[dim], label) for dim in (x, y)), strict=True)
        return centres_grid(crs, first, step, (array.sizes[y], array.sizes[x]))
    if array.size < 2 or (transform := rio.transform()).is_identity:
        raise SceneError(f"To be placed, {label} needs two or more coordinates along {y} and {x}.")
    return Grid(crs, transform, *array.shape)


def _first_and_step(coordinate: xr.DataArray, label: str) -> tuple[float, float]:
    centres = coordinate.values.astype(np.float64)
    even, step = np.linspace(centres[0], centres[-1], len(centres), retstep=True)
    rounding = np.spacing(np.abs(coordinate.values).max())  # of float32, this is decimetres
    if not (step and np.abs(centres - even).max() <= 0.01 * abs(step) + rounding):
        raise SceneError(
            f"In {label}, {coordinate.name} is not evenly spaced, so it is not a raster. "
            "Sort it, or resample it onto a regular grid."
        )
    return float(centres[0]), float(step)


def dates_of(times: xr.DataArray | None) -> list[pd.Timestamp]:
    """Empty if they are not dates. As text, since rioxarray decodes them with cftime."""
    if times is None or not hasattr(getattr(times, "dt", None), "strftime") or times.isnull().any():
        return []
    return list(pd.to_datetime(times.dt.strftime("%Y-%m-%dT%H:%M:%S").values.ravel()))


def text_attributes(attrs: Mapping[Hashable, Any]) -> dict[str, str]:
    """rioxarray gives NetCDF's global attributes a prefix, and people give dates as a list."""
    return {
        str(key).removeprefix("NC_GLOBAL#"): "/".join(map(str, np.atleast_1d(value)))
        for key, value in attrs.items()
    }
