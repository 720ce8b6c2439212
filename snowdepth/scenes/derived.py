"""A scene's features by name: its own layers, and those derived from the ground around a pixel.

To add a kind, name it in snowdepth.features.derivations and give it a function in _KINDS.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from rasterio.windows import Window

from snowdepth.arrays import Floats
from snowdepth.features.derivations import COMPONENT, PHASE, Derivation, Kind
from snowdepth.features.quantities import quantity
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import Layer, is_wrapped
from snowdepth.scenes.scene import Scene
from snowdepth.scenes.smoothing import GaussianMean

# On a scrap of ground, phase is its own trend, and nothing is left of the snow. A scene's corner
# has a quarter of a Gaussian.
_LEAST_PHASE_WEIGHT = 0.12


class Features:
    """Any thread may read it, and it can be pickled. A layer of a derivation's name replaces it."""

    def __init__(self, scene: Scene, derivations: Iterable[Derivation] = ()) -> None:
        self.scene = scene
        self._derived = {each.name: each for each in derivations if each.name not in scene.layers}
        self._means = {each: _gaussian_mean(scene, each) for each in self._derived.values()}

    @property
    def layers(self) -> list[Layer]:
        return [*self.scene.layers.values(), *self.scene.auxiliary.values()]

    def check(self, names: Sequence[str]) -> None:
        """Scene.check, for every layer that these features come from."""
        sources = [self._derived[name].layer if name in self._derived else name for name in names]
        if PHASE in sources and COMPONENT in self.scene.auxiliary:
            sources.append(COMPONENT)
        self.scene.check(list(dict.fromkeys(sources)))

    def read(self, names: Sequence[str], window: Window) -> Floats:
        """Shape (features, rows, columns), with NaN where missing."""
        pixels = np.empty((len(names), window.height, window.width))
        for plane, name in zip(pixels, names, strict=True):
            if derivation := self._derived.get(name):
                plane[:] = _KINDS[derivation.kind](self, derivation, window)
            else:
                plane[:] = self.scene.read([name], window)[0]
        return pixels

    def around(self, layer: str, window: Window, margin: int = 0) -> Floats:
        """With `margin` more pixels on each side. NaN if impossible, or past the scene's edge."""
        left, top, width, height = window.flatten()
        wide = Window(left - margin, top - margin, width + 2 * margin, height + 2 * margin)
        part, known = wide.intersection(self.scene.grid.whole), quantity(layer)
        pixels: Floats = self.scene.read([layer], part)[0]
        pixels[(pixels < known.low) | (pixels > known.high)] = np.nan
        beyond = np.abs(np.subtract(wide.toranges(), part.toranges()))
        return np.pad(pixels, beyond, constant_values=np.nan) if margin else pixels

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


def _local(features: Features, derivation: Derivation, window: Window) -> Floats:
    return features.around(derivation.layer, window) - features.mean(derivation, window)


_KINDS: dict[Kind, Callable[[Features, Derivation, Window], Floats]] = {
    "mean": Features.mean,
    "local": _local,
}
