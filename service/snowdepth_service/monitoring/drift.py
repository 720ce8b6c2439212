"""Whether recent inputs still look like the training rows."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from snowdepth.answers import Status, by_status
from snowdepth.arrays import Floats
from snowdepth.inference.manifest import ColumnSummary, Manifest

# By chance alone, n rows give an index near chi-square(9) / n over ten bins. With 300 rows, that
# passes 0.1 once in 2,000 times.
MIN_ROWS = 300
# The customary thresholds of the population stability index.
_PSI_LEVELS = (0.1, 0.25)
# How far the share that is outside may rise above what validation saw.
_OUTSIDE_LEVELS = (0.05, 0.15)

Verdict = Literal["too_few_rows", "stable", "moderate", "drifted"]
_VERDICTS: tuple[Verdict, ...] = ("stable", "moderate", "drifted")


class FeatureDrift(BaseModel):
    name: str
    verdict: Verdict
    psi: float | None = Field(description="Population stability index; null with too few rows")
    edges: list[float] = Field(description="Between the bins; the first and last bins are open")
    training_counts: list[int]
    recent_counts: list[int]


class Drift(BaseModel):
    model: str
    version: int
    verdict: Verdict = Field(description="The worst of the features' and the outside share's")
    summary: str
    window_seconds: int
    rows: int = Field(description="Recent rows that were ok or outside: only these are compared")
    min_rows: int
    statuses: dict[str, int] = Field(description="All recent rows")
    outside_share: float | None = Field(description="Of `rows`; null if there are none")
    validation_outside_share: float
    features: list[FeatureDrift]


def stability_index(expected: Floats, actual: Floats) -> float:
    """The sum over bins of (a - e) ln(a / e), with a and e each bin's share of the rows."""
    # Half a row, of the smaller sample, keeps an empty bin's logarithm finite.
    floor = 0.5 / max(1.0, min(expected.sum(), actual.sum()))
    e, a = (np.maximum(counts / max(1.0, counts.sum()), floor) for counts in (expected, actual))
    return float(np.sum((a - e) * np.log(a / e)))


def judge_drift(manifest: Manifest, statuses: Floats, bins: Floats, window_seconds: int) -> Drift:
    rows = int(statuses[Status.OK] + statuses[Status.OUTSIDE])
    outside = float(statuses[Status.OUTSIDE]) / rows if rows else None
    features = [_judge_feature(*each) for each in zip(manifest.features, bins, strict=True)]
    verdict: Verdict = "too_few_rows"
    summary = f"Too few rows to judge: {rows} in the window, and {MIN_ROWS} are needed."
    if outside is not None and rows >= MIN_ROWS:
        by_outside = _verdict(outside - manifest.validation.outside_share, _OUTSIDE_LEVELS)
        verdict = max(by_outside, *(each.verdict for each in features), key=_VERDICTS.index)
        moved = ", ".join(each.name for each in features if each.verdict != "stable")
        summary = f"{moved or 'No feature'} moved, and {outside:.1%} of {rows:,} rows were outside."
    return Drift(
        model=manifest.name,
        version=manifest.version,
        verdict=verdict,
        summary=summary,
        window_seconds=window_seconds,
        rows=rows,
        min_rows=MIN_ROWS,
        statuses=by_status(statuses),
        outside_share=outside,
        validation_outside_share=manifest.validation.outside_share,
        features=features,
    )


def _judge_feature(feature: ColumnSummary, bins: Floats) -> FeatureDrift:
    training = feature.histogram.counts
    recent = bins[: len(training)]
    psi = stability_index(np.array(training, float), recent) if recent.sum() >= MIN_ROWS else None
    return FeatureDrift(
        name=feature.name,
        verdict="too_few_rows" if psi is None else _verdict(psi, _PSI_LEVELS),
        psi=psi,
        edges=feature.histogram.edges,
        training_counts=training,
        recent_counts=list(map(int, recent)),
    )


def _verdict(figure: float, levels: tuple[float, float]) -> Verdict:
    return _VERDICTS[sum(figure >= level for level in levels)]
