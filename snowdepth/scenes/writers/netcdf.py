"""Write CF NetCDF a window at a time."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import h5netcdf
import numpy as np
import rasterio
import rasterio.shutil
from rasterio.windows import Window

from snowdepth.answers import STATUS_NAMES
from snowdepth.arrays import Array
from snowdepth.errors import OutputError
from snowdepth.scenes.grid import Grid

_MAPPING = "spatial_ref"
_CHUNK = 512


@contextmanager
def netcdf_writer(
    path: Path, grid: Grid, times: Array, long_names: Mapping[str, str], tags: Mapping[str, str]
) -> Iterator[Callable[[int, Array, Window], None]]:
    """Variables in metres, and `status`, for the spans from the first of `times` to each other.

    It yields `write(step, planes, window)`, with a plane for each of `long_names`.
    """
    if not grid.transform.is_rectilinear or not grid.transform.a:
        raise OutputError("NetCDF cannot hold a rotated grid. Warp the rasters to north-up first.")
    try:
        with h5netcdf.File(path, "w") as file:
            _describe(file, Conventions="CF-1.10", source="snowdepth", **tags)
            file.dimensions = {"time": len(times) - 1, "y": grid.height, "x": grid.width, "ends": 2}
            _add_times(file, times)
            _add_grid(file, grid)
            variables = [_add_variable(file, grid, *each) for each in long_names.items()]

            def write(step: int, planes: Array, window: Window) -> None:
                for variable, plane in zip(variables, planes, strict=True):
                    variable[step, *window.toslices()] = plane.astype(variable.dtype)

            yield write
    except (OSError, RuntimeError) as error:
        if getattr(error, "errno", None) is None and "unable to" not in str(error).lower():
            raise
        raise OutputError(f"Writing in {path.parent} failed. Is the disk full?") from error


def _add_variable(file: Any, grid: Grid, name: str, long_name: str) -> Any:
    is_status = name == "status"
    variable = file.create_variable(
        name,
        ("time", "y", "x"),
        np.uint8 if is_status else np.float32,
        fillvalue=None if is_status else np.nan,
        chunks=(1, min(_CHUNK, grid.height), min(_CHUNK, grid.width)),
        compression="gzip",
        compression_opts=1,
        shuffle=True,
    )
    codes = np.arange(len(STATUS_NAMES), dtype=np.uint8)
    flags = {"flag_values": codes, "flag_meanings": " ".join(STATUS_NAMES)}
    kind: dict[str, Any] = flags if is_status else {"units": "m"}
    _describe(variable, long_name=long_name, grid_mapping=_MAPPING, **kind)
    return variable


def _add_times(file: Any, times: Array) -> None:
    seconds = times.astype("datetime64[s]").astype(np.float64)
    time = file.create_variable("time", ("time",), data=seconds[1:])
    units = "seconds since 1970-01-01 00:00:00"
    _describe(
        time, standard_name="time", axis="T", units=units, calendar="standard", bounds="time_bounds"
    )
    spans = np.column_stack(np.broadcast_arrays(seconds[0], seconds[1:]))
    file.create_variable("time_bounds", ("time", "ends"), data=spans)


def _add_grid(file: Any, grid: Grid) -> None:
    """GDAL knows CF's words for every CRS, so they are taken from a tiny file of its own."""
    with TemporaryDirectory() as folder, rasterio.MemoryFile() as memory:
        place = {"crs": grid.crs, "transform": grid.transform, "height": 2, "width": 2}
        with memory.open(driver="GTiff", count=1, dtype="uint8", **place) as tiny:
            rasterio.shutil.copy(
                tiny, copy := Path(folder, "tiny.nc"), driver="netCDF", format="NC4"
            )
        with h5netcdf.File(copy, "r") as model:
            band = model["Band1"]
            mapping, y, x = (
                dict(model[x].attrs) for x in (band.attrs["grid_mapping"], *band.dimensions)
            )
    transform = grid.transform
    mapping["GeoTransform"] = " ".join(map(repr, transform.to_gdal()))
    _describe(file.create_variable(_MAPPING, (), np.int32), **mapping)
    centres = transform.c + transform.a * (np.arange(grid.width) + 0.5)
    _describe(file.create_variable("x", ("x",), data=centres), **x | {"axis": "X"})
    centres = transform.f + transform.e * (np.arange(grid.height) + 0.5)
    _describe(file.create_variable("y", ("y",), data=centres), **y | {"axis": "Y"})


def _describe(holder: Any, **attributes: Any) -> None:
    """Text goes as characters, which every reader knows, and not as NetCDF-4's strings."""
    for name, value in attributes.items():
        is_text = isinstance(value, str)
        holder.attrs[name] = np.bytes_(value.encode(errors="replace")) if is_text else value
