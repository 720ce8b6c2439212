"""The parts of a published pipeline that scikit-learn lacks. Pickles refer to them by name."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin

from snowdepth.arrays import Array, Floats, Values
from snowdepth.errors import FeatureError
from snowdepth.features.checks import check_columns, check_row, limits_of, screen
from snowdepth.features.quantities import match_features
from snowdepth.predictors.network import Layer
from snowdepth.tables.dataframes import frame_table
from snowdepth.tables.values import read_values


def never_negative(depth: Floats) -> Floats:
    return np.maximum(depth, 0)


class NamedFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Picks features from a DataFrame by name, as the service does. An array is taken in order.

    With `columns`, it gives the features under those names, in the units that the names state.
    """

    def __init__(self, features: Sequence[str], columns: Sequence[str] = ()) -> None:
        self.features = features
        self.columns = columns

    def fit(self, rows: Any, depth: Any = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array(self.columns or self.features, object)

    def factors(self) -> Floats:
        """The canonical units in one unit of each output."""
        matches = match_features(tuple(self.columns or self.features), tuple(self.features))
        return np.array([match.factor for match in matches])

    def transform(self, rows: Any) -> Any:
        if isinstance(rows, pd.DataFrame):
            rows = self._usable_values(rows).T
        rows = np.asarray(rows, np.float64)
        return pd.DataFrame(rows / self.factors(), columns=self.columns) if self.columns else rows

    def _usable_values(self, frame: pd.DataFrame) -> Values:
        """A pipeline has no status to give, and trees would answer for NaN without a word."""
        values = read_values(frame_table(frame), tuple(self.features))
        status, unusable = screen(values, limits_of(self.features))
        if unusable:
            check_columns(values, self.features)
            first = int(np.flatnonzero(status)[0])
            try:
                check_row(values[:, [first]], self.features)
            except FeatureError as error:
                raise FeatureError(
                    f"In row {frame.index[first]}, {error} Or drop such rows ({unusable:,} in "
                    "all), or use snowdepth.load, which gives each row a status.",
                    error.features,
                ) from None
        return values


class KerasNetwork(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Dense layers that Keras fits and runs. It pickles as plain weights, with no Keras objects."""

    layers_: list[Layer]
    losses_: dict[str, list[float]]

    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options

    def fit(self, rows: Floats, depth: Floats) -> Self:
        from snowdepth_training.networks.dense import fit_network

        self.layers_, self.losses_ = fit_network(rows, depth, **self.options)
        return self

    def predict(self, rows: Floats) -> Floats:
        from snowdepth_training.networks.dense import keras_network

        model = keras_network(self.layers_)
        blocks = np.array_split(np.asarray(rows, np.float32), 1 + len(rows) // 50_000)
        return np.concatenate([model(block).numpy()[:, 0] for block in blocks], dtype=np.float64)
