"""Where a raster lies, and what to do if it does not say."""

import os
import shlex
from contextlib import suppress

from affine import Affine
from rasterio.crs import CRS

from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import WGS84, Grid
from snowdepth.scenes.readers.raster_source import Band

# MintPy's attributes, in an affine transform's order. FIRST is the outer corner of the first pixel.
_MINTPY = ("X_STEP", "X_FIRST", "Y_STEP", "Y_FIRST")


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
