"""A scene's features by name: its own layers, and those derived from the ground around a pixel.

To add a kind, name it in snowdepth.features.derivations and give it a function in _KINDS.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

import numpy as np
from rasterio.windows import Window

from snowdepth.arrays import Array, Floats
from snowdepth.features.derivations import COMPONENT, GAUSSIAN_KINDS, PHASE, Derivation, Kind
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import Layer, is_wrapped
from snowdepth.scenes.scene import Scene
from snowdepth.scenes.smoothing import GaussianMean
from snowdepth.scenes.surroundings import read_around
from snowdepth.scenes.terrain import LOOK, gradient, local_incidence

# A gradient's step is the margin that each window is read with.
_LONGEST_STEP = 256  # pixels
# On a scrap of ground, phase is its own trend, and nothing is left of the snow. A scene's corner
# has a quarter of a Gaussian.
_LEAST_PHASE_WEIGHT = 0.12


class Features:
    """Any thread may read it, and it can be pickled. A layer of a derivation's name replaces it."""

    def __init__(self, scene: Scene, derivations: Iterable[Derivation] = ()) -> None:
        self.scene = scene
        self._derived = {each.name: each for each in derivations if each.name not in scene.layers}
        gaussians = [each for each in self._derived.values() if each.kind in GAUSSIAN_KINDS]
        self._means = {each: _gaussian_mean(scene, each) for each in gaussians}

    @property
    def layers(self) -> list[Layer]:
        return [*self.scene.layers.values(), *self.scene.auxiliary.values()]

    def check(self, names: Sequence[str]) -> None:
        """Scene.check, for every layer that these features come from."""
        sources = [self._derived[name].layer if name in self._derived else name for name in names]
        if PHASE in sources and COMPONENT in self.scene.auxiliary:
            sources.append(COMPONENT)
        if any(each.kind == "incidence" for each in self._derived.values() if each.name in names):
            sources += LOOK
        self.scene.check(list(dict.fromkeys(sources)))

    def read(self, names: Sequence[str], window: Window) -> Floats:
        """Shape (features, rows, columns), with NaN where missing."""
        pixels = np.empty((len(names), window.height, window.width))
        ground = _Ground(self, window)
        for plane, name in zip(pixels, names, strict=True):
            if derivation := self._derived.get(name):
                plane[:] = _KINDS[derivation.kind](ground, derivation)
            else:
                plane[:] = self.scene.read([name], window)[0]
        return pixels

    def mean(self, derivation: Derivation, window: Window) -> Floats:
        return self._means[derivation](window)

    def spread(self, derivation: Derivation, window: Window) -> Floats:
        return self._means[derivation].spread(window)

    def derivation(self, name: str) -> Derivation | None:
        return self._derived.get(name)


def _gaussian_mean(scene: Scene, derivation: Derivation) -> GaussianMean:
    name, layer = derivation.layer, scene.layers.get(derivation.layer)
    if layer and (layer.is_classes or layer.circle or is_wrapped(name)):
        raise SceneError(f"{layer} holds classes or directions, so it has no {derivation.name}.")
    if name != PHASE:
        return GaussianMean(scene, name, derivation.metres)
    regions = COMPONENT if COMPONENT in scene.auxiliary else None
    if derivation.kind != "local":
        return GaussianMean(scene, name, derivation.metres, regions)
    return GaussianMean(scene, name, derivation.metres, regions, _LEAST_PHASE_WEIGHT)


class _Ground:
    """One window, whose layers and gradients are worked out once for all its features."""

    def __init__(self, features: Features, window: Window) -> None:
        self._scene, self._window = features.scene, window
        self._pixels = cache(partial(read_around, self._scene, window=window))
        self._gradient = cache(partial(gradient, self._scene, window))
        self.mean = partial(features.mean, window=window)

    def local(self, derivation: Derivation) -> Floats:
        return self._pixels(derivation.layer) - self.mean(derivation)

    def slope(self, derivation: Derivation) -> Array:
        east, north = self._rises(derivation)
        return np.asarray(np.arctan(np.sqrt(east * east + north * north)))

    def facing(self, derivation: Derivation, axis: int) -> Array:
        """A part of the ground's unit normal. Unlike aspect's own, it fades to 0 on the flat."""
        east, north = rises = self._rises(derivation)
        return np.asarray(-rises[axis] / np.sqrt(1 + east * east + north * north))

    def incidence(self, derivation: Derivation) -> Array:
        return local_incidence(*self._scene.read(LOOK, self._window), *self._rises(derivation))

    def _rises(self, derivation: Derivation) -> Array:
        spacing = self._scene.grid.spacing
        if (step := max(1, round(derivation.metres / spacing))) > _LONGEST_STEP:
            raise SceneError(
                f"{derivation.name} spans {step:,} pixels of {spacing:g} m, and the most is "
                f"{_LONGEST_STEP}. Name fewer metres, or work on larger pixels."
            )
        return self._gradient(step)


_KINDS: dict[Kind, Callable[[_Ground, Derivation], Array]] = {
    "mean": lambda ground, derivation: ground.mean(derivation),
    "local": _Ground.local,
    "slope": _Ground.slope,
    "eastness": partial(_Ground.facing, axis=0),
    "northness": partial(_Ground.facing, axis=1),
    "incidence": _Ground.incidence,
}
