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
from affine import Affine
from rasterio.windows import Window

from snowdepth.answers import STATUS_NAMES
from snowdepth.arrays import Array
from snowdepth.errors import OutputError
from snowdepth.scenes.grid import Grid
from snowdepth.tables.output_columns import REASON

MAPPING = "spatial_ref"
DEPTH_NAMES = {
    "snow_depth": "snow depth",
    "lower": "lower bound of the 90% interval of snow_depth",
    "upper": "upper bound of the 90% interval of snow_depth",
    "status": "status of snow_depth",
}
_CHUNK = 512


@contextmanager
def netcdf_writer(
    path: Path,
    grid: Grid,
    times: Array | None,
    long_names: Mapping[str, str],
    tags: Mapping[str, str],
) -> Iterator[Callable[[int, Array, Window], None]]:
    """Variables in metres, and `status`, for the spans from the first of `times` to each other.

    It yields `write(step, planes, window)`, with a plane for each of `long_names`. With no `times`
    it is a single map, and `step` is ignored.
    """
    if not grid.is_upright:
        raise OutputError("NetCDF cannot hold a rotated grid. Warp the rasters to north-up first.")
    try:
        with h5netcdf.File(path, "w") as file:
            _describe(file, Conventions="CF-1.10", source="snowdepth", **tags)
            file.dimensions = {"y": grid.height, "x": grid.width}
            if times is not None:
                file.dimensions.update({"time": len(times) - 1, "ends": 2})
                _add_times(file, times)
            for name, (dims, data, attributes) in grid_variables(grid).items():
                _describe(file.create_variable(name, dims, data=data), **attributes)
            variables = [_add_variable(file, grid, *each) for each in long_names.items()]

            def write(step: int, planes: Array, window: Window) -> None:
                place = window.toslices() if times is None else (step, *window.toslices())
                for variable, plane in zip(variables, planes, strict=True):
                    variable[place] = plane.astype(variable.dtype)

            yield write
    except (OSError, RuntimeError) as error:
        if getattr(error, "errno", None) is None and "unable to" not in str(error).lower():
            raise
        raise OutputError(f"Writing in {path.parent} failed. Is the disk full?") from error


def _add_variable(file: Any, grid: Grid, name: str, long_name: str) -> Any:
    is_status, axes = name == "status", slice(0 if "time" in file.dimensions else 1, None)
    variable = file.create_variable(
        name,
        ("time", "y", "x")[axes],
        np.uint8 if is_status else np.float32,
        fillvalue=None if is_status else np.nan,
        chunks=(1, min(_CHUNK, grid.height), min(_CHUNK, grid.width))[axes],
        compression="gzip",
        compression_opts=1,
        shuffle=True,
    )
    # By `coordinates`, xarray keeps the CRS with each variable.
    place = {"grid_mapping": MAPPING, "coordinates": MAPPING}
    _describe(variable, **variable_attributes(name, long_name), **place)
    return variable


def variable_attributes(name: str, long_name: str) -> dict[str, Any]:
    codes = np.arange(len(STATUS_NAMES), dtype=np.uint8)
    flags = {"flag_values": codes, "flag_meanings": " ".join(STATUS_NAMES)}
    return {"long_name": long_name, **{"status": flags, REASON: {}}.get(name, {"units": "m"})}


def _add_times(file: Any, times: Array) -> None:
    seconds = times.astype("datetime64[s]").astype(np.float64)
    time = file.create_variable("time", ("time",), data=seconds[1:])
    units = "seconds since 1970-01-01 00:00:00"
    _describe(
        time, standard_name="time", axis="T", units=units, calendar="standard", bounds="time_bounds"
    )
    spans = np.column_stack(np.broadcast_arrays(seconds[0], seconds[1:]))
    file.create_variable("time_bounds", ("time", "ends"), data=spans)


def grid_variables(grid: Grid) -> dict[str, tuple[tuple[str, ...], Array, dict[str, Any]]]:
    """The dimensions, values and attributes of x, y and the CRS.

    GDAL knows CF's words for every CRS, so they are taken from a tiny file of its own.
    """
    transform = grid.transform
    with TemporaryDirectory() as folder, rasterio.MemoryFile() as memory:
        place = {"crs": grid.crs, "transform": Affine.scale(0.5, -0.5), "height": 2, "width": 2}
        with memory.open(driver="GTiff", count=1, dtype="uint8", **place) as tiny:
            rasterio.shutil.copy(
                tiny, copy := Path(folder, "tiny.nc"), driver="netCDF", format="NC4"
            )
        with h5netcdf.File(copy, "r") as model:
            band = model["Band1"]
            mapping, y, x = (
                # h5netcdf leaves a text of one letter, such as the unit m, as bytes.
                {key: x.decode() if isinstance(x, bytes) else x for key, x in each.attrs.items()}
                for each in (model[name] for name in (band.attrs["grid_mapping"], *band.dimensions))
            )
    mapping["GeoTransform"] = " ".join(map(repr, transform.to_gdal()))
    across = transform.c + transform.a * (np.arange(grid.width) + 0.5)
    down = transform.f + transform.e * (np.arange(grid.height) + 0.5)
    return {
        MAPPING: ((), np.array(0, np.int32), mapping),
        "x": (("x",), across, x | {"axis": "X"}),
        "y": (("y",), down, y | {"axis": "Y"}),
    }


def _describe(holder: Any, **attributes: Any) -> None:
    """Text goes as characters, which every reader knows, and not as NetCDF-4's strings."""
    for name, value in attributes.items():
        is_text = isinstance(value, str)
        holder.attrs[name] = np.bytes_(value.encode(errors="replace")) if is_text else value
