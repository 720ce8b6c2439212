"""Write GeoTIFFs a window at a time."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError
from rasterio.windows import Window

from snowdepth.arrays import Array
from snowdepth.errors import OutputError
from snowdepth.scenes.grid import Grid
from snowdepth.scenes.readers.raster import bounded_cache
from snowdepth.threads import allowed_cores

# Takes pixels of shape (bands, rows, columns).
Write: TypeAlias = Callable[[Array, Window], None]


@contextmanager
def geotiff_writer(
    path: Path, grid: Grid, band_units: Mapping[str, str], tags: Mapping[str, str]
) -> Iterator[Write]:
    """Tiled, uncompressed float32 with named bands."""
    profile = {"driver": "GTiff", "dtype": "float32", "nodata": np.nan, "count": len(band_units)}
    layout = {"tiled": True, "blockxsize": 512, "blockysize": 512, "interleave": "band"}
    with _checked(path), rasterio.open(path, "w", **vars(grid), **profile, **layout) as dataset:
        dataset.descriptions, dataset.units = tuple(band_units), tuple(band_units.values())
        dataset.update_tags(**tags)
        yield lambda bands, window: dataset.write(bands, window=window)


@contextmanager
def cog_writer(
    path: Path, grid: Grid, band_units: Mapping[str, str], tags: Mapping[str, str]
) -> Iterator[Write]:
    """GDAL makes a Cloud Optimized GeoTIFF only as a copy, so the pixels are staged first."""
    # Beside the output, since the system's temporary folder is often memory.
    with TemporaryDirectory(prefix=".", suffix=".partial", dir=path.parent) as folder:
        staged, finished = Path(folder, "staged.tif"), Path(folder, "cog.tif")
        with geotiff_writer(staged, grid, band_units, tags) as write:
            yield write
        with _checked(finished), bounded_cache(), rasterio.Env(COG_TMP_COMPRESSION="NONE"):
            rasterio.shutil.copy(
                staged,
                finished,
                driver="COG",
                # ZSTD is twice as fast, but older readers lack it.
                compress="DEFLATE",
                level=1,
                predictor="YES",
                bigtiff="IF_SAFER",
                # Status codes have no mean, and an overview's four bands stay one answer.
                overview_resampling="NEAREST",
                num_threads=allowed_cores(),
            )
        finished.replace(path)


@contextmanager
def _checked(path: Path) -> Iterator[None]:
    """When the disk fills, GDAL can report success and leave tiles out, so each is looked for."""
    failure = f"Writing in {path.parent} failed. Is the disk full?"
    try:
        yield
        size = path.stat().st_size
        with rasterio.open(path) as dataset:
            for band in dataset.indexes:
                for (row, column), _ in dataset.block_windows(band):
                    start = dataset.get_tag_item(f"BLOCK_OFFSET_{column}_{row}", "TIFF", band)
                    if not start or int(start) + dataset.block_size(band, row, column) > size:
                        raise OutputError(failure)
    except (RasterioError, CPLE_BaseError) as error:
        raise OutputError(f"{failure} GDAL said: {error.__cause__ or error}") from error
