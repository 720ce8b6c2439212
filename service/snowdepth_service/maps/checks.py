"""From their headers alone: that uploads are within the limits, and lead nowhere else."""

import math
import zipfile
from pathlib import Path

import h5py

from snowdepth.errors import LimitError
from snowdepth.folders import gdal_name
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.readers.raster_source import open_dataset

MAX_ZIP_ENTRIES = 200
# Axes, cubes and chunks are read whole.
_MAX_WHOLE_BYTES = 2**28
_MAX_TEXT_BYTES = 2**20


def check_upload(path: Path, max_pixels: int, max_bytes: int) -> None:
    if path.suffix == ".tif":
        _check_geotiff(str(path), str(path), max_pixels)
    elif path.suffix == ".zip":
        _check_zip(path, max_pixels, max_bytes)
    else:
        _check_hdf5(path)


def check_pixels(what: str, pixels: int, max_pixels: int) -> None:
    if pixels > max_pixels:
        raise LimitError(f"{what} has {pixels:,} pixels, and the limit is {max_pixels:,}. Crop it.")


def _check_geotiff(location: str, name: str, max_pixels: int) -> None:
    with open_dataset(location) as dataset:
        # GDAL would open the file or address that this names.
        if dataset.tags(ns="OVERVIEWS"):
            raise SceneError(f"{name} refers to overviews in another file. Save it without them.")
        for rows, columns in (dataset.shape, *dataset.block_shapes[:1]):
            check_pixels(name, dataset.count * rows * columns, max_pixels)


def _check_zip(path: Path, max_pixels: int, max_bytes: int) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            if len(entries) > MAX_ZIP_ENTRIES or sum(x.file_size for x in entries) > max_bytes:
                raise LimitError(
                    f"{path} holds more than {MAX_ZIP_ENTRIES} files or {max_bytes:,} bytes."
                )
            if len({x.filename for x in entries}) < len(entries):
                raise SceneError(f"{path} holds two files of one name.")
            for each in entries:
                entry, name = zipfile.Path(archive, each.filename), each.filename.lower()
                if name.endswith(".txt") and each.file_size > _MAX_TEXT_BYTES:
                    raise LimitError(f"{entry} is over {_MAX_TEXT_BYTES:,} bytes long.")
                if name.endswith((".tif", ".tiff")) and not entry.name.startswith("."):
                    _check_geotiff(gdal_name(entry), str(entry), max_pixels)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise SceneError(f"{path} is cut short, or is not a plain zip.") from error


def _check_hdf5(path: Path) -> None:
    names: list[bytes] = []
    try:
        with h5py.File(path, "r", locking=False) as file:
            # An exception in a visitor would come out as a SystemError, so this one only lists.
            file.id.links.visit(names.append)
            for name in names:
                _check_hdf5_link(file, path, name.decode())
    except (OSError, KeyError, RuntimeError, ValueError, TypeError) as error:
        raise SceneError(f"{path} is cut short or damaged, or is not HDF5.") from error


def _check_hdf5_link(file: h5py.File, path: Path, name: str) -> None:
    elsewhere = SceneError(f"{path} refers to another file, at {name[:200]}. Send a whole one.")
    if isinstance(link := file.get(name, getlink=True), h5py.ExternalLink):
        raise elsewhere
    if not (isinstance(link, h5py.HardLink) and isinstance(item := file[name], h5py.Dataset)):
        return
    if item.external or item.is_virtual:
        raise elsewhere
    is_image = item.ndim == 2 and "/grids/" in name and not name.endswith("Coordinates")
    cells = max(1 if is_image else item.size or 0, math.prod(item.chunks or ()))
    if cells * item.dtype.itemsize > _MAX_WHOLE_BYTES:
        raise LimitError(f"In {path}, {name[:200]} is over {_MAX_WHOLE_BYTES:,} bytes.")
