"""What a raster that is given by itself holds: by NAME=FILE, its band's name or its file's."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rasterio.io import DatasetReader

from snowdepth.arrays import is_instance
from snowdepth.errors import FeatureError
from snowdepth.features.quantities import QUANTITIES, TARGET, identify
from snowdepth.features.units import unit_symbol, words_of
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import Grid
from snowdepth.scenes.layer import File, Layer, LayerSource
from snowdepth.scenes.layer_checks import survey
from snowdepth.scenes.readers.raster import RasterLayer, open_raster
from snowdepth.scenes.readers.raster_source import open_dataset, split_band
from snowdepth.scenes.readers.remote import remote_access

if TYPE_CHECKING:
    import xarray as xr

# Each quantity of snow, in plain words. Of those that a file holds, the first is taken.
LABELS = {
    TARGET: "snow",
    "swe_change": "change in water",
    "swe": "water",
    "depth_change": "change in snow",
}
_OTHER_UNITS = ("cm", "mm", "ft", "in")
_SNOW_WORDS = frozenset({"depth", "snowdepth", "swe", "dswe"})
# rioxarray names a GeoTIFF's bands by their variables' long names, which begin so.
_LONG_NAMES = {
    "lower bound of the 90% interval": "lower",
    "upper bound of the 90% interval": "upper",
    "status of": "status",
    "change in snow water equivalent since": "swe_change",
    "change in snow depth since": "depth_change",
    "snow water equivalent:": "swe",
}


def split_name(source: File, quantities: Collection[str] = LABELS) -> tuple[str, str]:
    """The NAME of NAME=FILE, or nothing if that is none of `quantities`, and the rest."""
    given, equals, rest = os.fspath(source).partition("=")
    return (given, rest) if equals and identify(given)[0] in quantities else ("", os.fspath(source))


def held_names(dataset: DatasetReader) -> list[str]:
    if not dataset.count:
        inside = dataset.tags(ns="SUBDATASETS")
        return [text.rpartition(":")[2] for key, text in inside.items() if key.endswith("_NAME")]
    if only := dataset.tags(1).get("NETCDF_VARNAME"):
        return [only]
    return [_short_name(text or "") for text in dataset.descriptions]


def _short_name(text: str) -> str:
    return next((name for start, name in _LONG_NAMES.items() if text.startswith(start)), text)


def with_name(array: "xr.DataArray", usual: str) -> "xr.DataArray":
    """A raster that rioxarray opened has no name of its own, so it takes its band's."""
    from snowdepth.scenes.readers.xarray import as_its_band

    if array.name not in (None, "band_data"):
        return array.rename(str(array.name))
    text, file = as_its_band(array).attrs.get("long_name"), array.encoding.get("source", "")
    held = [_short_name(text) if isinstance(text, str) else ""]
    # Its values may have been converted since, so the file's name can only raise the doubt.
    if (implied := implied_name(file, held, usual, [])) != implied_name("", held, usual, []):
        raise SceneError(
            f"The array has no name, and that of its file says {implied}. Say what it holds, with "
            f".rename({implied!r}) or .rename({usual!r})."
        )
    return array.rename(held[0] or usual)


def implied_name(file: str, held: list[str], usual: str, notes: list[str]) -> str:
    """The NAME that a file of one band implies, as ASO_2020_swe_50m.tif and depth_ft.tif do."""
    if len(held) != 1:
        return ""
    words, name = words_of(Path(file.partition("?")[0]).stem), usual
    labelled = x if (x := identify(held[0])[0]) in LABELS else _water(words_of(held[0]))
    if usual == TARGET:
        name, usual = labelled or _water(words) or usual, labelled or usual
    unit = unit_symbol(words[-1]) if len(words) > 1 else ""
    # The 50 of dem_50_cm is a pixel's size, and the 01 of 2021_03_01_cm is not.
    is_size = re.search(r"\D \d{1,3} \w+$", " ".join(words))
    is_input = words[-1:] == ["in"] and _SNOW_WORDS.isdisjoint(words)  # as dem_in.tif is
    if unit in _OTHER_UNITS and name in QUANTITIES and not (is_size or is_input):
        name = f"{name}_{unit}"
    if name != usual:
        notes.append(f"{file} is read as {name}, by its name. Overrule that as {usual}={file}.")
    return name


def _water(words: list[str]) -> str:
    if {"swe", "dswe"}.isdisjoint(words) or not {"depth", "snowdepth"}.isdisjoint(words):
        return ""
    return "swe" if {"change", "delta", "diff", "dswe"}.isdisjoint(words) else "swe_change"


def open_named(usual: str, source: LayerSource, notes: list[str]) -> Layer:
    """A raster of the quantity `usual`. Before FILE[:BAND], a NAME= may give its unit."""
    if not isinstance(source, str | os.PathLike):
        return _open_named_array(usual, source)
    given, rest = split_name(source, [usual])
    if not given:
        file = split_band(split_band(rest)[0])[0]
        with remote_access(file), open_dataset(file) as dataset:
            given = implied_name(file, held_names(dataset), usual, notes) or usual
    if (name := identify(given)[0]) != usual:
        raise SceneError(
            f"By its name, {rest} holds {LABELS[name]} and not depth. If it does hold depth, give "
            f"it as {usual}={rest}."
        )
    return open_raster(given, rest)


def _open_named_array(usual: str, array: Any) -> Layer:
    if not is_instance(array, "xarray", "DataArray"):
        raise SceneError(f"Give {usual} as a file or a DataArray, not a {type(array).__name__}.")
    from snowdepth.scenes.readers.xarray import open_array

    array = with_name(array, usual)
    given = implied_name(array.name, [array.name], usual, [])
    if (name := identify(given)[0]) != usual:
        raise SceneError(f"By its name, the array {array.name!r} holds {LABELS[name]}, not depth.")
    return open_array(given, array)


def survey_named(layer: Layer, grid: Grid, grid_source: Layer) -> float:
    """`survey`, whose advice to rename a layer has to say how where no name was given."""
    try:
        return survey(layer, grid, grid_source)
    except FeatureError as error:
        name = re.search(rf"name it ({layer.name}_[a-z]+)", str(error))
        if not (name and isinstance(layer, RasterLayer)):
            raise
        advice = f"{error} A raster is named as {name[1]}={layer.file}."
        raise FeatureError(advice, error.features) from None
