"""Either side of a comparison: what a raster holds, for which days, and where it was trained."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress

import h5netcdf
import numpy as np
import pandas as pd
from pydantic import ValidationError

from snowdepth.arrays import Array
from snowdepth.features.quantities import TARGET
from snowdepth.inference.ground import Ground
from snowdepth.inference.origin import TrainingGround
from snowdepth.scenes.answering import GROUND_TAG, ground_grid
from snowdepth.scenes.grid import Grid
from snowdepth.scenes.layer import File, Layer
from snowdepth.scenes.snow_maps import SnowMap

NO_DAY: np.datetime64 = np.datetime64("NaT", "D")


class ScoredMap:
    """`source` is as for SnowMap."""

    def __init__(self, source: File, stack: ExitStack) -> None:
        self._stack = stack
        self._open(source)
        self.file, self.tags = self._map.file, self._map.tags
        self.has_total, self.notes = self._map.has_total, self._map.notes
        # The day of each step's snow, and that from which a change is counted. NaT if unknown.
        self.days, self.first_day = np.array([NO_DAY]), NO_DAY
        if self._map.dates:
            self.days = np.array(self._map.dates, "M8[D]")
            self.first_day = _first_pass(self.file)
        elif self.name != TARGET:
            with suppress(ValueError):
                passes = np.array([x[:10] for x in self._map.layers[0].provenance.dates], "M8[D]")
                self.days = np.array([passes.max()])
                self.first_day = passes.min() if len(passes) > 1 else NO_DAY

    def _open(self, source: File) -> None:
        self._map = SnowMap(source, self._stack)
        self.name, self.grid, self.simulated = self._map.name, self._map.grid, self._map.simulated

    def take_total(self) -> None:
        """Turn from a season's change to its total SWE."""
        self._open(f"{self.file}:swe")

    def layers(self, step: int) -> Sequence[Layer]:
        """The values, and then the lower and upper bounds if they are of this quantity."""
        return self._map.layers_at(step)[: 3 if self.name in (TARGET, "swe_change") else 1]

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


def _first_pass(file: str) -> np.datetime64:
    """From CF's bounds of the time axis, which are in that axis's unit."""
    try:
        with h5netcdf.File(file, "r") as dataset:
            time = dataset["time"]
            start = float(dataset[time.attrs["bounds"]][0, 0])
            unit, _, origin = time.attrs["units"].partition(" since ")
        return np.datetime64((pd.Timestamp(origin) + pd.to_timedelta(start, unit)).date(), "D")
    except (OSError, KeyError, ValueError):
        return NO_DAY
