"""A folder or a zip as a product: HyP3's, or GeoTIFFs named for their layers."""

import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from snowdepth.folders import Entry, gdal_name, list_files
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import AUXILIARY, WRAPPED_PHASE, Layer, Product, identify_layer
from snowdepth.scenes.readers.hyp3 import open_hyp3
from snowdepth.scenes.readers.raster import open_raster
from snowdepth.wording import option, quoted

# Only these are taken. Lidar and earlier maps often lie beside them, and must not become features.
_LAYERS = (
    "amplitude",
    "amplitude_2",
    "coherence",
    "unwrapped_phase",
    WRAPPED_PHASE,
    "incidence_angle",
    "elevation",
    "vegetation_height",
    *AUXILIARY,
)
_ANSWERS = re.compile("depth|swe|snow|lidar|change|map", re.I)


def open_folder(path: Path) -> Product:
    try:
        if path.is_dir():
            return _open_files(path, list_files(path))
        with zipfile.ZipFile(path) as archive:
            product = _open_files(path, list_files(zipfile.Path(archive)))
            # GDAL reads a zip's files in parts, so it never compares their checksums.
            if damaged := archive.testzip():
                raise SceneError(f"{path} is damaged, at {damaged[-100:]}. Fetch it again.")
            return product
    # The last is how zipfile refuses a password or a compression that it lacks.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise SceneError(f"{path} is cut short, or is not a plain zip: {error}") from error


def _open_files(path: Path, files: Mapping[str, Entry]) -> Product:
    if hyp3 := open_hyp3(path, files):
        return hyp3
    layers: list[Layer] = []
    absent, unused = {}, []
    for file, entry in files.items():
        stem, _, ending = file.rpartition(".")
        if ending.lower() not in ("tif", "tiff"):
            continue
        if (name := identify_layer(stem)[0]) in _LAYERS:
            layers.append(replace(open_raster(stem, gdal_name(entry)), file=str(entry)))
        else:
            absent[name] = f"{path} has {file}, which is read only when it is given as a layer."
            unused += [] if _ANSWERS.search(stem) else [file]
    if not layers:
        raise SceneError(f"{path} {_what_it_holds(path, files)}")
    note = (
        f"{path} also holds {quoted(unused)}. To use such a file, add "
        f"{option('layers', {'NAME': 'FILE'})}."
    )
    return Product(layers, [note] if unused else [], absent)


def _what_it_holds(path: Path, files: Mapping[str, Entry]) -> str:
    if inner := [name for name in files if name.lower().endswith((".ann", ".h5", ".zip"))]:
        advice = "Give" if path.is_dir() else "Unzip it, and give"
        return f"holds {quoted(inner, 5)}. {advice} such a file as the product."
    return (
        "holds no HyP3 product, and no GeoTIFF named for a layer, such as unwrapped_phase.tif. "
        f"Its files are: {quoted(list(files), 10) or 'none'}."
    )
