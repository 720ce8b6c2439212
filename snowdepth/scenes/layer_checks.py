"""A look at a layer before the long work: is it in the right place, and in the right unit?"""

import math
import random

import numpy as np
from rasterio.windows import Window, subdivide

from snowdepth.arrays import Array
from snowdepth.errors import FeatureError
from snowdepth.features.checks import ColumnCheck, check_depths
from snowdepth.features.quantities import TARGET
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import Grid
from snowdepth.scenes.layer import WRAPPED_PHASE, Layer, is_wrapped

_PATCH_SHAPE = (16, 512)
_SCATTERED_PATCHES = 48
_ENOUGH_VALUES = 100_000
_TURN = 2 * math.pi
# A wrong CRS, such as the next UTM zone, moves a raster further than this.
_NEARBY = 150_000  # m


def survey(layer: Layer, grid: Grid, grid_source: Layer) -> float:
    """Read scattered patches of the layer's own pixels, and more of them while in doubt.

    Returns the mean of what was read.
    """
    if (shared := layer.grid.overlap(grid)) is None:
        raise SceneError(
            f"{layer} does not overlap {grid_source}: the first lies {layer.grid.whereabouts()}, "
            f"the second {grid.whereabouts()}. {_why_apart(layer.grid, grid)}"
        )
    units, wrapping, seen = ColumnCheck([layer.name]), _Wrapping(), 0
    is_phase, depths, total = layer.name == "unwrapped_phase", [], 0.0
    for count, patch in enumerate(_patches(shared), 1):
        pixels = layer.read(patch)
        if np.iscomplexobj(pixels):
            return math.nan
        values = pixels[~np.isnan(pixels)].astype(np.float64)
        seen, total = seen + len(values), total + float(values.sum())
        units.add(values[None])
        if layer.name == TARGET:
            depths.append(values)
        if len(values):
            wrapping.add(pixels)
        in_doubt = seen < _ENOUGH_VALUES or (is_phase and wrapping.is_undecided)
        if count >= _SCATTERED_PATCHES and not in_doubt:
            break
    try:
        units.verify([layer.unit_factor])
        if depths:
            check_depths(np.concatenate(depths), layer.unit_factor)
    except FeatureError as error:
        raise FeatureError(
            f"In the pixels read from {layer.file}, {error}", error.features
        ) from None
    if is_phase and wrapping.is_evident:
        raise FeatureError(
            f"{layer.file} looks like wrapped phase: it spans one turn, and jumps by a turn "
            f"between neighbours. Unwrap it first, or name the layer {WRAPPED_PHASE}.",
            [layer.name],
        )
    if is_wrapped(layer.name) and not wrapping.is_within_a_turn:
        raise FeatureError(
            f"{layer.file} runs from {wrapping.low:.4g} to {wrapping.high:.4g}, so it is not "
            "wrapped phase in radians. Convert it, or if it is unwrapped, name it unwrapped_phase.",
            [layer.name],
        )
    return total / seen if seen else math.nan


def _why_apart(one: Grid, other: Grid) -> str:
    centre = one.positions_on(other, np.array([one.width / 2]), np.array([one.height / 2]))[:, 0]
    offset = (centre - (other.width / 2, other.height / 2)) * other.pixel_size()
    if (metres := math.hypot(*offset)) < _NEARBY:
        return f"Their centres are {metres / 1000:.3g} km apart, so they show different ground."
    return "If they show the same ground, one has a wrong CRS."


def _patches(window: Window) -> list[Window]:
    """Some at random, then the rest in the order that files are quickest to read in."""
    patches = subdivide(window, *_PATCH_SHAPE)
    chosen = set(
        random.Random(0).sample(range(len(patches)), min(len(patches), _SCATTERED_PATCHES))
    )
    return [patches[each] for each in sorted(range(len(patches)), key=lambda n: n not in chosen)]


class _Wrapping:
    """Wrapped phase fills -pi to pi or 0 to 2 pi, and leaps from one end to the other."""

    def __init__(self) -> None:
        self.low, self.high, self._leaps = math.inf, -math.inf, False

    def add(self, pixels: Array) -> None:
        self.low = min(self.low, float(np.nanmin(pixels)))
        self.high = max(self.high, float(np.nanmax(pixels)))
        self._leaps |= any((np.abs(np.diff(pixels, axis=a)) > 0.75 * _TURN).any() for a in (0, 1))

    @property
    def is_within_a_turn(self) -> bool:
        return any(
            self.low > start - 0.01 and self.high < start + _TURN + 0.01 for start in (-math.pi, 0)
        )

    @property
    def is_evident(self) -> bool:
        return self.is_within_a_turn and self._leaps and self.high - self.low > 0.97 * _TURN

    @property
    def is_undecided(self) -> bool:
        return self.is_within_a_turn and not self.is_evident
