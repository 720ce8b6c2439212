"""Either side of a comparison: what a raster holds, for which days, and where it was trained."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress

import numpy as np
from pydantic import ValidationError

from snowdepth.arrays import Array
from snowdepth.features.quantities import TARGET
from snowdepth.inference.ground import Ground
from snowdepth.inference.origin import TrainingGround
from snowdepth.scenes.answering import GROUND_TAG, ground_grid
from snowdepth.scenes.grid import Grid
from snowdepth.scenes.layer import Layer
from snowdepth.scenes.map_layers import NO_DAY, MapSource
from snowdepth.scenes.snow_maps import SnowMap


class ScoredMap:
    def __init__(self, source: MapSource, stack: ExitStack) -> None:
        self._stack = stack
        self._open(source)
        self.file, self.tags = self._map.file, self._map.tags
        self.notes = self._map.notes
        # The day of each step's snow, and that from which a change is counted. NaT if unknown.
        self.days, self.first_day = np.array([NO_DAY]), NO_DAY
        if self._map.dates:
            self.days = np.array(self._map.dates, "M8[D]")
            self.first_day = self._map.first_day()
        elif self.name != TARGET:
            with suppress(ValueError):
                passes = np.array([x[:10] for x in self._map.layers[0].provenance.dates], "M8[D]")
                self.days = np.array([passes.max()])
                self.first_day = passes.min() if len(passes) > 1 else NO_DAY

    def _open(self, source: MapSource) -> None:
        self._map = SnowMap(source, self._stack)
        self.name, self.grid, self.simulated = self._map.name, self._map.grid, self._map.simulated

    def take_total(self) -> bool:
        """Turn from a season's change to its total SWE, if it has one."""
        if (total := self._map.total) is not None:
            self._open(total)
        return total is not None

    def layers(self, step: int) -> Sequence[Layer]:
        """The values, and then the lower and upper bounds if they are of this quantity."""
        return self._map.layers_at[step][: 3 if self.name in (TARGET, "swe_change") else 1]

    def training_ground(
        self, notes: list[str]
    ) -> tuple[Grid, Callable[[Array, Array], Array]] | None:
        """Its grid, and a test of whether positions on that are on it."""
        try:
            record = TrainingGround.model_validate_json(self.tags.get(GROUND_TAG, ""))
        except ValidationError:
            record = None
        if record and (cells := ground_grid(record, self.grid)):
            # A place that shares a pixel with a training row shares its answer.
            ground, near = Ground(record), self.grid.spacing / 2
            return cells, lambda columns, rows: ground.distance_at(columns, rows) <= near
        if "model" in self.tags:
            notes.append(
                "The map does not say where its model was trained. Any measurements that lie "
                "there make these scores too good."
            )
        return None

    @property
    def listed_days(self) -> str:
        return ", ".join(map(str, self.days))
