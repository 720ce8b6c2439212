"""Which reader opens each of a scene's inputs."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from snowdepth.addresses import is_address, local_path
from snowdepth.arrays import is_instance
from snowdepth.features.derivations import COMPONENT
from snowdepth.features.provenance import CORRECTIONS, PREFIX
from snowdepth.features.quantities import TARGET
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import File, Layer, LayerSource, Product
from snowdepth.scenes.readers.computed import masked
from snowdepth.scenes.readers.folder import open_folder
from snowdepth.scenes.readers.hyp3 import open_hyp3_file, refuse_remote_hyp3
from snowdepth.scenes.readers.raster import open_raster
from snowdepth.scenes.readers.raster_source import open_dataset
from snowdepth.scenes.readers.uavsar import open_ground_range, open_uavsar
from snowdepth.tables.coordinates import COORDINATES
from snowdepth.wording import option, quoted

if TYPE_CHECKING:
    import xarray as xr

ProductSource: TypeAlias = "File | xr.Dataset"

PRODUCTS = "a UAVSAR .ann, a NISAR .h5, a HyP3 folder or zip, or a folder of GeoTIFFs"
_HDF5 = (".h5", ".hdf5")


def open_inputs(
    products: Sequence[ProductSource],
    rasters: Mapping[str, LayerSource],
    corrections: Collection[str] | None,
) -> Product:
    """All the inputs as one product, in which a raster replaces a product's layer of its name."""
    given = [_open_layer(name, file) for name, file in rasters.items()]
    named = _by_name(layer for each in given for layer in each.layers)
    paths: dict[int, Path] = {}
    opened: dict[int, Product] = {}
    for position, product in enumerate(products):
        if isinstance(product, str | os.PathLike):
            paths[position] = local_path(product)
        else:
            opened[position] = _open_in_memory(product)
    # A GUNW comes last, as it needs the elevation that another product may hold.
    for position, path in sorted(paths.items(), key=lambda each: each[1].suffix in _HDF5):
        so_far = (layer for each in (*given, *opened.values()) for layer in each.layers)
        elevation = next((layer for layer in so_far if layer.name == "elevation"), None)
        opened[position] = _open_product(path, elevation)
    in_order = [opened[position] for position in sorted(opened)]
    held = [layer for each in in_order for layer in each.layers if layer.name not in named]
    layers = _by_name(held) | named
    if phase := layers.get("unwrapped_phase"):
        # A GUNW masks its own phase.
        if COMPONENT in layers and layers[COMPONENT].file != phase.file:
            phase = masked(phase, layers[COMPONENT])
        layers["unwrapped_phase"] = phase if corrections is None else _corrected(phase, corrections)
    return Product(
        list(layers.values()),
        [note for each in (*in_order, *given) for note in each.notes],
        {name: why for each in in_order[::-1] for name, why in each.absent.items()},
    )


def _open_in_memory(data: Any, name: str | None = None) -> Product:
    """A Dataset as a product, or a DataArray as the layer `name`."""
    if name is None and is_instance(data, "xarray", "Dataset"):
        from snowdepth.scenes.readers.xarray import open_variables

        return open_variables(data)
    if name is not None and is_instance(data, "xarray", "DataArray"):
        from snowdepth.scenes.readers.xarray import open_array

        return Product([open_array(name, data)])
    raise SceneError(
        "A product is a path or an xarray Dataset, and each of `layers` is a path or a DataArray. "
        f"{name or 'This product'} is of the type {type(data).__name__}."
    )


def _open_layer(name: str, file: LayerSource) -> Product:
    if not isinstance(file, str | os.PathLike):
        product = _open_in_memory(file, name)
    elif is_address(file):
        refuse_remote_hyp3(os.fspath(file))
        product = Product([open_raster(name, file)])
    elif hyp3 := open_hyp3_file(name, os.fspath(file)):
        product = hyp3
    else:
        layer = open_ground_range(name, Path(file).expanduser()) or open_raster(name, file)
        product = Product([layer])
    canonical = product.layers[0].name
    if canonical == TARGET:
        raise SceneError(
            f"{name} is what the model estimates. Give lidar as {option('target')}, or name the "
            "layer for its source, such as sentinel1_depth."
        )
    if not canonical or canonical in COORDINATES or canonical.startswith(PREFIX):
        raise SceneError(
            f"{name!r} cannot name a layer. Use a word that is not a coordinate's name or scene_*."
        )
    return product


def _open_product(path: Path, elevation: Layer | None) -> Product:
    ending = path.suffix.lower()
    if not path.exists():
        raise SceneError(f"{path} does not exist.")
    if path.is_dir() or ending == ".zip":
        return open_folder(path)
    if ending == ".ann":
        return open_uavsar(path)
    if ending in _HDF5:
        # Imported here so that other scenes do not wait for h5py and SciPy.
        from snowdepth.scenes.readers.nisar import open_gunw

        return open_gunw(path, elevation)
    if ending == ".inc" and (layer := open_ground_range("incidence_angle", path)):
        return Product([layer])
    if ending != ".grd":
        try:
            open_dataset(str(path)).close()
        except SceneError as error:
            raise SceneError(f"{path} is not {PRODUCTS}. {error}") from error
    raster = option("layers", {"NAME": str(path)})
    raise SceneError(f"{path} is not {PRODUCTS}. Give a raster as {raster}.")


def _by_name(layers: Iterable[Layer]) -> dict[str, Layer]:
    named: dict[str, Layer] = {}
    for layer in layers:
        if (first := named.setdefault(layer.name, layer)) is not layer:
            raise SceneError(
                f"{layer.name} is given twice, by {first.file} and by {layer.file}. Keep one."
            )
    return named


def _corrected(phase: Layer, names: Collection[str]) -> Layer:
    names = [names] if isinstance(names, str) else names
    corrected = phase.with_corrections(names)
    applied = corrected.provenance.corrections
    if unknown := [name for name in names if name not in (*CORRECTIONS, *applied)]:
        raise SceneError(
            f"The corrections are some or none of {', '.join(CORRECTIONS)}, not {quoted(unknown)}."
        )
    if lacking := [name for name in names if not any(each.startswith(name) for each in applied)]:
        raise SceneError(
            f"{phase.file} comes with no screen for the {' or the '.join(lacking)}, so there is "
            "none to subtract. Leave that out of the corrections."
        )
    return corrected
