"""Named layers, seen on one grid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from rasterio.windows import Window

from snowdepth.arrays import Floats
from snowdepth.errors import MissingFeaturesError, OutputError
from snowdepth.features.provenance import PREFIX, Provenance
from snowdepth.features.quantities import TARGET
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import WGS84, Grid
from snowdepth.scenes.layer import WRAPPED_PHASE, File, Layer, Product
from snowdepth.scenes.layer_checks import survey
from snowdepth.scenes.readers.raster import open_raster
from snowdepth.scenes.readers.uavsar import open_ground_range, open_uavsar
from snowdepth.scenes.resampling import read_onto
from snowdepth.tables.coordinates import COORDINATES, DEGREES
from snowdepth.wording import option

# The first of these that a scene has sets its grid, so the order of the layers does not.
_RADAR = ("unwrapped_phase", WRAPPED_PHASE, "coherence", "amplitude")


@dataclass
class Scene:
    """Layers are warped onto `grid` as they are read. Nothing is held in memory."""

    layers: dict[str, Layer]
    grid: Grid
    grid_source: Layer
    provenance: Provenance
    notes: list[str]
    absent: dict[str, str]

    def read(self, names: Sequence[str] | None = None, window: Window | None = None) -> Floats:
        """Shape (layers, rows, columns), in canonical units with NaN where missing."""
        names = list(self.layers) if names is None else names
        window = window or self.grid.whole
        self._require(names)
        pixels = np.empty((len(names), window.height, window.width))
        for plane, name in zip(pixels, names, strict=True):
            if name in self.layers:
                plane[:] = read_onto(self.layers[name], self.grid, window)
            else:
                rows, columns = np.mgrid[window.toslices()].reshape(2, -1) + 0.5
                plane.flat = self.coordinates(columns, rows)[name]
        return pixels

    def coordinates(self, columns: Floats, rows: Floats) -> dict[str, Floats]:
        """The coordinate columns of a training table. `x` and `y` are always metres."""
        longitude, latitude = self.grid.coordinates(columns, rows, WGS84).round(8)
        degrees = {"longitude": longitude, "latitude": latitude}
        if not self.grid.is_in_metres:
            return degrees
        x, y = self.grid.coordinates(columns, rows, self.grid.crs).round(3)
        return {"x": x, "y": y, **degrees}

    def check(self, names: Sequence[str]) -> None:
        """Refuse layers that are absent, elsewhere on Earth, or in the wrong unit."""
        self._require(names)
        for name in self.layers:
            # NISAR's incidence is taken at the elevation layer's heights.
            if name in names or (name == "elevation" and self.provenance.sensor == "NISAR"):
                survey(self.layers[name], self.grid, self.grid_source)

    def check_output(self, path: Path, *other_inputs: File) -> None:
        for file in (*(layer.file for layer in self.layers.values()), *other_inputs):
            if path.exists() and Path(file).exists() and path.samefile(file):
                raise OutputError(f"{path} is one of the inputs. Give the output another name.")

    def _require(self, names: Sequence[str]) -> None:
        # A model may have been trained on the coordinates that `sample` wrote.
        derived = (*DEGREES, *(("x", "y") if self.grid.is_in_metres else ()))
        if lacking := [name for name in names if name not in (*self.layers, *derived)]:
            reasons = "".join(f" {self.absent[name]}" for name in lacking if name in self.absent)
            layer = option("layers", {lacking[0]: "FILE"})
            raise MissingFeaturesError(
                f"The scene lacks {', '.join(lacking)}.{reasons} It has "
                f"{', '.join(map(str, self.layers.values()))}. Add {layer}, or "
                "train a model on the layers that it has.",
                lacking,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        for layer in self.layers.values():
            layer.close()


def open_scene(
    *products: File, layers: Mapping[str, File] | None = None, spacing: float | None = None
) -> Scene:
    """Open UAVSAR `.ann` or NISAR `.h5` products, and rasters by feature name.

    A raster is FILE or FILE:BAND, and replaces a product's layer of the same name. The grid is
    the radar's, or else the first layer's; `spacing` changes its pixels to that many metres.
    """
    named = _by_name([_open_layer(name, file) for name, file in (layers or {}).items()])
    opened = [_open_product(Path(path).expanduser(), named.get("elevation")) for path in products]
    held = [layer for product in opened for layer in product.layers if layer.name not in named]
    if not (everything := _by_name(held) | named):
        raster = option("layers", {"NAME": "FILE"})
        raise SceneError(f"Give a UAVSAR .ann, a NISAR .h5, or at least one {raster}.")
    source = everything[next(name for name in (*_RADAR, *everything) if name in everything)]
    grid = source.grid if spacing is None else source.grid.with_spacing(spacing)
    return Scene(
        everything,
        grid,
        source,
        _provenance(everything, grid),
        [note for product in opened for note in product.notes],
        {name: reason for product in opened[::-1] for name, reason in product.absent.items()},
    )


def _open_layer(name: str, file: File) -> Layer:
    layer = open_ground_range(name, Path(file).expanduser()) or open_raster(name, file)
    if layer.name == TARGET:
        raise SceneError(
            f"{name} is what the model estimates. Give lidar as {option('target')}, or name the "
            "layer for its source, such as sentinel1_depth."
        )
    if not layer.name or layer.name in COORDINATES or layer.name.startswith(PREFIX):
        raise SceneError(
            f"{name!r} cannot name a layer. Use a word that is not a coordinate's name or scene_*."
        )
    return layer


def _open_product(path: Path, elevation: Layer | None) -> Product:
    if not path.is_file():
        raise SceneError(f"{path} does not exist.")
    if path.suffix.lower() == ".ann":
        return open_uavsar(path)
    if path.suffix.lower() in (".h5", ".hdf5"):
        # Imported here so that other scenes do not wait for h5py and SciPy.
        from snowdepth.scenes.readers.nisar import open_gunw

        return open_gunw(path, elevation)
    if path.suffix == ".inc" and (layer := open_ground_range("incidence_angle", path)):
        return Product([layer])
    raster = option("layers", {"NAME": str(path)})
    raise SceneError(f"{path} is not a UAVSAR .ann or a NISAR .h5. Give a raster as {raster}.")


def _by_name(layers: list[Layer]) -> dict[str, Layer]:
    named: dict[str, Layer] = {}
    for layer in layers:
        if (first := named.setdefault(layer.name, layer)) is not layer:
            raise SceneError(
                f"{layer.name} is given twice, by {first.file} and by {layer.file}. Keep one."
            )
    return named


def _provenance(layers: dict[str, Layer], grid: Grid) -> Provenance:
    """The interferogram is the phase layer's; without phase, that of the first layer with one."""
    phases = [layers[name] for name in ("unwrapped_phase", WRAPPED_PHASE) if name in layers]
    known = (each.provenance for each in (*phases, *layers.values()))
    first = next((each for each in known if each.sensor or each.dates), Provenance())
    simulated = any(layer.provenance.simulated for layer in layers.values())
    return first.model_copy(update={"grid_spacing": grid.spacing, "simulated": simulated})
