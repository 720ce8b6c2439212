"""UAVSAR's headerless ground-range files, and the annotation that describes them."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from snowdepth.arrays import Array
from snowdepth.features.provenance import Provenance
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import WGS84, Grid, centres_grid
from snowdepth.scenes.layer import (
    WRAPPED_PHASE,
    Layer,
    Product,
    identify_layer,
    is_wrapped,
    without_fill,
)

# A file's ending, its layer, and the annotation key that names the file.
_FILES = {
    ".amp1.grd": ("amplitude", "Ground Range Amplitude of Pass 1"),
    ".amp2.grd": ("amplitude_2", "Ground Range Amplitude of Pass 2"),
    ".cor.grd": ("coherence", "Ground Range Correlation"),
    ".unw.grd": ("unwrapped_phase", "Ground Range Unwrapped Phase"),
    ".int.grd": (WRAPPED_PHASE, "Ground Range Interferogram"),
    ".hgt.grd": ("elevation", "DEM Used in Ground Projection"),
    ".inc": ("incidence_angle", None),
    ".inc.grd": ("incidence_angle", None),
}
# Each set is rows, columns, first latitude and longitude, and their steps.
_SHORT_KEYS = ("set_rows", "set_cols", "row_addr", "col_addr", "row_mult", "col_mult")
_LONG_KEYS = (
    "Latitude Lines",
    "Longitude Samples",
    "Starting Latitude",
    "Starting Longitude",
    "Latitude Spacing",
    "Longitude Spacing",
)
_KEY_SETS = {"Ground Range Data ": _LONG_KEYS, "grd.": _SHORT_KEYS}
# A PolSAR annotation may state the grid of its .inc only under another product's keys.
_POLSAR_KEY_SETS = dict.fromkeys(("inc.", "hgt.", "grd_pwr.", "grd_mag."), _SHORT_KEYS)
_UNIT = re.compile(r"\s*\([^()]*\)\s*$")
_FILLS = (0.0, -10000.0)


@dataclass(eq=False)
class GroundRangeLayer(Layer):
    path: Path
    dtype: str
    factor: float

    def read(self, window: Window) -> Array:
        stored = np.empty((window.height, window.width), self.dtype)
        # Row by row, since the pages of a memory map would add up to the whole file.
        with self.path.open("rb", buffering=0) as file:
            for row, line in enumerate(stored, window.row_off):
                file.seek((row * self.grid.width + window.col_off) * stored.itemsize)
                if file.readinto(line) != line.nbytes:
                    raise SceneError(f"{self.file} was cut short while it was being read.")
        pixels = without_fill(stored, _FILLS)
        return pixels if self.factor == 1 else pixels * np.float64(self.factor)


def parse_annotation(text: str) -> dict[str, str]:
    """Lines read `key (unit) = value ; comment`."""
    lines = (line.partition(";")[0].partition("=") for line in text.splitlines())
    return {_UNIT.sub("", key).strip(): value.strip() for key, equals, value in lines if equals}


def _read_annotation(path: Path) -> dict[str, str]:
    return parse_annotation(path.read_text("utf-8-sig", "replace"))


def open_uavsar(annotation: Path) -> Product:
    """The layers beside an annotation, under its own stem or under the names that it lists."""
    keys = _read_annotation(annotation)
    layers: dict[str, Layer] = {}
    absent = {"incidence_angle": "UAVSAR's .inc comes with the PolSAR product: add its .ann too."}
    for ending, (name, key) in _FILES.items():
        names = (annotation.stem.removesuffix(".inc") + ending, Path(keys.get(key or "", "")).name)
        found = [path for each in names if (path := annotation.parent / each).is_file()]
        if found:
            layers.setdefault(name, _layer(name, found[0], annotation, keys))
        else:
            absent.setdefault(name, f"There is no {names[0]} beside {annotation}.")
    if not layers:
        raise SceneError(
            f"{annotation} has none of its files beside it, such as {annotation.stem}.cor.grd "
            f"or {annotation.stem}.inc."
        )
    return Product(list(layers.values()), absent=absent)


def open_ground_range(given_name: str, path: Path) -> Layer | None:
    """One file of a product, or None if it is not named as UAVSAR names them."""
    ending = next((each for each in _FILES if path.name.endswith(each)), None)
    if ending is None or not path.is_file():
        return None
    stem = path.name.removesuffix(ending)
    by_name = [path.with_name(each) for each in (f"{path.name}.ann", f"{stem}.ann")]
    for annotation in filter(Path.is_file, [*by_name, *sorted(path.parent.glob("*.ann"))]):
        keys = _read_annotation(annotation)
        if annotation in by_name or path.name in keys.values():
            return _layer(given_name, path, annotation, keys)
    if path.with_name(f"{path.name}.hdr").exists() or path.with_suffix(".hdr").exists():
        return None  # GDAL reads it through that ENVI header.
    raise SceneError(f"{path} has no header of its own. Put its annotation, {stem}.ann, beside it.")


def _layer(given_name: str, path: Path, annotation: Path, keys: dict[str, str]) -> Layer:
    name, factor = identify_layer(given_name)
    is_complex = path.name.endswith(".int.grd")
    if is_complex and not is_wrapped(name):
        raise SceneError(
            f"{path} is the complex interferogram, whose phase is wrapped, so it cannot be "
            f"{name}. Use the .unw.grd, or name the layer {WRAPPED_PHASE}."
        )
    dtype = "<c8" if is_complex else "<f4"
    grid = _fitting_grid(path, np.dtype(dtype).itemsize, annotation, keys)
    return GroundRangeLayer(
        name, str(path), grid, _provenance(keys), path.absolute(), dtype, factor
    )


def _fitting_grid(path: Path, pixel_bytes: int, annotation: Path, keys: dict[str, str]) -> Grid:
    """A cropped product's sets of keys disagree, so size and origin come from the one that fits."""
    own = _POLSAR_KEY_SETS if ".inc" in path.suffixes else {}
    size, stated = path.stat().st_size, {}
    for prefix, names in (own | _KEY_SETS | _POLSAR_KEY_SETS).items():
        try:
            rows, columns, north, west, down, across = (float(keys[prefix + n]) for n in names)
        except (KeyError, ValueError):
            continue
        if min(rows, columns) < 1 or not 0 < abs(rows * columns * down * across) < math.inf:
            continue
        shape = int(rows), int(columns)
        stated[f"{shape[0]:,} x {shape[1]:,}"] = needed = math.prod(shape) * pixel_bytes
        if needed == size:
            return centres_grid(WGS84, (west, north), (across, down), shape)
    if not stated:
        raise SceneError(
            f"{annotation} states no ground-range grid (grd.set_rows and the like) for {path.name}."
        )
    needs = " or ".join(f"{count:,} bytes for {shape} pixels" for shape, count in stated.items())
    raise SceneError(
        f"{path} has {size:,} bytes, but {annotation.name} calls for {needs}. "
        "The file is truncated, or belongs to another annotation."
    )


