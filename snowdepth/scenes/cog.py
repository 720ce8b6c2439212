"""Write a Cloud Optimized GeoTIFF a window at a time."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from snowdepth.arrays import Array
from snowdepth.errors import OutputError
from snowdepth.scenes.grid import Grid
from snowdepth.threads import allowed_cores


def create_geotiff(
    path: Path, grid: Grid, band_units: Mapping[str, str], tags: Mapping[str, str]
) -> DatasetWriter:
    """Tiled, uncompressed float32 with named bands."""
    dataset = rasterio.open(
        path,
        "w",
        driver="GTiff",
        dtype="float32",
        nodata=np.nan,
        count=len(band_units),
        **vars(grid),
        tiled=True,
        blockxsize=512,
        blockysize=512,
        interleave="band",
    )
    dataset.descriptions, dataset.units = tuple(band_units), tuple(band_units.values())
    dataset.update_tags(**tags)
    return dataset


@contextmanager
def cog_writer(
    path: Path, grid: Grid, band_units: Mapping[str, str], tags: Mapping[str, str]
) -> Iterator[Callable[[Array, Window], None]]:
    """Yield `write(bands, window)`. GDAL makes a COG only as a copy, so the pixels are staged."""
    # Beside the output, since the system's temporary folder is often memory.
    with TemporaryDirectory(prefix=".", suffix=".partial", dir=path.parent) as folder:
        staged, finished = Path(folder, "staged.tif"), Path(folder, "cog.tif")
        try:
            with create_geotiff(staged, grid, band_units, tags) as dataset:
                yield lambda bands, window: dataset.write(bands, window=window)
            with rasterio.Env(COG_TMP_COMPRESSION="NONE"):
                rasterio.shutil.copy(
                    staged,
                    finished,
                    driver="COG",
                    compress="DEFLATE",
                    level=1,
                    predictor="YES",
                    bigtiff="IF_SAFER",
                    # Status codes have no mean, and an overview's four bands stay one answer.
                    overview_resampling="NEAREST",
                    num_threads=allowed_cores(),
                )
        except (RasterioError, CPLE_BaseError) as error:
            raise OutputError(
                f"Cannot write the map in {path.parent}: {error.__cause__ or error}"
            ) from error
        finished.replace(path)
