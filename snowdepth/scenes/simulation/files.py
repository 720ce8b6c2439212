"""Simulated layers as GeoTIFFs, one to a file."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path

from rasterio.windows import Window

from snowdepth.arrays import Array
from snowdepth.features.quantities import quantity
from snowdepth.progress import Progress
from snowdepth.scenes.grid import Grid
from snowdepth.scenes.readers.raster import bounded_cache
from snowdepth.scenes.windows import over_windows
from snowdepth.scenes.writers.geotiff import geotiff_writer

_OF_SNOW = ("true_depth", "lidar_depth", "start_swe", "true_swe_change")


def write_layers(
    paths: Mapping[str, Path],
    grid: Grid,
    make: Callable[[Window], Mapping[str, Array]],
    tags: Mapping[str, str],
    progress: Progress,
    step: str,
) -> None:
    """`make` gives a window of each layer that `paths` names."""
    with bounded_cache(), ExitStack() as stack:
        writers = {}
        for name, path in paths.items():
            unit = "m" if name in _OF_SNOW else quantity(name).unit
            writers[name] = stack.enter_context(geotiff_writer(path, grid, {name: unit}, tags))
        with over_windows(make, grid, (), progress=progress, step=step) as results:
            for window, layers in results:
                for name, write in writers.items():
                    write(layers[name][None], window)
