"""A run's score on stations that are left out in turn, beside the score of using no radar."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from snowdepth.arrays import Floats

_FEWEST = 3


class Skill(BaseModel):
    verdict: Literal["radar_better", "radar_no_better", "too_few_stations"]
    summary: str
    stations: int = Field(description="Measurements that were answered from the others")
    rmse: float | None = Field(None, description="m of SWE")
    bias: float | None = Field(None, description="Mean of retrieved minus measured, m")
    no_radar_rmse: float | None = Field(None, description="Of the mean at the other stations, m")
    interval_coverage: float | None = None


def judge_skill(measured: Floats, retrieved: Floats, half_width: Floats, no_radar: Floats) -> Skill:
    scored = ~np.isnan(retrieved - measured)
    if (count := int(scored.sum())) < _FEWEST:
        return Skill(
            verdict="too_few_stations",
            summary=f"NOT SCORED: that takes {_FEWEST} usable stations. The interval is wide, and "
            "nothing shows that the radar helps.",
            stations=count,
        )
    error, plain_error = (retrieved - measured)[scored], (no_radar - measured)[scored]
    rmse, plain = (float(np.sqrt(np.mean(each**2))) for each in (error, plain_error))
    coverage = float(np.mean(np.abs(error) <= half_width[scored]))
    opening = "The radar does better than the stations alone."
    if rmse >= plain:
        opening = "THE RADAR DOES NO BETTER THAN THE STATIONS ALONE."
    return Skill(
        verdict="radar_better" if rmse < plain else "radar_no_better",
        summary=f"{opening} With each of {count:,} measurements left out in turn, RMSE is "
        f"{rmse * 1000:.1f} mm, against {plain * 1000:.1f} mm for the mean of the others with no "
        f"radar, and the 90% interval holds {coverage:.0%}.",
        stations=count,
        rmse=rmse,
        bias=float(error.mean()),
        no_radar_rmse=plain,
        interval_coverage=coverage,
    )
