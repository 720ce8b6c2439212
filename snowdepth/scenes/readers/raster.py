"""A band of any raster that GDAL opens."""

import os
import threading
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader
from rasterio.windows import Window

from snowdepth.arrays import Array
from snowdepth.features.provenance import read_labels
from snowdepth.features.quantities import TARGET, identify
from snowdepth.features.units import unit_symbol
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import Grid
from snowdepth.scenes.layer import (
    COMPONENT,
    NO_COMPONENT,
    WRAPPED_PHASE,
    File,
    Layer,
    identify_layer,
    is_wrapped,
    without_fill,
)

# GDAL's own default is 5% of the machine's memory, which it fills with blocks never read again.
_LEAST_CACHE, _MOST_CACHE = 64 * 2**20, 512 * 2**20
# Converters often keep UAVSAR's -10000 and SRTM's -32768 without declaring them.
_UNDECLARED_FILLS = (-10000.0, -32768.0)
# A radar never measures these as exactly 0; processors write it outside the swath.
_NEVER_ZERO = ("amplitude", "coherence", "incidence_angle")


@dataclass(eq=False)
class RasterLayer(Layer):
    location: str
    band: int
    scale: float
    offset: float
    fills: tuple[float, ...]
    has_mask: bool
    # In a file of strips, a window costs whole rows. 0 for tiles.
    row_bytes: int
    # One handle for all threads, so that they share its cached blocks.
    _dataset: DatasetReader | None = field(default=None, init=False, repr=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False, repr=False)

    def read(self, window: Window) -> Array:
        try:
            with self._lock:
                dataset = self._dataset = self._dataset or rasterio.open(self.location)
                stored = dataset.read(self.band, window=window)
                mask = dataset.read_masks(self.band, window=window) if self.has_mask else None
        except RasterioError as error:
            raise SceneError(
                f"{self.file} is cut short, damaged or out of reach: {error.__cause__ or error}"
            ) from error
        pixels = without_fill(stored, self.fills)
        if mask is not None:
            pixels[mask == 0] = np.nan
        if (self.scale, self.offset) == (1, 0):
            return pixels
        return pixels * np.float64(self.scale) + self.offset

    def cached_bytes(self, metres: float) -> float:
        return self.row_bytes * metres / self.grid.pixel_size()[1]

    def close(self) -> None:
        with self._lock:
            if self._dataset:
                self._dataset.close()
            self._dataset = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_dataset": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())


def bounded_cache(layers: Iterable[Layer] = (), window_metres: float = 0) -> rasterio.Env:
    """While this is entered, GDAL caches just enough to read the layers in windows of that size."""
    wanted = _LEAST_CACHE + sum(layer.cached_bytes(window_metres) for layer in layers)
    return rasterio.Env(GDAL_CACHEMAX=int(min(wanted, _MOST_CACHE)))


def open_raster(given_name: str, source: File) -> RasterLayer:
    """`source` is FILE or FILE:BAND. A unit in the name, as in depth_cm, is converted."""
    file, wanted_band = split_band(os.fspath(source))
    name, factor = identify_layer(given_name)
    with _open(file) as dataset:
        band = _choose_band(dataset, file, name, wanted_band)
        grid = _grid(dataset, file)
        dtype, nodata = dataset.dtypes[band - 1], dataset.nodatavals[band - 1]
        scale, offset = dataset.scales[band - 1], dataset.offsets[band - 1]
        unit = unit_symbol(dataset.units[band - 1] or "")
        flags = dataset.mask_flag_enums[band - 1]
        tags = dataset.tags()
        striped = dataset.block_shapes[band - 1][1] == grid.width or dataset.driver == "VRT"
        row_bytes = striped * grid.width * dataset.count * (8 if "64" in dtype else 4)
    if dtype.startswith("complex") and not is_wrapped(name):
        raise SceneError(
            f"{file} holds complex numbers, so it cannot be {name}. An interferogram's phase is "
            f"wrapped: unwrap it first, or name the layer {WRAPPED_PHASE}."
        )
    if (name, unit) == ("amplitude", "db"):
        raise SceneError(
            f"{file} is in decibels. Convert it to linear amplitude with 10 ** (dB / 20), or "
            "name the layer amplitude_db, as a feature of your own."
        )
    if (with_unit := identify_layer(f"{given_name} {unit}"))[0] == name:
        factor = with_unit[1]
    fills: tuple[float, ...] = () if nodata is None else (nodata,)
    if (scale, offset) == (1, 0):
        fills += _UNDECLARED_FILLS
    # A phase can be 0, so that counts as fill only among floats with no other nodata.
    is_phase = name == "unwrapped_phase" or is_wrapped(name)
    bare_phase = is_phase and nodata is None and "float" in dtype
    if offset == 0 and (name in _NEVER_ZERO or bare_phase or dtype.startswith("complex")):
        fills += (0.0,)
    if name == COMPONENT:
        fills += NO_COMPONENT
    return RasterLayer(
        name,
        file,
        grid,
        read_labels({tag: [value] for tag, value in tags.items()}),
        location=str(Path(file).absolute()) if os.path.exists(file) else file,  # noqa: PTH110
        band=band,
        scale=scale * factor,
        offset=offset * factor,
        fills=fills,
        has_mask=MaskFlags.per_dataset in flags,
        row_bytes=row_bytes,
        is_classes=name == COMPONENT,
    )


