"""Half-copied files of the two formats whose missing end GDAL would read as zeros."""

from pathlib import Path

import numpy as np
from rasterio.io import DatasetReader

# SciPy cannot open the rare third kind, CDF-5. NetCDF-4 is HDF5, which checks its own length.
_CLASSIC_NETCDF = (b"CDF\x01", b"CDF\x02")


def is_cut_short(dataset: DatasetReader) -> bool:
    if dataset.driver not in ("ENVI", "netCDF") or not (path := Path(dataset.files[0])).is_file():
        return False
    return _is_short_envi(dataset, path) if dataset.driver == "ENVI" else _is_short_netcdf(path)


def _is_short_envi(dataset: DatasetReader, path: Path) -> bool:
    header = dataset.tags(ns="ENVI")
    start = int(text) if (text := header.get("header_offset", "")).isdecimal() else 0
    pixels = dataset.count * dataset.height * dataset.width
    whole = start + pixels * np.dtype(dataset.dtypes[0]).itemsize
    return bool(header.get("file_compression", "0") == "0" and path.stat().st_size < whole)


def _is_short_netcdf(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(4) not in _CLASSIC_NETCDF:
            return False
    from scipy.io import netcdf_file

    try:
        netcdf_file(path, mmap=True).close()  # lays each variable over the file, and reads none
    except ValueError:
        return True
    return False
