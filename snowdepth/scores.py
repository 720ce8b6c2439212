"""How close predicted depths are to observed ones."""

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from snowdepth.arrays import Array, Floats, rows_by_code

# A percentage of next to no snow is unbounded, and below lidar's own error it means nothing.
MAPE_FLOOR = 0.05  # m


class Scores(BaseModel):
    model_config = ConfigDict(frozen=True)

    rmse: float = Field(description="Root mean square error, m")
    r2: float | None = Field(description="Share of variance explained; null if depth never varies")
    mape: float | None = Field(
        description="Mean absolute percentage error, %, over depths of 0.05 m or more"
    )
    mae: float = Field(description="Mean absolute error, m")
    bias: float = Field(description="Mean of predicted minus observed, m")
    rows: int

    def cells(self) -> list[str]:
        """RMSE, R2, MAPE, MAE and bias, to the digits that every table of scores shows."""
        return [
            f"{self.rmse:.3f}",
            "-" if self.r2 is None else f"{self.r2:.3f}",
            "-" if self.mape is None else f"{self.mape:.1f}",
            f"{self.mae:.3f}",
            f"{self.bias:+.3f}",
        ]


def score(observed: Floats, predicted: Floats) -> Scores:
    """Scores of one or more finite pairs."""
    error = predicted - observed
    deep = observed >= MAPE_FLOOR
    square_error = float(np.mean(error**2))
    return Scores(
        rmse=square_error**0.5,
        r2=1 - square_error / float(np.var(observed)) if np.ptp(observed) > 1e-9 else None,
        mape=100 * float(np.mean(np.abs(error[deep]) / observed[deep])) if deep.any() else None,
        mae=float(np.mean(np.abs(error))),
        bias=float(np.mean(error)),
        rows=len(observed),
    )


def score_by_day(observed: Floats, predicted: Floats, days: Array | None) -> dict[str, Scores]:
    """Scores of each day's pairs, in order. Pairs with an empty day come under "no date"."""
    if days is None or not (days != "").any():
        return {}
    return {
        str(days[rows[0]]) or "no date": score(observed[rows], predicted[rows])
        for rows in rows_by_code(days)
    }
