"""A layer that a product gives only by way of others."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from rasterio.windows import Window

from snowdepth.arrays import Array
from snowdepth.features.derivations import COMPONENT
from snowdepth.scenes.layer import Layer
from snowdepth.scenes.resampling import read_onto


@dataclass(eq=False)
class ComputedLayer(Layer):
    """A function of other layers' pixels, on the first one's grid."""

    function: Callable[..., Array]
    inputs: tuple[Layer, ...]

    def read(self, window: Window) -> Array:
        return self.function(*(read_onto(layer, self.grid, window) for layer in self.inputs))

    def read_components(self, window: Window) -> Array | None:
        masks = (layer for layer in self.inputs[1:] if layer.name == COMPONENT)
        return next((read_onto(layer, self.grid, window) for layer in masks), None)

    def with_corrections(self, names: Collection[str]) -> Self:
        first = self.inputs[0].with_corrections(names)
        return replace(self, provenance=first.provenance, inputs=(first, *self.inputs[1:]))

    def cached_bytes(self, metres: float) -> float:
        return sum(layer.cached_bytes(metres) for layer in self.inputs)

    def close(self) -> None:
        for layer in self.inputs:
            layer.close()


def computed(name: str, function: Callable[..., Array], first: Layer, *rest: Layer) -> Layer:
    """`function` must be a module's own, so that the layer can be pickled."""
    return ComputedLayer(
        name,
        first.file,
        first.grid,
        first.provenance,
        function,
        (first, *rest),
        is_classes=first.is_classes,
        circle=first.circle,
        to_ellipsoid=first.to_ellipsoid,
    )


def masked(layer: Layer, mask: Layer) -> Layer:
    """The layer, missing wherever the mask is 0 or missing."""
    return computed(layer.name, _where_set, layer, mask)


def _where_set(pixels: Array, mask: Array) -> Array:
    return np.where(np.abs(mask) > 0, pixels, np.nan)
