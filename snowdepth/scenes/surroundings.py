"""A window of a layer, with the pixels around it."""

import numpy as np
from rasterio.windows import Window

from snowdepth.arrays import Floats
from snowdepth.features.quantities import quantity
from snowdepth.scenes.scene import Scene


def read_around(scene: Scene, layer: str, window: Window, margin: int = 0) -> Floats:
    """With `margin` more pixels on each side. NaN if impossible, or past the scene's edge."""
    left, top, width, height = window.flatten()
    wide = Window(left - margin, top - margin, width + 2 * margin, height + 2 * margin)
    part, known = wide.intersection(scene.grid.whole), quantity(layer)
    pixels: Floats = scene.read([layer], part)[0]
    pixels[(pixels < known.low) | (pixels > known.high)] = np.nan
    beyond = np.abs(np.subtract(wide.toranges(), part.toranges()))
    return np.pad(pixels, beyond, constant_values=np.nan) if beyond.any() else pixels
