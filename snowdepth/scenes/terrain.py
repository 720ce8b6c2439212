"""The slope of the ground, and the angle at which the radar meets it."""

import math
from dataclasses import dataclass, replace

import numpy as np
from rasterio.windows import Window

from snowdepth.arrays import Array, Floats
from snowdepth.scenes.derived import Features
from snowdepth.scenes.grid import WGS84, Grid
from snowdepth.scenes.layer import LOOK_EAST, LOOK_NORTH, Layer
from snowdepth.scenes.scene import Scene

_INCIDENCE = "incidence_angle"


def gradient(features: Features, window: Window) -> tuple[Floats, Floats]:
    """The ground's rise for each metre to the true east, and to the true north (Horn 1981)."""
    grid, heights = features.scene.grid, features.around("elevation", window, 1)
    width, height = grid.pixel_size()
    across, down = _rise(heights) / width, _rise(heights.T).T / height
    if grid.crs.is_geographic:  # a degree of longitude shrinks towards the poles
        rows = np.r_[grid.height / 2, np.arange(*window.toranges()[0]) + 0.5]
        shrinking = np.cos(np.radians((grid.transform @ (grid.width / 2, rows))[1]))
        across *= shrinking[0] / shrinking[1:, None]
    (east_across, east_down), (north_across, north_down) = _compass(grid)
    return east_across * across + east_down * down, north_across * across + north_down * down


def _rise(heights: Floats) -> Floats:
    """For each pixel along the rows, without the margin. Beside a gap it looks to one side."""
    left, middle, right = heights[:, :-2], heights[:, 1:-1], heights[:, 2:]
    rise = (right - left) / 2
    for one_side in (right - middle, middle - left) if np.isnan(rise).any() else ():
        np.copyto(rise, one_side, where=np.isnan(rise))
    known = ~np.isnan(rise)
    total, weight = (x[:-2] + 2 * x[1:-1] + x[2:] for x in (np.where(known, rise, 0), known * 1.0))
    usable = (weight > 0) & ~np.isnan(middle[1:-1])
    mean: Floats = np.divide(total, weight, out=np.full_like(total, np.nan), where=usable)
    return mean


def _compass(grid: Grid) -> Floats:
    """The east and north parts of a step along a row and down a column, at the grid's centre."""
    columns, rows = np.array([[0, 1, 0], [0, 0, 1]]) + np.array([[grid.width], [grid.height]]) / 2
    longitude, latitude = grid.coordinates(columns, rows, WGS84)
    east = ((longitude[1:] - longitude[0] + 180) % 360 - 180) * math.cos(math.radians(latitude[0]))
    steps = np.array([east, latitude[1:] - latitude[0]])
    directions: Floats = steps / np.hypot(*steps)
    return directions


def local_incidence(east: Array, north: Array, eastward: Array, northward: Array) -> Array:
    """From the unit vector towards the sensor, and the ground's rise to the east and north."""
    up = np.sqrt(1 - east * east - north * north)
    cosine = (up - eastward * east - northward * north) / np.sqrt(1 + eastward**2 + northward**2)
    angle: Array = np.arccos(cosine.clip(-1, 1))
    return angle


@dataclass(eq=False)
class _LocalIncidence(Layer):
    features: Features

    def read(self, window: Window) -> Array:
        east, north = self.features.scene.read([LOOK_EAST, LOOK_NORTH], window)
        return local_incidence(east, north, *gradient(self.features, window))


def with_local_incidence(scene: Scene) -> Scene:
    """With `incidence_angle` taken to the slope, if it is not yet and the scene has the means."""
    if scene.incidence_is_local:
        return scene
    if "elevation" not in scene.layers or not {LOOK_EAST, LOOK_NORTH} <= scene.auxiliary.keys():
        flat = "Incidence is to flat ground. An elevation layer and a look vector would correct it."
        return replace(scene, notes=[*scene.notes, flat])
    scene.check(["elevation"])
    source = scene.layers["elevation"]
    local = _LocalIncidence(_INCIDENCE, source.file, scene.grid, scene.provenance, Features(scene))
    return replace(scene, layers=scene.layers | {_INCIDENCE: local})
