"""An imported pipeline that has no export, run as it is."""

import io
from importlib.metadata import version
from typing import Any

import numpy as np

from snowdepth.arrays import Array, Floats, Values
from snowdepth.errors import DamagedModelError


def export_pickled() -> dict[str, Array]:
    """Marks a version as served from its pickle."""
    return {"kind": np.array("pickle")}


def as_fitted(pipeline: Any, values: Values) -> Any:
    """Rows as the pipeline was fitted to them: under its column names, if it has any."""
    import pandas as pd

    names = getattr(pipeline, "feature_names_in_", None)
    return values.T if names is None else pd.DataFrame(values.T, columns=names)


class Pickled:
    """The pipeline takes the manifest's features in their order, under its own column names."""

    def __init__(self, content: bytes, fitted_with: str | None) -> None:
        import joblib

        if fitted_with != (installed := version("scikit-learn")):
            raise DamagedModelError(
                f"Its pickle is for scikit-learn {fitted_with}, and {installed} is installed. "
                "Install that version, or import the model again."
            )
        try:
            self._pipeline: Any = joblib.load(io.BytesIO(content))
        except Exception as error:  # a pickle runs code, which can raise anything
            raise DamagedModelError(f"Its pickle does not open: {error}.") from error

    def __call__(self, values: Values) -> Floats:
        if not values.size:
            return np.empty(0)
        rows = as_fitted(self._pipeline, values)
        return np.array(self._pipeline.predict(rows), np.float64).reshape(values.shape[1])
