"""What a comparison has found so far, in memory that does not follow the number of pixels."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from snowdepth.arrays import Array, Floats
from snowdepth.features.quantities import TARGET
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.snow_maps import check_water
from snowdepth.scores import MAPE_FLOOR, Scores, score


class _Part(NamedTuple):
    scores: Scores
    mean: float  # of the measurements
    variance: float
    deep: int  # those that count for MAPE
    held: int | None  # those inside their interval


@dataclass
class PooledScores:
    """The scores of pairs that come a part at a time."""

    parts: list[_Part] = field(default_factory=list)

    def add(self, observed: Floats, pixels: Array) -> None:
        """`pixels` are the map's values, and then any lower and upper bounds."""
        if not len(observed):
            return
        predicted, *bounds = pixels
        held = int(((bounds[0] <= observed) & (observed <= bounds[1])).sum()) if bounds else None
        scores, deep = score(observed, predicted), int((observed >= MAPE_FLOOR).sum())
        self.parts.append(_Part(scores, observed.mean(), observed.var(), deep, held))

    def scores(self) -> Scores | None:
        if not self.parts:
            return None
        each, means, variances, deep, _ = zip(*self.parts, strict=True)
        rows = [scores.rows for scores in each]
        errors = [(scores.rmse**2, scores.mae, scores.bias) for scores in each]
        square, mae, bias = np.average(errors, axis=0, weights=rows)
        apart = np.subtract(means, np.average(means, weights=rows))
        variance = np.average(apart**2 + variances, weights=rows)
        return Scores(
            rmse=square**0.5,
            r2=1 - square / variance if variance > 1e-18 else None,
            mape=np.average([x.mape or 0 for x in each], weights=deep) if any(deep) else None,
            mae=mae,
            bias=bias,
            rows=sum(rows),
        )

    def coverage(self) -> float | None:
        held = [part.held for part in self.parts if part.held is not None]
        return sum(held) / sum(part.scores.rows for part in self.parts) if held else None


@dataclass
class Comparison:
    name: str  # of the quantity
    simulated: bool
    notes: list[str]
    left_out: Counter[str] = field(default_factory=Counter)
    new: PooledScores = field(default_factory=PooledScores)
    seen: PooledScores = field(default_factory=PooledScores)  # on the training ground
    by_date: dict[str, Scores] = field(default_factory=dict)

    def add(self, observed: Floats, pixels: Array, is_seen: Array) -> Array:
        """Returns which pairs were scored. Those that have no measurement are passed over."""
        measured = ~np.isnan(observed)
        scored: Array = measured & ~np.isnan(pixels[0])
        self.left_out["nodata in the map"] += int((measured & ~scored).sum())
        for pool, which in (self.new, scored & ~is_seen), (self.seen, scored & is_seen):
            pool.add(observed[which], pixels[:, which])
        return scored

    def check(self, map_file: str, measurements: str) -> None:
        what = "depth" if self.name == TARGET else self.name
        if not (parts := self.new.parts + self.seen.parts):
            count = self.left_out["nodata in the map"]
            raise SceneError(f"{map_file} has no {what} at any of the {count:,} {measurements}.")
        mean = np.average([x.mean for x in parts], weights=[x.scores.rows for x in parts])
        check_water(self.name, mean, measurements)

    def cautions(self) -> list[str]:
        notes = [*self.notes]
        if not self.new.parts:
            notes.append(
                "Every measurement is on the ground that the model was trained on, so there is no "
                "fair score. Use some from elsewhere, or the held-out scores on the model's card."
            )
        if self.simulated:
            notes.append("These scores rest on SIMULATED data, and say nothing about real snow.")
        return notes
