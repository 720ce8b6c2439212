"""What a fitted pipeline shows of itself, for the figures: loss curves, coefficients or trees."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from snowdepth.arrays import Stored
from snowdepth.predictors.scaling import scale
from snowdepth_training.data.rows import Rows
from snowdepth_training.data.subsample import sample_rows
from snowdepth_training.export.arrays import unwrap
from snowdepth_training.steps import KerasNetwork

_LOSS_LABELS = {"mse": "mean square error (m²)", "mae": "mean absolute error (m)"}


def model_details(pipeline: Any, stored: Stored, rows: Rows) -> dict[str, Any]:
    """The fields of FigureInputs that depend on the kind of model."""
    kind = str(stored["kind"])
    if kind == "polynomial":
        return {"coefficients": _coefficients(stored, rows)}
    if kind == "pickle":
        return {}
    return _losses(unwrap(pipeline)[1], stored) | ({"trees": stored} if kind == "trees" else {})


def _coefficients(stored: Stored, rows: Rows) -> dict[str, float]:
    values = rows.values.take(sample_rows(20_000, len(rows.depth)), axis=1)
    scaled = scale(values, stored["scaling"], np.empty(values.shape))
    effects = {}
    for powers, coefficient in zip(stored["powers"], stored["coefficients"], strict=True):
        if len(used := np.flatnonzero(powers)):
            parts = (f"{rows.features[at]}^{powers[at]}".removesuffix("^1") for at in used)
            term = np.prod(scaled[used] ** powers[used, None], axis=0)
            effects[" * ".join(parts)] = float(coefficient * term.std())
    return effects


def _losses(regressor: Any, stored: Stored) -> dict[str, Any]:
    if type(regressor) is KerasNetwork:
        loss, curves = regressor.options["loss"], regressor.losses_
        factor = stored["output"][0] ** (2 if loss == "mse" else 1)  # from scaled depth to metres
    elif type(regressor) is HistGradientBoostingRegressor and regressor.scoring == "loss":
        # Its score is the negative of the loss, and its square loss is half the square error.
        loss, factor = ("mse", -2) if regressor.loss == "squared_error" else ("mae", -1)
        curves = {"training": regressor.train_score_, "validation": regressor.validation_score_}
    else:
        return {}
    losses = {name: (factor * np.array(curve)).tolist() for name, curve in curves.items()}
    return {"losses": losses, "loss_label": _LOSS_LABELS[loss]}
