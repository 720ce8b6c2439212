"""The interferograms that training rows come from, and what is kept to know each one again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from snowdepth.arrays import Array, Floats
from snowdepth.features.derivations import COMPONENT, LOCAL_PHASES, PHASE, holds_offset
from snowdepth.features.provenance import Provenance
from snowdepth.features.quantities import LARGEST, find_column
from snowdepth.inference.origin import Fingerprint, TrainedPair
from snowdepth.scenes.thinning import spread_evenly
from snowdepth.tables.coordinates import DEGREES, coordinate_columns
from snowdepth.tables.row_scenes import row_scenes
from snowdepth.tables.table import Table
from snowdepth.tables.values import read_values
from snowdepth_training.errors import TrainingError

PHASE_COLUMNS = (PHASE, *(each.name for each in LOCAL_PHASES), COMPONENT)
_MOST_MEANS = 256
# Resampling moves a mean by a small share of the phase's spread about it.
_TOLERANCE_SHARE, _LEAST_TOLERANCE = 0.2, 0.02  # of that spread, and rad


@dataclass(frozen=True)
class Interferometry:
    """What `sample` wrote about each row's phase."""

    scenes: list[Provenance]
    scene_of_row: Array
    columns: Mapping[str, Floats]  # those of PHASE_COLUMNS and DEGREES that the table has

    @classmethod
    def read(cls, table: Table) -> "Interferometry":
        names = tuple(name for name in PHASE_COLUMNS if find_column(table.names, name))
        columns = dict(zip(names, read_values(table, names), strict=True)) if names else {}
        for axes, places in coordinate_columns(table, [DEGREES]):
            columns |= dict(zip(axes, places, strict=True))
        usable = {
            name: np.where(np.abs(each) <= LARGEST, each, np.nan) for name, each in columns.items()
        }
        return cls(*_distinct(*row_scenes(table)), usable)

    def __getitem__(self, rows: Array) -> "Interferometry":
        used, of_row = np.unique(self.scene_of_row[rows], return_inverse=True)
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Interferometry([self.scenes[each] for each in used], of_row, columns)

    @property
    def components(self) -> list[int]:
        codes = self.columns.get(COMPONENT, np.empty(0))
        return [int(code) for code in np.unique(codes[~np.isnan(codes)])]

    def pairs(self, features: Sequence[str]) -> list[TrainedPair]:
        """Several are refused if a feature holds their offsets."""
        if len(self.scenes) > 1 and (raw := next(filter(holds_offset, features), None)):
            first, second = (scene.interferogram() for scene in self.scenes[:2])
            raise TrainingError(
                f"The rows come from {len(self.scenes):,} interferograms, such as ({first}) and "
                f"({second}), and {raw} has an arbitrary offset in each. Train on one at a time, "
                "or join whole tables from `snowdepth sample` and let train choose a local phase."
            )
        parts = (self[self.scene_of_row == at] for at in range(len(self.scenes)))
        return [
            TrainedPair(scene=scene, components=part.components, fingerprint=part._fingerprint())
            for scene, part in zip(self.scenes, parts, strict=True)
        ]

    def _fingerprint(self) -> Fingerprint | None:
        finest = next((each for each in LOCAL_PHASES if each.name in self.columns), None)
        if not finest or not {PHASE, *DEGREES} <= self.columns.keys():
            return None
        rows = np.array([self.columns[name] for name in (*DEGREES, PHASE, finest.name)])
        longitude, latitude, phase, local = rows[:, ~np.isnan(rows).any(axis=0)]
        if not len(phase):
            return None
        steps = (1e5 * (axis - axis.min()) for axis in (longitude, latitude))
        chosen = spread_evenly(next(steps), next(steps), min(_MOST_MEANS, len(phase) // 3))
        return Fingerprint(
            metres=finest.metres,
            tolerance=max(_TOLERANCE_SHARE * local.std(), _LEAST_TOLERANCE),
            means=np.transpose([longitude, latitude, phase - local])[chosen].round(4).tolist(),
        )


def _distinct(scenes: list[Provenance], of_row: Array) -> tuple[list[Provenance], Array]:
    """Rows whose labels say less than others', but nothing else, are of the same pair."""
    pairs: list[Provenance] = []
    pair_of = np.empty(len(scenes), np.intp)
    for at in sorted(range(len(scenes)), key=lambda each: -len(scenes[each].interferogram())):
        alike = (n for n, pair in enumerate(pairs) if not scenes[at].differs_from(pair))
        pair_of[at] = next(alike, len(pairs))
        if pair_of[at] == len(pairs):
            pairs.append(scenes[at])
    return pairs, pair_of[of_row]