def open_depths(source: File) -> RasterLayer:
    """A depth raster, as FILE[:BAND] in metres or as snow_depth_cm=FILE[:BAND]."""
    name, equals, file = os.fspath(source).partition("=")
    if equals and identify(name)[0] == TARGET:
        return open_raster(name, file)
    return open_raster(TARGET, source)


def band_names(file: str) -> tuple[str | None, ...]:
    with _open(file) as dataset:
        return tuple(dataset.descriptions)


def raster_tags(file: str) -> dict[str, str]:
    with _open(file) as dataset:
        return dict(dataset.tags())


def split_band(source: str) -> tuple[str, str | None]:
    """GDAL's own names, such as NETCDF:file.nc:variable, have colons too."""
    source = os.path.expanduser(source)  # noqa: PTH111 (a Path would fold the // of an address)
    file, colon, band = source.rpartition(":")
    if colon and not Path(source).exists() and (band.isdecimal() or Path(file).is_file()):
        return file, band
    return source, None


def _open(file: str) -> DatasetReader:
    try:
        with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
            return rasterio.open(file)
    except RasterioError as error:
        raise SceneError(f"Cannot open {file} as a raster: {error}") from error


def _choose_band(dataset: DatasetReader, file: str, name: str, wanted: str | None) -> int:
    if not dataset.count:
        inside = ", ".join(dataset.subdatasets[:20]) or "none"
        raise SceneError(f"{file} is a container, not one raster. Name one inside it: {inside}.")
    bands = {
        band: dataset.descriptions[band - 1] or ""
        for band in dataset.indexes
        if dataset.colorinterp[band - 1] != ColorInterp.alpha
    }
    if wanted is None:
        # Never the first by default: in ISCE's unwrapped files, that is amplitude.
        found = [
            band
            for band, text in bands.items()
            if len(bands) == 1 or identify_layer(text) == (name, 1)
        ]
    else:
        found = [band for band, text in bands.items() if wanted in (str(band), text)]
    if len(found) == 1:
        return int(found[0])
    listed = ", ".join(f"{band} {text}".strip() for band, text in list(bands.items())[:20])
    fault = "has several bands" if wanted is None else f"has no band {wanted!r}"
    raise SceneError(f"{file} {fault}. Pick the one for {name} as {file}:BAND, from: {listed}.")


def _grid(dataset: DatasetReader, file: str) -> Grid:
    crs = dataset.crs
    if not crs or not (crs.is_geographic or crs.is_projected):
        raise SceneError(
            f"{file} has no CRS, so it cannot be placed on the ground. If you know it, set it "
            "with: rio edit-info --crs EPSG:CODE FILE"
        )
    if dataset.transform.is_identity or dataset.transform.is_degenerate:
        raise SceneError(f"{file} has a CRS but no pixel size or origin. Geocode it first.")
    return Grid(crs, dataset.transform, dataset.height, dataset.width)
