"""What features cannot show: whether rows are of a model's interferogram, and near its ground.

Tables, requests, DataFrames and maps all pass through here.
"""

import math
from typing import NamedTuple

import numpy as np

from snowdepth.answers import Answers, Status
from snowdepth.arrays import Array, Floats
from snowdepth.features.derivations import COMPONENT, holds_offset
from snowdepth.features.provenance import Provenance
from snowdepth.features.quantities import find_column, identify
from snowdepth.inference.causes import Cause
from snowdepth.inference.ground import Ground
from snowdepth.inference.manifest import Manifest
from snowdepth.inference.origin import TrainedPair
from snowdepth.kernels.jit import kernel
from snowdepth.tables.coordinates import coordinate_columns
from snowdepth.tables.row_scenes import PAIR_LABELS, row_scenes
from snowdepth.tables.table import Table, remembered
from snowdepth.tables.values import read_column

_OK, _OUTSIDE = int(Status.OK), int(Status.OUTSIDE)


class Situation(NamedTuple):
    """One entry a row, or None where nothing is known."""

    foreign: Array | None = None  # the Cause, if it is of another interferogram or phase offset
    distance: Floats | None = None  # m from the training ground


class Guard:
    def __init__(self, manifest: Manifest) -> None:
        self.ground = Ground(manifest.ground) if manifest.ground else None
        self.pairs = manifest.trained_pairs
        self.minds_offsets = any(map(holds_offset, manifest.feature_names))
        self._growth = manifest.ground.growth / 1000 if manifest.ground else 0.0
        # Beyond this, an interval would grow by more than the whole range of training depths.
        depth_range = manifest.target.max - manifest.target.min
        self._farthest = depth_range**2 / self._growth if self._growth else math.inf

    def candidates(self, scene: Provenance) -> list[TrainedPair]:
        """The model's pairs that a scene's labels do not rule out."""
        return [pair for pair in self.pairs if not scene.differs_from(pair.scene)]

    def situate(self, table: Table) -> Situation | None:
        """None, and quickly, for a table that says nothing of its rows but their features."""
        is_labelled, has_components = _labels(table.names)
        foreign = distance = None
        if is_labelled:
            scenes, of_row = row_scenes(table)
            is_other = np.array([not self.candidates(scene) for scene in scenes])[of_row]
            foreign = is_other * Cause.OTHER_PAIR
        if has_components and self.minds_offsets and (trained := self.pairs[0].components):
            match = find_column(table.names, COMPONENT)
            codes = read_column(table, match.column) if match else np.full(table.rows, np.nan)
            untrained = ~(np.isin(codes, trained) | np.isnan(codes)) * Cause.OTHER_COMPONENT
            foreign = untrained if foreign is None else np.where(foreign, foreign, untrained)
        if self.ground:
            for _, places in coordinate_columns(table, [self.ground.record.axes]):
                distance = self.ground.distance(places)
        if foreign is not None and not foreign.any():
            foreign = None
        return None if foreign is None and distance is None else Situation(foreign, distance)

    def is_too_far(self, distance: Floats) -> Array:
        return distance > self._farthest

    def apply(self, answers: Answers, situation: Situation, extrapolate: bool) -> None:
        """Widen intervals away from the training ground, and set foreign rows outside, in place."""
        depth, lower, upper, status = answers
        if situation.distance is not None:
            _widen(depth, lower, upper, status, situation.distance, self._growth, self._farthest)
        if situation.foreign is not None:
            status[(situation.foreign != 0) & (status == _OK)] = _OUTSIDE
        if not extrapolate:
            withheld = np.flatnonzero(status == _OUTSIDE)
            depth[withheld] = lower[withheld] = upper[withheld] = np.nan


@remembered
def _labels(names: tuple[str, ...]) -> tuple[bool, bool]:
    canonical = {identify(name)[0] for name in names}
    return not canonical.isdisjoint(PAIR_LABELS), COMPONENT in canonical


@kernel
def _widen(
    depth: Floats,
    lower: Floats,
    upper: Floats,
    status: Array,
    distance: Floats,
    growth: float,
    farthest: float,
) -> None:
    for row in range(len(depth)):
        added = growth * distance[row]
        if added > 0 and depth[row] >= 0:
            half = math.sqrt((upper[row] - depth[row]) ** 2 + added)
            lower[row] = max(np.rint((depth[row] - half) * 1e6) / 1e6, 0.0)
            upper[row] = np.rint((depth[row] + half) * 1e6) / 1e6
            if distance[row] > farthest:
                status[row] = _OUTSIDE
