"""Either side of a comparison: what a raster holds, for which days, and where it was trained."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import h5netcdf
import numpy as np
import pandas as pd
from pydantic import ValidationError

from snowdepth.arrays import Array
from snowdepth.features.quantities import TARGET, identify
from snowdepth.features.units import words_of
from snowdepth.inference.ground import Ground
from snowdepth.inference.origin import TrainingGround
from snowdepth.scenes.answering import GROUND_TAG, ground_grid
from snowdepth.scenes.grid import Grid
from snowdepth.scenes.layer import File, Layer
from snowdepth.scenes.readers.raster import tags_of
from snowdepth.scenes.readers.raster_source import open_dataset, split_band
from snowdepth.scenes.readers.remote import remote_access
from snowdepth.scenes.snow_maps import LABELS, SnowMap, held_names, split_name

NO_DAY: np.datetime64 = np.datetime64("NaT", "D")


class ScoredMap:
    """`source` is as for SnowMap. A target's file name may say that it holds SWE, too."""

    def __init__(self, source: File, stack: ExitStack, *, is_target: bool = False) -> None:
        self._stack = stack
        given, rest = split_name(source)
        self.file, band = split_band(rest)
        with remote_access(self.file), open_dataset(self.file) as dataset:
            names, self.tags = held_names(dataset), tags_of(dataset)
        is_open = not (given or band)
        self.has_total = is_open and {"swe", "swe_change"} <= set(names)
        if is_open and len(names) == 1 and identify(names[0])[0] not in LABELS:
            hint = _hinted(names[0] or (Path(self.file).stem if is_target else ""))
            source = f"{hint}={self.file}" if hint else source
        self._open(source)
        # The day of each step's snow, and that from which a change is counted. NaT if unknown.
        self.days, self.first_day = np.array([NO_DAY]), NO_DAY
        if self._map.dates:
            self.days = np.array(self._map.dates, "M8[D]")
            self.first_day = _first_pass(self.file, self._map.dates[0])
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


def _hinted(name: str) -> str | None:
    """The quantity of a name such as true_swe_change or ASO_2020_swe_50m, if it is not depth."""
    words = set(words_of(name))
    if words.isdisjoint({"swe", "dswe"}) or not words.isdisjoint({"depth", "snowdepth"}):
        return None
    return "swe" if words.isdisjoint({"change", "delta", "diff", "dswe"}) else "swe_change"


def _first_pass(file: str, first_step: pd.Timestamp) -> np.datetime64:
    """From CF's bounds of the time axis, which are in that axis's unit."""
    try:
        with h5netcdf.File(file, "r") as dataset:
            time = dataset["time"]
            span = float(time[0] - dataset[time.attrs["bounds"]][0, 0])
            unit = time.attrs["units"].partition(" since ")[0]
        return np.datetime64((first_step - pd.to_timedelta(span, unit)).date(), "D")
    except (OSError, KeyError, ValueError):
        return NO_DAY
