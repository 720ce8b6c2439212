"""From FILE, FILE:BAND or FILE:VARIABLE to one band that GDAL has opened."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import rasterio
from rasterio.enums import ColorInterp
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader

from snowdepth.addresses import is_address, without_secrets
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import identify_layer
from snowdepth.scenes.readers.raster_length import is_cut_short
from snowdepth.scenes.readers.remote import remote_access
from snowdepth.wording import option

_TABLES = (".csv", ".tsv", ".parquet", ".arrow", ".xlsx", ".ods", ".geojson", ".gpkg", ".shp")
_SLANT_RANGE = (".amp1", ".amp2", ".cor", ".int", ".unw")


class Band(NamedTuple):
    file: str  # as the user gave it
    dataset: DatasetReader
    number: int
    label: str  # its description, or its variable's name


def split_band(source: str) -> tuple[str, str | None]:
    """GDAL's own names, such as NETCDF:file.nc:variable, have colons too."""
    source = os.path.expanduser(source)  # noqa: PTH111 (a Path would fold the // of an address)
    file, colon, band = source.rpartition(":")
    is_number = band.isdecimal() and not file.upper().endswith("EPSG")
    is_named = band.isidentifier() and "?" not in file if is_address(file) else _is_local(file)
    if colon and not (_is_local(source) or band.startswith("//")) and (is_number or is_named):
        return file, band
    return source, None


@contextmanager
def open_band(source: str, name: str) -> Iterator[Band]:
    """The band that `source` names, or else the one that is named for the layer `name`."""
    file, wanted = split_band(source)
    file, variable = split_band(file)  # FILE:VARIABLE:BAND
    with remote_access(file), open_dataset(file) as dataset:
        if not dataset.count:
            variable, wanted = (variable, wanted) if variable else (wanted, None)
            variable, location = _choose_variable(dataset, file, name, variable)
        else:
            # GDAL opens a file of one variable as that variable.
            only = dataset.tags(1).get("NETCDF_VARNAME")
            if variable and variable != only:
                raise SceneError(f"{file} has no variable {variable!r}.")
            if dataset.driver == "HDF5Image" and not (wanted or "1").isdecimal():
                only = wanted
            variable, wanted, location = only, None if wanted == only else wanted, dataset.name
    with remote_access(file), open_dataset(location) as dataset:
        if is_cut_short(dataset):
            raise SceneError(f"{file} is cut short of what its header states. Copy it again.")
        number = _choose_band(dataset, f"{file}:{variable}" if variable else file, name, wanted)
        yield Band(file, dataset, number, dataset.descriptions[number - 1] or variable or "")


def open_dataset(file: str) -> DatasetReader:
    """By its absolute path, so that a worker in another folder can open `dataset.name`."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
            remote_access(file),
            # GDAL would pass over coordinates that lack CF's attributes, as rioxarray's do, for a
            # stored transform that cropping or sorting has left stale.
            rasterio.Env(GDAL_NETCDF_IGNORE_XY_AXIS_NAME_CHECKS="YES"),
        ):
            return rasterio.open(Path(file).absolute() if _is_local(file) else file)
    except RasterioError as error:
        cause = (_is_local(file) and _what_it_is(Path(file))) or str(error)
        raise SceneError(without_secrets(f"Cannot open {file} as a raster: {cause}")) from error


def _is_local(file: str) -> bool:
    return not is_address(file) and os.path.exists(file)  # noqa: PTH110 (never raises)


def _what_it_is(path: Path) -> str | None:
    ending = path.suffix.lower()
    if path.is_dir() or ending in (".ann", ".zip"):
        return "it stands for several. Give it by itself, as a product."
    if ending in _TABLES:
        return f"it is a table or a vector file. Depths at points go to {option('points')}."
    if ending in _SLANT_RANGE:
        return "it has no header. Of a UAVSAR product, use the ground-range files (.grd)."
    return None


def _choose_variable(
    dataset: DatasetReader, file: str, name: str, wanted: str | None
) -> tuple[str, str]:
    """Its name, and GDAL's. One in a group goes by its path, or by the end of it."""
    inside = {
        location.rpartition(":")[2].strip("/"): location
        for key, location in dataset.tags(ns="SUBDATASETS").items()
        if key.endswith("_NAME")
    }
    if dataset.driver == "HDF5" and any(each.startswith("science/LSAR/GUNW") for each in inside):
        raise SceneError(f"{file} is a NISAR GUNW. Give it by itself, as a product.")
    if wanted is None:
        found = [each for each in inside if identify_layer(each.rpartition("/")[2])[0] == name]
    elif (wanted := wanted.strip("/")) in inside:
        found = [wanted]
    else:
        found = [each for each in inside if each.endswith(f"/{wanted}")]
    if len(found) == 1:
        return found[0], inside[found[0]]
    fault = "has several variables" if wanted is None else f"has no one variable {wanted!r}"
    listed = ", ".join(list(inside)[:20]) or "none"
    raise SceneError(f"{file} {fault}. Pick the one for {name} as {file}:VARIABLE, from: {listed}.")


def _choose_band(dataset: DatasetReader, file: str, name: str, wanted: str | None) -> int:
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
            if len(bands) == 1 or identify_layer(text)[0] == name
        ]
    else:
        found = [band for band, text in bands.items() if wanted in (str(band), text)]
    if len(found) == 1:
        return int(found[0])
    listed = ", ".join(f"{band} {text}".strip() for band, text in list(bands.items())[:20])
    fault = "has several bands" if wanted is None else f"has no band {wanted!r}"
    raise SceneError(f"{file} {fault}. Pick the one for {name} as {file}:BAND, from: {listed}.")
