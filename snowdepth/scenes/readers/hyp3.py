"""ASF's HyP3 interferograms of Sentinel-1: GeoTIFFs whose names end in what they hold."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from snowdepth.arrays import Array
from snowdepth.features.derivations import COMPONENT
from snowdepth.features.provenance import Provenance
from snowdepth.features.quantities import QUANTITIES
from snowdepth.folders import Entry, gdal_name, list_files
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import (
    AUXILIARY,
    LOOK_EAST,
    LOOK_NORTH,
    WRAPPED_PHASE,
    Layer,
    Product,
    identify_layer,
)
from snowdepth.scenes.readers.computed import computed, masked
from snowdepth.scenes.readers.raster import open_raster, raster_tags
from snowdepth.scenes.readers.raster_source import split_band

# A file's ending, and its layer. Of those for incidence, a product takes the first that it has.
_LAYERS = {
    "amp": "amplitude",
    "corr": "coherence",
    "unw_phase": "unwrapped_phase",
    "wrapped_phase": WRAPPED_PHASE,
    "dem": "elevation",
    "lv_theta": "incidence_angle",
    "inc_map": "incidence_angle",
    "inc_map_ell": "incidence_angle",
    "conncomp": COMPONENT,
}
_OTHERS = {
    "lv_phi": "the direction of the look",
    "water_mask": "water mask",
    "los_disp": "displacement in metres",
    "vert_disp": "displacement in metres",
}
_MEASURED = ("amp", "corr", "unw_phase", "wrapped_phase", "conncomp")
# ASF's own tutorials crop a product to files such as NAME_corr_clipped.tif.
_FILE = re.compile(
    rf"(?:(.+)_)?({'|'.join([*_LAYERS, *_OTHERS])})(_(?:clip|crop)\w*)?\.tiff?", re.I
)
_TIME = r"\d{8}(?:T\d{6})?"
_PRODUCT_NAME = re.compile(rf"S1\w[\w-]*?_({_TIME})_({_TIME})_(VV|HH)")
_WAVELENGTH = 0.055465763  # m


@dataclass
class _Files:
    """One product's files."""

    stem: str
    rasters: dict[str, Entry]  # by ending
    parameters: str

    def is_evident(self) -> bool:
        """Names such as site_amp.tif are anyone's, so they need something more."""
        if self.parameters or _PRODUCT_NAME.match(self.stem) or "lv_theta" in self.rasters:
            return True
        power = self.rasters.get("amp")
        return bool(power and "GAMMA" in raster_tags(gdal_name(power)).get("TIFFTAG_SOFTWARE", ""))

    def _label(self, entry: Entry) -> str:
        """A zip, its folder and each file in that all have the product's long name."""
        if isinstance(entry, Path):
            return str(entry)
        return f"{entry.root.filename}/*{entry.name.removeprefix(self.stem)}"

    def raster(self, ending: str, name: str) -> Layer:
        layer = open_raster(name, gdal_name(entry := self.rasters[ending]))
        ours = _provenance(self.stem, self.parameters).model_dump(exclude_defaults=True)
        return replace(
            layer,
            file=self._label(entry),
            # A DEM or an angle serves other pairs too, so it must not vouch for this one.
            provenance=layer.provenance.model_copy(update=ours if ending in _MEASURED else {}),
            fills=(*layer.fills, 0.0) if ending != "dem" else layer.fills,
            to_ellipsoid=ending in ("lv_theta", "inc_map_ell"),
        )

    def layer(self, ending: str, name: str) -> Layer:
        layer = self.raster(ending, name)
        if convert := {"amp": _amplitude, "lv_theta": _incidence}.get(ending):
            layer = computed(layer.name, convert, layer)
        if ending in _MEASURED and "water_mask" in self.rasters:
            layer = masked(layer, self.raster("water_mask", "water_mask"))  # 1 is land
        return layer


def open_hyp3(folder: Path, files: Mapping[str, Entry]) -> Product | None:
    """The product among a folder's or a zip's files, or None if they are not HyP3's."""
    found = {
        key: each
        for key, each in _products(files).items()
        if key[0]
        and each.rasters.keys() & _MEASURED
        and ("unw_phase" in each.rasters or each.is_evident())
    }
    if len(stems := sorted({stem for stem, _ in found})) > 1:
        raise SceneError(
            f"{folder} holds {len(stems)} HyP3 products, such as {stems[0]} and {stems[1]}. "
            "Put each in a folder of its own."
        )
    if not found:
        return None
    product = found[min(found)]
    layers: dict[str, Layer] = {}
    absent: dict[str, str] = {}
    for ending, name in _LAYERS.items():
        if ending not in product.rasters:
            absent.setdefault(name, f"There is no *_{ending}.tif in {folder}.")
        elif name not in layers:
            layers[name] = product.layer(ending, name)
    if {"lv_theta", "lv_phi"} <= product.rasters.keys():
        angles = product.raster("lv_theta", "incidence_angle"), product.raster("lv_phi", "lv_phi")
        layers[LOOK_EAST] = computed(LOOK_EAST, _look_east, *angles)
        layers[LOOK_NORTH] = computed(LOOK_NORTH, _look_north, *angles)
    doubt = f"{folder} is taken for a HyP3 product of Sentinel-1, by its files' names alone."
    return Product(list(layers.values()), [] if product.is_evident() else [doubt], absent)


