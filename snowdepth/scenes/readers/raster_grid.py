"""Where a raster lies, and what to do if it does not say."""

import os
import shlex
from contextlib import suppress

import numpy as np
from affine import Affine
from rasterio.crs import CRS

from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import WGS84, Grid
from snowdepth.scenes.readers.raster_source import Band, open_dataset

# MintPy's attributes, in an affine transform's order. FIRST is the outer corner of the first pixel.
_MINTPY = ("X_STEP", "X_FIRST", "Y_STEP", "Y_FIRST")
# The names of each axis, with the values of CF's `axis`. The first two of each are in degrees.
Y_NAMES, X_NAMES = ("latitude", "lat", "y", "northing"), ("longitude", "lon", "x", "easting")


def grid_of(band: Band) -> Grid:
    dataset, tags = band.dataset, band.dataset.tags()
    crs, transform = dataset.crs, dataset.transform
    if transform.is_identity:
        with suppress(KeyError, ValueError):
            across, west, down, north = (float(tags[key]) for key in _MINTPY)
            transform = Affine(across, 0, west, 0, down, north)
            crs = crs or _mintpy_crs(tags)
    if transform.is_identity or transform.is_degenerate:
        raise SceneError(
            f"{band.file} has no pixel size or origin, so it cannot be placed on the ground. If it "
            "is in radar coordinates, geocode it first; otherwise export it as a GeoTIFF."
        )
    if dataset.driver == "netCDF":
        _check_axes(band)
    # By CF's conventions, these units make the axes longitude and latitude.
    is_netcdf = dataset.driver == "netCDF" and abs(transform.c) <= 361 and abs(transform.f) <= 91
    if not crs and is_netcdf and {"degrees_east", "degrees_north"} <= set(tags.values()):
        crs = WGS84
    if not crs or not (crs.is_geographic or crs.is_projected):
        raise SceneError(
            f"{band.file} has no CRS, so it cannot be placed on the ground. If you know it, "
            f"{_how_to_set_crs(band, transform)}"
        )
    return Grid(crs, transform, dataset.height, dataset.width)


def _check_axes(band: Band) -> None:
    """GDAL takes a variable's last dimension for x, and spaces any coordinates evenly."""
    dataset = band.dataset
    corners = np.array([[0.5, dataset.width - 0.5], [0.5, dataset.height - 0.5]])
    spans = np.sort(dataset.transform @ tuple(corners))  # of the columns' centres, and the rows'
    for variable in sorted({tag.partition("#")[0] for tag in dataset.tags()}):
        if (name := variable.rpartition("/")[2]).lower() not in (*Y_NAMES, *X_NAMES):
            continue
        if 1 in dataset.shape:  # GDAL then goes by a stored transform, which may be a larger grid's
            raise SceneError(
                f"{band.file} has only one row or column, so its coordinates give no pixel size. "
                "Save it as a GeoTIFF."
            )
        with open_dataset(f'NETCDF:"{dataset.files[0]}":{variable}') as axis:
            if axis.height > 1 or axis.width == 1:
                continue
            centres = axis.read(1)[0].astype(np.float64)
        even, step = np.linspace(centres[0], centres[-1], len(centres), retstep=True)
        if np.abs(centres - even).max() > abs(step) / 2:
            raise SceneError(
                f"In {band.file}, {name} is not evenly spaced, so it is not a raster. Sort it, or "
                "resample it onto a regular grid."
            )
        across, down = np.abs(spans - np.sort(centres[[0, -1]])).max(axis=1) < abs(step) / 2
        if name.lower() in Y_NAMES and across and not down:
            raise SceneError(
                f"In {band.file}, {name} is the last dimension, so the map would lie on its side. "
                f"Save it with {name} before the other, as after xarray's transpose."
            )


def _mintpy_crs(tags: dict[str, str]) -> CRS | None:
    if tags.get("EPSG", "").isdecimal():
        return CRS.from_epsg(int(tags["EPSG"]))
    if zone := tags.get("UTM_ZONE"):  # such as 11N
        return CRS.from_epsg({"N": 32600, "S": 32700}[zone[-1]] + int(zone[:-1]))
    return WGS84 if tags.get("X_UNIT", "").startswith("deg") else None


def _how_to_set_crs(band: Band, transform: Affine) -> str:
    """Few formats can be edited in place. A vrt:// name lays a CRS over any, and copies nothing."""
    dataset = band.dataset
    is_plain = dataset.driver == "GTiff" and "LAYOUT" not in dataset.tags(ns="IMAGE_STRUCTURE")
    if is_plain and os.access(band.file, os.W_OK):
        return f"set it with: rio edit-info --crs EPSG:CODE {shlex.quote(band.file)}"
    placed = ",".join(map(str, transform.to_gdal()))
    origin = "" if transform == dataset.transform else f"&a_gt={placed}"
    name = f"vrt://{dataset.name}?bands={band.number}{origin}&a_srs=EPSG:CODE"
    return f"give this in place of the file's name: {shlex.quote(name)}"
