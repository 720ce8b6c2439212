"""The slope of the ground, and the angle at which the radar meets it."""

import math
from dataclasses import dataclass, replace

import numpy as np
from rasterio.windows import Window

from snowdepth.arrays import Array, Floats
from snowdepth.features.derivations import ELEVATION
from snowdepth.kernels.jit import inlined, kernel
from snowdepth.scenes.grid import pixel_sides
from snowdepth.scenes.layer import LOOK_EAST, LOOK_NORTH, Layer
from snowdepth.scenes.scene import Scene
from snowdepth.scenes.surroundings import read_around

LOOK = (LOOK_EAST, LOOK_NORTH)
_INCIDENCE = "incidence_angle"


def gradient(scene: Scene, window: Window, step: int = 1) -> Array:
    """The ground's rise for each metre to the true east, and to the true north (Horn 1981).

    It is taken from heights that are `step` pixels apart.
    """
    grid, heights = scene.grid, read_around(scene, ELEVATION, window, step)
    stretch = np.ones(window.height)
    if grid.crs.is_geographic:  # a degree of longitude shrinks towards the poles
        rows = np.r_[grid.height / 2, np.arange(*window.toranges()[0]) + 0.5]
        shrinking = np.cos(np.radians((grid.transform @ (grid.width / 2, rows))[1]))
        stretch = shrinking[0] / shrinking[1:]
    to_compass = np.ascontiguousarray(np.linalg.inv(step * pixel_sides(grid)))
    return _horn(heights, step, to_compass, stretch)


@inlined
def _rise(before: float, middle: float, after: float, weight: float) -> tuple[float, float]:
    """The weighted rise for each step, and its weight. Beside a gap it looks to one side."""
    rise = (after - before) / 2
    if math.isnan(rise):
        rise = middle - before if math.isnan(after) else after - middle
    return (0.0, 0.0) if math.isnan(rise) else (weight * rise, weight)


@kernel
def _horn(heights: Floats, step: int, to_compass: Floats, stretch: Floats) -> Array:
    rises = np.empty((2, heights.shape[0] - 2 * step, heights.shape[1] - 2 * step), np.float32)
    for row in range(rises.shape[1]):
        top, middle, bottom = heights[row], heights[row + step], heights[row + 2 * step]
        for left in range(rises.shape[2]):
            centre, right = left + step, left + 2 * step
            a, i = _rise(top[left], top[centre], top[right], 1.0)
            b, j = _rise(middle[left], middle[centre], middle[right], 2.0)
            c, k = _rise(bottom[left], bottom[centre], bottom[right], 1.0)
            across = math.nan if math.isnan(middle[centre]) else (a + b + c) / (i + j + k)
            a, i = _rise(top[left], middle[left], bottom[left], 1.0)
            b, j = _rise(top[centre], middle[centre], bottom[centre], 2.0)
            c, k = _rise(top[right], middle[right], bottom[right], 1.0)
            down = (a + b + c) / (i + j + k)
            east = to_compass[0, 0] * across + to_compass[0, 1] * down
            rises[0, row, left] = east * stretch[row]
            rises[1, row, left] = to_compass[1, 0] * across + to_compass[1, 1] * down
    return rises


def has_look_vector(scene: Scene) -> bool:
    return set(LOOK) <= scene.auxiliary.keys()


def local_incidence(east: Array, north: Array, eastward: Array, northward: Array) -> Array:
    """From the unit vector towards the sensor, and the ground's rise to the east and north."""
    up = np.sqrt(1 - east * east - north * north)
    cosine = (up - eastward * east - northward * north) / np.sqrt(1 + eastward**2 + northward**2)
    angle: Array = np.arccos(cosine.clip(-1, 1))
    return angle


@dataclass(eq=False)
class _LocalIncidence(Layer):
    scene: Scene

    def read(self, window: Window) -> Array:
        east, north = self.scene.read(LOOK, window)
        return local_incidence(east, north, *gradient(self.scene, window))


def with_local_incidence(scene: Scene) -> Scene:
    """With `incidence_angle` taken to the slope, if it is not yet and the scene has the means."""
    if scene.incidence_is_local:
        return scene
    if ELEVATION not in scene.layers or not has_look_vector(scene):
        flat = "Incidence is to flat ground. An elevation layer and a look vector would correct it."
        return replace(scene, notes=[*scene.notes, flat])
    scene.check([ELEVATION])
    source = scene.layers[ELEVATION]
    local = _LocalIncidence(_INCIDENCE, source.file, scene.grid, scene.provenance, scene)
    return replace(scene, layers=scene.layers | {_INCIDENCE: local})
