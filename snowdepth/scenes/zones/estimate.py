"""From the covered part of a zone to the whole of it, with a 90% interval.

docs/basins.md gives the method in words, and benchmarks/basin_intervals.py tests its settings.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from snowdepth.arrays import Array, Floats
from snowdepth.scenes.zones.footprint import Footprint
from snowdepth.scenes.zones.tally import ACROSS, BLOCKS, Sums, Tally, block_side

LEAST_COVERED = 0.25
# How far the mean of extrapolated ground may be wrong, in covered standard deviations.
_EXTRAPOLATION_ERROR = 2.0


class ErrorModel(NamedTuple):
    """Two pixels' errors correlate by `shared + (1 - shared) * exp(-distance / reach)`."""

    shared: float
    reach: float = 2000.0  # m
    # How far the mean of withheld ground may lie from its fill, in covered standard deviations.
    unlike: float = 1.5
    # Snow that deepens towards the gaps may go on deepening in them. So on that side the bound
    # moves out by this many times the fill's rise over the covered mean, up to `unlike` again.
    onward: float = 6.0


OF_DEPTH = ErrorModel(shared=0.1)
# One offset and one sky lie over a whole basin, so nothing is taken to average away.
OF_RETRIEVAL = ErrorModel(shared=1.0)


class Total(NamedTuple):
    area_m2: float
    covered_share: float
    mean: float = math.nan
    covered_volume_m3: float = 0.0
    volume_m3: float = math.nan
    lower_m3: float = math.nan
    upper_m3: float = math.nan


class Estimator:
    """For one zone."""

    def __init__(self, tally: Tally, zone: Footprint, errors: ErrorModel, is_signed: bool) -> None:
        self._sums, self._errors, self._is_signed = tally.sums, errors, is_signed
        self._has_height = tally.cells >= BLOCKS
        blocks, self._block = np.unique(tally.cells % BLOCKS, return_inverse=True)
        block_metres = block_side(zone) * np.array(zone.grid.pixel_size())
        places = np.column_stack([blocks % ACROSS, blocks // ACROSS]) * block_metres
        apart = cdist(places, places)
        self._correlation = errors.shared + (1 - errors.shared) * np.exp(-apart / errors.reach)
        # A power above 2 keeps the many far blocks from outweighing the few near ones.
        self._nearness = 1 / np.square(np.square(apart / block_metres.mean()) + 0.5)

    def totals(self, step: int, groups: list[Array]) -> list[Total]:
        """For each group of cells, such as an elevation band."""
        sums = Sums(*self._sums[:, step].T)
        filled = self._filled(sums) if sums.covered.any() else sums.covered
        return [self._total(sums, filled, cells) for cells in groups]

    def _by_block(self, amounts: Floats, cells: Array | slice = slice(None)) -> Floats:
        return np.asarray(np.bincount(self._block[cells], amounts[cells], len(self._nearness)))

    def _filled(self, sums: Sums) -> Floats:
        """Each cell's withheld volume: the trend with height, plus what nearby ground adds."""
        withheld = np.maximum(sums.area - sums.covered, 0)
        covered_trend, withheld_trend = self._trend(sums, withheld)
        about_trend = np.einsum("ij,j", self._nearness, self._by_block(sums.value - covered_trend))
        nearby = about_trend / np.einsum("ij,j", self._nearness, self._by_block(sums.covered))
        filled: Floats = withheld * nearby[self._block] + withheld_trend
        return filled if self._is_signed else np.maximum(filled, 0)

    def _trend(self, sums: Sums, withheld: Floats) -> tuple[Floats, Floats]:
        """The volume that a straight line in height adds to the covered and the withheld ground."""
        known = self._has_height
        if not (area := sums.covered[known].sum()):
            return 0 * withheld, 0 * withheld
        middle = sums.height.sum() / area
        # The added 10 m of spread keep level ground from giving a steep line.
        variance = sums.height_squared.sum() / area - middle**2 + 10**2
        slope = (sums.height_value.sum() - middle * sums.value[known].sum()) / area / variance
        above = (
            sums.height - middle * sums.covered,
            sums.all_height - sums.height - middle * withheld,
        )
        return slope * known * above[0], slope * known * above[1]

    def _total(self, sums: Sums, filled: Floats, cells: Array) -> Total:
        whole = Sums(*(each[cells].sum() for each in sums))
        area, covered, measured = float(whole.area), float(whole.covered), float(whole.value)
        if not covered:
            return Total(area, 0.0)
        mean, withheld, fill = measured / covered, max(area - covered, 0), filled[cells].sum()
        if covered < LEAST_COVERED * area:
            return Total(area, covered / area, mean, measured)
        deviation = math.sqrt(max(float(whole.value_squared) / covered - mean**2, 0))
        of_guesses = _EXTRAPOLATION_ERROR * deviation * float(whole.extrapolated)
        # Ground is withheld for being steep, forested or unlike the rest, so its difference from
        # the rest is one bias, which does not average away either.
        unlike, rise = self._errors.unlike * deviation * withheld, fill - mean * withheld

        def margin(sign: int, half_widths: Floats, most_of_gaps: float = math.inf) -> float:
            # The fill comes from the map, so it has the map's errors too.
            widths = self._by_block(half_widths, cells) * (area / covered)
            of_map = math.sqrt(np.einsum("i,ij,j", widths, self._correlation, widths))
            # Against the rise, the gaps may be like the covered mean after all.
            of_gaps = min(unlike + max(-sign * rise, 0), most_of_gaps)
            onward = min(self._errors.onward * max(sign * rise, 0), unlike, most_of_gaps - of_gaps)
            return math.hypot(of_map, of_gaps + of_guesses) + onward

        volume = measured + fill
        if self._is_signed:
            lower = volume - margin(-1, sums.half_width)
        else:
            # Neither mapped nor withheld ground can hold less than no snow.
            down = margin(-1, np.clip(sums.value, 0, sums.half_width), most_of_gaps=fill)
            lower = max(measured + (fill - down), min(volume, 0))
        upper = volume + margin(1, sums.half_width)
        return Total(area, covered / area, mean, measured, volume, lower, upper)