def open_hyp3_file(given_name: str, source: str) -> Product | None:
    """One file, read as its product would read it, or None if that is no concern of HyP3's."""
    path, name = Path(split_band(source)[0]), identify_layer(given_name)[0]
    is_known = name in (*QUANTITIES, WRAPPED_PHASE, *AUXILIARY)
    if not (is_known and (parts := _FILE.fullmatch(path.name)) and path.is_file()):
        return None
    ending = parts[2].lower()
    product = _products(list_files(path.parent))[parts[1] or "", parts[3] or ""]
    if not (product.is_evident() or ending == "lv_phi"):
        return None
    if _LAYERS.get(ending) != name:
        raise SceneError(
            f"{path} is HyP3's {(_LAYERS | _OTHERS)[ending]}, so it cannot be {name}. Give the "
            "product's folder instead, which stands for all its layers."
        )
    notes = {
        "amp": [f"{path} is taken for HyP3's power, so amplitude is its square root."],
        "lv_theta": [f"{path} is measured from the horizon, so incidence is pi/2 minus it."],
    }
    return Product([product.layer(ending, given_name)], notes.get(ending, []))


def refuse_remote_hyp3(address: str) -> None:
    """As a plain raster, its power would pass for amplitude, and its water and fill for ground."""
    file = split_band(address)[0]
    name = file.partition("?")[0].rpartition("/")[2]
    if not (parts := _FILE.fullmatch(name)) or (ending := parts[2].lower()) == "dem":
        return
    is_power = ending == "amp" and "GAMMA" in raster_tags(file).get("TIFFTAG_SOFTWARE", "")
    if is_power or ending.startswith("lv_") or _PRODUCT_NAME.match(name):
        raise SceneError(
            f"{name} is part of a HyP3 product, and needs the files beside it. Download the "
            "product's folder or zip, and give that."
        )


def _products(files: Mapping[str, Entry]) -> dict[tuple[str, str], _Files]:
    """By what comes before and after the ending."""
    rasters: dict[tuple[str, str], dict[str, Entry]] = {}
    for name, entry in files.items():
        if parts := _FILE.fullmatch(name):
            rasters.setdefault((parts[1] or "", parts[3] or ""), {})[parts[2].lower()] = entry
    return {
        key: _Files(key[0], held, _parameters(files.get(f"{key[0]}.txt")))
        for key, held in rasters.items()
    }


def _parameters(file: Entry | None) -> str:
    if file is None:
        return ""
    with file.open("rb") as stream:
        text = stream.read(2**16).decode("utf-8-sig", "replace")
    return text if "Reference Granule" in text else ""


def _provenance(stem: str, parameters: str) -> Provenance:
    """From the granules that the parameter file names, or else from the product's own name."""
    granules = [
        "".join(re.findall(f"{which} Granule:(.*)", parameters))
        for which in ("Reference", "Secondary")
    ]
    times = [min(re.findall(r"\d{8}T\d{6}", each), default="") for each in granules]
    polarization = next(
        (2 * each for each in re.findall(r"_(?:1S[SD]|[VH])([VH])_", granules[0])), None
    )
    if not all(times) and (named := _PRODUCT_NAME.match(stem)):
        *times, polarization = named.groups()
    try:
        dates = tuple(
            datetime.fromisoformat(time).isoformat()[: 19 if "T" in time else 10] for time in times
        )
    except ValueError:
        dates = ()
    return Provenance(
        sensor="Sentinel-1", wavelength=_WAVELENGTH, polarization=polarization, dates=dates
    )


def _amplitude(power: Array) -> Array:
    # Negative values stay negative, so that decibels are still seen for what they are.
    return np.asarray(np.sign(power) * np.sqrt(np.abs(power)))


def _incidence(theta: Array) -> Array:
    return np.pi / 2 - theta


def _look_east(theta: Array, phi: Array) -> Array:
    """Theta rises from the horizon, and phi turns from east towards north."""
    return np.asarray(np.cos(theta) * np.cos(phi))


def _look_north(theta: Array, phi: Array) -> Array:
    return np.asarray(np.cos(theta) * np.sin(phi))
