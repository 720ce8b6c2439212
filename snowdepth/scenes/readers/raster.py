"""A band of any raster that GDAL opens."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import rasterio
from rasterio.enums import MaskFlags
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader
from rasterio.windows import Window

from snowdepth.addresses import without_secrets
from snowdepth.arrays import Array
from snowdepth.features.derivations import COMPONENT
from snowdepth.features.provenance import read_labels
from snowdepth.features.quantities import TARGET
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import (
    NO_COMPONENT,
    WRAPPED_PHASE,
    File,
    Layer,
    identify_layer,
    is_wrapped,
    without_fill,
)
from snowdepth.scenes.readers.raster_grid import grid_of
from snowdepth.scenes.readers.raster_meaning import circle_of, factor_to_unit, holds_classes
from snowdepth.scenes.readers.raster_source import Band, open_band, open_dataset
from snowdepth.scenes.readers.remote import remote_access

# GDAL's own default is 5% of the machine's memory, which it fills with blocks never read again.
_LEAST_CACHE, _MOST_CACHE = 64 * 2**20, 512 * 2**20
# Converters often keep UAVSAR's -10000 and SRTM's -32768 without declaring them.
_UNDECLARED_FILLS = (-10000.0, -32768.0)
# A radar never measures these as exactly 0; processors write it outside the swath.
_NEVER_ZERO = ("amplitude", "coherence", "incidence_angle")


class Handle:
    """One open dataset for all threads, so that they share its cached blocks."""

    def __init__(self, location: str) -> None:
        self.location = location
        self._dataset: DatasetReader | None = None
        self._lock = threading.Lock()

    @contextmanager
    def dataset(self) -> Iterator[DatasetReader]:
        with self._lock, remote_access(self.location):
            self._dataset = self._dataset or open_dataset(self.location)
            yield self._dataset

    def close(self) -> None:
        with self._lock:
            if self._dataset:
                self._dataset.close()
            self._dataset = None

    def __reduce__(self) -> tuple[type["Handle"], tuple[str]]:
        return Handle, (self.location,)


@dataclass(eq=False)
class RasterLayer(Layer):
    handle: Handle
    band: int
    scale: float
    offset: float
    fills: tuple[float, ...]
    has_mask: bool
    # In a file of strips, a window costs whole rows. 0 for tiles.
    row_bytes: int

    def read(self, window: Window) -> Array:
        try:
            with self.handle.dataset() as dataset:
                stored = dataset.read(self.band, window=window)
                mask = dataset.read_masks(self.band, window=window) if self.has_mask else None
        except RasterioError as error:
            fault = f"{self.file} is cut short, damaged or out of reach: {error.__cause__ or error}"
            raise SceneError(without_secrets(fault)) from error
        pixels = without_fill(stored, self.fills)
        if mask is not None:
            pixels[mask == 0] = np.nan
        if (self.scale, self.offset) == (1, 0):
            return pixels
        return pixels * np.float64(self.scale) + self.offset

    def cached_bytes(self, metres: float) -> float:
        return self.row_bytes * metres / self.grid.pixel_size()[1]

    def close(self) -> None:
        self.handle.close()


def bounded_cache(layers: Iterable[Layer] = (), window_metres: float = 0) -> rasterio.Env:
    """While this is entered, GDAL caches just enough to read the layers in windows of that size."""
    wanted = _LEAST_CACHE + sum(layer.cached_bytes(window_metres) for layer in layers)
    return rasterio.Env(GDAL_CACHEMAX=int(min(wanted, _MOST_CACHE)))


def open_raster(given_name: str, source: File) -> RasterLayer:
    """`source` is FILE, FILE:BAND or FILE:VARIABLE. A unit in it or in the name is converted."""
    name = identify_layer(given_name)[0]
    with open_band(os.fspath(source), name) as band:
        file, dataset, at = band.file, band.dataset, band.number - 1
        grid, dtype = grid_of(band), dataset.dtypes[at]
        refuse_complex(band, name)
        factor, fills = factor_to_unit(band, name, given_name), fills_of(band, name)
        is_classes = holds_classes(band, name)
        tags = {tag: [text] for tag, text in tags_of(dataset).items()}
        striped = dataset.block_shapes[at][1] == grid.width or dataset.driver == "VRT"
        return RasterLayer(
            name,
            file,
            grid,
            read_labels(tags),
            handle=Handle(dataset.name),
            band=band.number,
            scale=dataset.scales[at] * factor,
            offset=dataset.offsets[at] * factor,
            fills=fills,
            has_mask=MaskFlags.per_dataset in dataset.mask_flag_enums[at],
            row_bytes=striped * grid.width * dataset.count * (8 if "64" in dtype else 4),
            unit_factor=factor,
            is_classes=is_classes,
            circle=None if is_classes else circle_of(band, name, fills),
            to_ellipsoid=tags.get("FILE_TYPE") == ["geometry"],  # MintPy's
        )


def refuse_complex(band: Band, name: str) -> None:
    if band.dataset.dtypes[band.number - 1].startswith("complex") and not is_wrapped(name):
        raise SceneError(
            f"{band.file} holds complex numbers, so it cannot be {name}. An interferogram's phase "
            f"is wrapped: unwrap it first, or name the layer {WRAPPED_PHASE}."
        )


def fills_of(band: Band, name: str) -> tuple[float, ...]:
    dataset, at = band.dataset, band.number - 1
    dtype, nodata, offset = dataset.dtypes[at], dataset.nodatavals[at], dataset.offsets[at]
    fills: tuple[float, ...] = () if nodata is None else (nodata,)
    if (dataset.scales[at], offset) == (1, 0):
        fills += _UNDECLARED_FILLS
    # Lidar's noise dips below 0, but not by exactly a metre.
    if name in (TARGET, "swe") and nodata is None and "float" in dtype:
        fills += (-1.0,)
    # A phase can be 0, so that counts as fill only among floats with no other nodata.
    is_phase = name == "unwrapped_phase" or is_wrapped(name)
    bare_phase = is_phase and nodata is None and "float" in dtype
    if offset == 0 and (name in _NEVER_ZERO or bare_phase or dtype.startswith("complex")):
        fills += (0.0,)
    return fills + NO_COMPONENT if name == COMPONENT else fills


def tags_of(dataset: DatasetReader) -> dict[str, str]:
    """NetCDF's global attributes come with a prefix, which is taken off."""
    return {tag.removeprefix("NC_GLOBAL#"): text for tag, text in dataset.tags().items()}


def raster_tags(file: str) -> dict[str, str]:
    with open_dataset(file) as dataset:
        return tags_of(dataset)
