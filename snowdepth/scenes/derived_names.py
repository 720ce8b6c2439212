"""The derivations that a user's words stand for, on a given scene."""

from collections.abc import Sequence

from snowdepth.features.derivations import (
    ELEVATION,
    GAUSSIAN_KINDS,
    Derivation,
    Kind,
    derivation_named,
)
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import identify_layer
from snowdepth.scenes.scene import Scene
from snowdepth.scenes.terrain import has_look_vector
from snowdepth.wording import option

# Of topographic position. Chosen by validation within the middle third of the Lakes basin.
POSITION_METRES = (30, 100, 300, 1000)
# A narrower Gaussian hardly reaches the next pixel.
_LEAST_PIXELS = 0.5
_OF_GRADIENT: dict[str, tuple[Kind, ...]] = {
    "slope": ("slope",),
    "aspect": ("eastness", "northness"),
    "eastness": ("eastness",),
    "northness": ("northness",),
    "local_incidence": ("incidence",),
}


def derivations_for(scene: Scene, asked: str | Sequence[str]) -> list[Derivation]:
    """Each of `asked` may hold several names, between commas."""
    words = ",".join([asked] if isinstance(asked, str) else asked).casefold().split(",")
    names = [word.strip().replace("-", "_").replace(" ", "_") for word in words]
    derivations = list(dict.fromkeys(x for name in names if name for x in _meaning(scene, name)))
    for each in derivations:
        if each.layer not in scene.layers:
            raise SceneError(
                f"{each.name} is derived from {each.layer}, and the scene has only "
                f"{', '.join(scene.layers)}. Add {option('layers', {each.layer: 'FILE'})}."
            )
        if each.kind == "incidence" and not has_look_vector(scene):
            raise SceneError(
                "Local incidence needs a look vector. NISAR and HyP3 products have one; with "
                "rasters, add the layers look_east and look_north."
            )
        if each.kind in GAUSSIAN_KINDS and each.metres < _LEAST_PIXELS * scene.grid.spacing:
            raise SceneError(
                f"{each.name} is too narrow for pixels of {scene.grid.spacing:g} m. Name "
                f"{_LEAST_PIXELS * scene.grid.spacing:g} m or more."
            )
    return [each for each in derivations if each.name not in scene.layers]


def _meaning(scene: Scene, name: str) -> list[Derivation]:
    spacing = scene.grid.spacing
    if name == "terrain":
        parts = ["slope", "aspect", "position", *["local_incidence"] * has_look_vector(scene)]
        return [each for part in parts for each in _meaning(scene, part)]
    if name == "position":
        wide = (metres for metres in POSITION_METRES if metres >= _LEAST_PIXELS * spacing)
        return [Derivation(layer=ELEVATION, kind="local", metres=metres) for metres in wide]
    if name in _OF_GRADIENT:
        step = min(max(1, round(spacing)), 99_999)
        return [Derivation(layer=ELEVATION, kind=kind, metres=step) for kind in _OF_GRADIENT[name]]
    layer, *rest = name.rsplit("_", 2)
    if derivation := derivation_named("_".join([identify_layer(layer)[0], *rest])):
        return [derivation]
    raise SceneError(
        f"{option('derive')} does not know {name[:60]!r}. It takes terrain, position, "
        f"{', '.join(_OF_GRADIENT)}, or a layer with a kind and a width, as in "
        "vegetation_height_mean_100m and elevation_local_200m."
    )