def _provenance(keys: dict[str, str]) -> Provenance:
    """Empty for a PolSAR annotation, which describes one pass and not the interferogram."""
    # Version 1 leaves out the word Start.
    times = [f"Time of Acquisition for Pass {number}" for number in (1, 2)]
    starts = [keys.get(f"Start {key}", keys.get(key)) for key in times]
    if starts == [None, None]:
        return Provenance()
    wavelength, dates = None, []
    with suppress(KeyError, ValueError):
        wavelength = round(float(keys["Center Wavelength"]) / 100, 9)
    with suppress(ValueError):
        dates = [_iso_time(start or "") for start in starts]
    polarization = keys.get("Polarization", "")
    return Provenance(
        sensor="UAVSAR",
        wavelength=wavelength,
        polarization=polarization if polarization in ("HH", "HV", "VH", "VV") else None,
        dates=tuple(dates),
    )


def _iso_time(text: str) -> str:
    """From 1-Feb-2020 02:13:16 UTC. The day alone still tells one pair from another."""
    day, _, rest = text.partition(" ")
    date = datetime.strptime(day, "%d-%b-%Y").date().isoformat()
    clock = re.match(r"\s*(\d\d?:\d\d:\d\d)", rest)
    return f"{date}T{clock[1].zfill(8)}" if clock else date
