"""Named layers, seen on one grid."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Self

import numpy as np
from rasterio.windows import Window

from snowdepth.arrays import Floats
from snowdepth.display import card
from snowdepth.errors import MissingFeaturesError
from snowdepth.features.provenance import Provenance
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import WGS84, Grid
from snowdepth.scenes.layer import AUXILIARY, WRAPPED_PHASE, Layer, LayerSource, identify_layer
from snowdepth.scenes.layer_checks import survey
from snowdepth.scenes.readers.inputs import PRODUCTS, ProductSource, open_inputs
from snowdepth.scenes.resampling import read_onto
from snowdepth.tables.coordinates import DEGREES
from snowdepth.wording import option

# The first of these that a scene has sets its grid, so the order of the layers does not.
_RADAR = ("unwrapped_phase", WRAPPED_PHASE, "coherence", "amplitude")
# Up to this ratio of pixel sizes, resampling would blur more than it would average.
_ALIKE_SPACING = 1.2


@dataclass
class Scene:
    """Layers are warped onto `grid` as they are read. Nothing is held in memory."""

    layers: dict[str, Layer]
    grid: Grid
    grid_source: Layer
    provenance: Provenance
    notes: list[str]
    absent: dict[str, str]
    # Those of AUXILIARY that the scene has. `read` gives them only when they are named.
    auxiliary: dict[str, Layer] = field(default_factory=dict)

    @property
    def passes(self) -> tuple[datetime, datetime] | None:
        """The reference and the secondary pass, in UTC. A day without a time is its midnight."""
        try:
            reference, secondary = (
                time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
                for time in map(datetime.fromisoformat, self.provenance.dates)
            )
        except ValueError:
            return None
        return reference, secondary

    @property
    def incidence_is_local(self) -> bool:
        """Whether it has an `incidence_angle` to the slope, as a plain raster is taken to be."""
        incidence = self.layers.get("incidence_angle")
        return incidence is not None and not incidence.to_ellipsoid

    @property
    def files(self) -> list[str]:
        return [layer.file for layer in (self.layers | self.auxiliary).values()]

    @property
    def has_chosen_spacing(self) -> bool:
        return self.grid is not self.grid_source.grid

    def coarsened_to(self, metres: float | None) -> Self:
        """On pixels of this size, or on the radar's own if those are about as large or larger."""
        grid = self.grid_source.grid
        if metres and metres == self.grid.spacing:
            return self
        if metres and metres > _ALIKE_SPACING * grid.spacing:
            grid = grid.with_spacing(metres)
        provenance = self.provenance.model_copy(update={"grid_spacing": grid.spacing})
        return replace(self, grid=grid, provenance=provenance)

    def with_corrections(self, names: Collection[str]) -> Self:
        """The scene with just these screens subtracted from its phase, as a model's record says.

        A screen that the product does not hold cannot be, so the new scene's
        `provenance.corrections` says what was. Closing either scene closes the files of both.
        """
        layers = {name: layer.with_corrections(names) for name, layer in self.layers.items()}
        provenance = self.provenance.model_copy(update={"corrections": _corrections(layers)})
        return replace(self, layers=layers, provenance=provenance)

    def read(self, names: Sequence[str] | None = None, window: Window | None = None) -> Floats:
        """Shape (layers, rows, columns), in canonical units with NaN where missing."""
        names = list(self.layers) if names is None else names
        window = window or self.grid.whole
        self.require(names)
        pixels = np.empty((len(names), window.height, window.width))
        for plane, name in zip(pixels, names, strict=True):
            if layer := self._find(name):
                plane[:] = read_onto(layer, self.grid, window)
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
        self.require(names)
        for name, layer in (self.layers | self.auxiliary).items():
            # NISAR's cubes are read at the elevation layer's heights.
            if name in names or (name == "elevation" and self.provenance.sensor == "NISAR"):
                survey(layer, self.grid, self.grid_source)

    def _find(self, name: str) -> Layer | None:
        # A model may name an auxiliary layer as a feature, under any of its spellings.
        return self.layers.get(name) or self.auxiliary.get(identify_layer(name)[0])

    def require(self, names: Sequence[str]) -> None:
        # A model may have been trained on the coordinates that `sample` wrote.
        derived = (*DEGREES, *(("x", "y") if self.grid.is_in_metres else ()))
        if lacking := [name for name in names if name not in derived and not self._find(name)]:
            reasons = "".join(f" {self.absent[name]}" for name in lacking if name in self.absent)
            layer = option("layers", {lacking[0]: "FILE"})
            raise MissingFeaturesError(
                f"The scene lacks {', '.join(lacking)}.{reasons} It has "
                f"{', '.join(self.layers)}. Add {layer}, or "
                "train a model on the layers that it has.",
                lacking,
            )

    def _repr_html_(self) -> str:
        grid, layers = self.grid, self.layers | self.auxiliary
        facts = {
            "pixels": f"{grid.height:,} rows by {grid.width:,} columns, of {grid.spacing:g} m",
            "place": grid.whereabouts(),
            "interferogram": self.provenance.interferogram(),
            "layers": {name: layer.file for name, layer in layers.items()},
        }
        return card("SIMULATED scene" if self.provenance.simulated else "Scene", self.notes, facts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        for layer in (self.layers | self.auxiliary).values():
            layer.close()


def open_scene(
    *products: ProductSource,
    layers: Mapping[str, LayerSource] | None = None,
    spacing: float | None = None,
    corrections: Collection[str] | None = None,
) -> Scene:
    """Open radar products, and rasters by feature name.

    A product is a UAVSAR `.ann`, a NISAR `.h5`, a HyP3 folder or zip, or a folder of GeoTIFFs named
    for their layers. A raster is FILE or FILE:BAND, and replaces a product's layer of the same
    name. The grid is the radar's, or else the first layer's; `spacing` changes its pixels to that
    many metres. `corrections` names the screens to subtract from a GUNW's phase: by default all
    that it holds, and with `[]` none.

    An xarray Dataset is a product too, and a DataArray is a raster.
    """
    opened = open_inputs(products, layers or {}, corrections)
    features = {layer.name: layer for layer in opened.layers if layer.name not in AUXILIARY}
    if not features:
        raise SceneError(f"Give {PRODUCTS}, or at least one {option('layers', {'NAME': 'FILE'})}.")
    source = features[next(name for name in (*_RADAR, *features) if name in features)]
    grid = source.grid if spacing is None else source.grid.with_spacing(spacing)
    auxiliary = {layer.name: layer for layer in opened.layers if layer.name in AUXILIARY}
    provenance = _provenance(features, grid)
    return Scene(features, grid, source, provenance, opened.notes, opened.absent, auxiliary)


def _provenance(layers: dict[str, Layer], grid: Grid) -> Provenance:
    """The interferogram is the phase layer's; without phase, that of the first layer with one."""
    phases = [layers[name] for name in ("unwrapped_phase", WRAPPED_PHASE) if name in layers]
    known = [each.provenance for each in (*phases, *layers.values())]
    first = next((each for each in known if each.sensor or each.dates), Provenance())
    simulated = any(layer.provenance.simulated for layer in layers.values())
    return first.model_copy(
        update={
            "grid_spacing": grid.spacing,
            "wavelength": known[0].wavelength or first.wavelength,
            "corrections": _corrections(layers),
            "simulated": simulated,
        }
    )


def _corrections(layers: dict[str, Layer]) -> tuple[str, ...]:
    phase = layers.get("unwrapped_phase")
    return phase.provenance.corrections if phase else ()
