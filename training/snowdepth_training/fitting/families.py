"""The model families. Each is a recipe: its options, and the scikit-learn steps that they make.

To add a family, add a class here. If its estimator is one that export/arrays.py knows,
training, recipes, tuning and serving need nothing more.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    ExtraTreesRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from snowdepth.predictors.trees import MAX_FEATURES
from snowdepth.threads import allowed_cores
from snowdepth.wording import option
from snowdepth_training.data.folds import Split
from snowdepth_training.errors import RecipeError
from snowdepth_training.networks.tensorflow import require_tensorflow
from snowdepth_training.steps import KerasNetwork, NamedFeatures, never_negative

FAMILIES: dict[str, type["Recipe"]] = {}
DEFAULT_FAMILIES = ("linear", "dnn", "forest")

_SCALERS = {"standard": StandardScaler, "min-max": MinMaxScaler}
Scaler = Literal["standard", "min-max", "none"]
Grid = dict[str, list[Any]]
Count = Annotated[int, Field(ge=1, le=1_000_000)]
Share = Annotated[float, Field(gt=0, le=1)]


class Recipe(BaseModel):
    """An option that is None is chosen from the size of the table, by `sized`."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)
    family: ClassVar[str]
    # What tuning tries, unless the recipe has a `search` of its own.
    grid: ClassVar[Grid] = {}

    seed: int = Field(0, ge=0, lt=2**31)
    scaler: Scaler = "standard"
    merge_twins: bool = Field(False, description="Fit identical rows once, at their mean depth")
    split: Split = Split()
    search: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    search_folds: int = Field(3, ge=2, le=10)

    def __init_subclass__(cls, family: str = "", **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if family:
            cls.family, FAMILIES[family] = family, cls

    def check_installed(self) -> None:
        """Name any missing extra, before work is done."""

    def sized(self, rows: int, features: int) -> Self:
        """The recipe for a table of this size, or an error if the table is too large for it."""
        return self

    def for_pixels(self, rows: int) -> Self:
        """The recipe for this many rows that have coordinates."""
        return self

    def regressor(self) -> Any:
        raise NotImplementedError

    def pipeline(self, features: Sequence[str]) -> Any:
        steps = [("features", NamedFeatures(tuple(features))), ("scaler", self._new_scaler())]
        return Pipeline([*steps, ("model", self.regressor())])

    def _new_scaler(self) -> Any:
        return _SCALERS[self.scaler]() if self.scaler in _SCALERS else None

    def _options(self, *others: str) -> dict[str, Any]:
        """The family's own options, less `others`."""
        return self.model_dump(exclude={*Recipe.model_fields, *others})

    def _unless_set(self, **options: Any) -> Self:
        unset = {name: value for name, value in options.items() if getattr(self, name) is None}
        return self.model_copy(update=unset)


def _clipped(regressor: Any) -> Any:
    return TransformedTargetRegressor(
        regressor, func=np.asarray, inverse_func=never_negative, check_inverse=False
    )


class Linear(Recipe, family="linear"):
    def regressor(self) -> Any:
        return _clipped(LinearRegression())


class Polynomial(Recipe, family="polynomial"):
    grid: ClassVar[Grid] = {"degree": [2, 3], "alpha": [0.01, 1.0, 100.0]}

    degree: int = Field(2, ge=1, le=8)
    alpha: float = Field(1.0, ge=0)

    def sized(self, rows: int, features: int) -> Self:
        terms = math.comb(features + self.degree, features) - 1
        if terms > 5000 or terms * rows > 200_000_000:
            raise RecipeError(
                f"Degree {self.degree} in {features} features is {terms:,} terms on {rows:,} rows; "
                "the limits are 5,000 terms and 200 million values. Use fewer of either."
            )
        return self

    def regressor(self) -> Any:
        terms = PolynomialFeatures(self.degree, include_bias=False)
        return _clipped(Pipeline([("terms", terms), ("ridge", Ridge(self.alpha, copy_X=False))]))


class Dnn(Recipe, family="dnn"):
    grid: ClassVar[Grid] = {"learning_rate": [0.001, 0.003], "loss": ["mse", "mae"]}

    layers: list[Annotated[int, Field(ge=1, le=4096)]] = Field([128] * 3, max_length=16)
    activations: list[Literal["relu", "sigmoid", "tanh", "linear"]] = Field(["relu"], min_length=1)
    loss: Literal["mse", "mae"] = "mse"
    learning_rate: float = Field(0.003, gt=0)
    cosine_decay: bool = True
    epochs: Count | None = None
    batch_size: Count | None = None
    patience: int | None = Field(None, ge=0)
    validation_share: float = Field(0.1, gt=0, le=0.5)

    @model_validator(mode="after")
    def _has_activations(self) -> Self:
        if len(self.activations) not in (1, len(self.layers)):
            raise ValueError("activations needs one entry, or one for each of the layers")
        return self

    def check_installed(self) -> None:
        others = option("families", ["linear", "forest"])
        require_tensorflow(f"The dnn family (leave it out with {others})")

    def sized(self, rows: int, features: int) -> Self:
        batch_size = self.batch_size or (32 if rows < 6000 else 128 if rows < 50_000 else 512)
        # By default a fit takes at most about 30,000 steps, and 6 million rows in all.
        epochs = self.epochs or min(max(min(30_000 * batch_size, 6_000_000) // rows, 4), 300)
        return self._unless_set(epochs=epochs, batch_size=batch_size, patience=-(-epochs // 2))

    def regressor(self) -> Any:
        activations = (self.activations * len(self.layers))[: len(self.layers)]
        network = KerasNetwork(self._options() | {"activations": activations, "seed": self.seed})
        return _clipped(TransformedTargetRegressor(network, transformer=self._new_scaler()))


class _OfTrees(Recipe):
    scaler: Scaler = "none"
    max_depth: int = Field(0, ge=0, description="0 for no limit")
    min_samples_leaf: Count | None = 10
    max_features: Share = 1.0

    def sized(self, rows: int, features: int) -> Self:
        if features > MAX_FEATURES:
            raise RecipeError(f"Trees take at most {MAX_FEATURES} features, not {features}.")
        return self

    def _tree_options(self, *others: str) -> dict[str, Any]:
        limit = self.max_depth or None
        return self._options(*others) | {"max_depth": limit, "random_state": self.seed}


class Tree(_OfTrees, family="tree"):
    grid: ClassVar[Grid] = {"max_depth": [3, 6, 12], "min_samples_leaf": [5, 20]}

    max_depth: int = Field(8, ge=0)
    min_samples_split: int = Field(2, ge=2)

    def regressor(self) -> Any:
        return DecisionTreeRegressor(**self._tree_options())


class Forest(_OfTrees, family="forest"):
    grid: ClassVar[Grid] = {"min_samples_split": [3, 8, 20], "max_features": [0.5, 0.8]}

    trees: int = Field(100, ge=1, le=5000)
    rows_per_tree: Count | None = None
    min_samples_split: int = Field(3, ge=2)
    min_samples_leaf: Count | None = None
    max_features: Share = 0.5

    def sized(self, rows: int, features: int) -> Self:
        # Bounds the time of a fit, and keeps a tree to some 12,000 nodes so that it can be served.
        sampled = min(self.rows_per_tree or 100_000, rows)
        chosen = super().sized(rows, features)._unless_set(min_samples_leaf=1 + sampled // 12_000)
        return chosen.model_copy(update={"rows_per_tree": sampled if sampled < rows else None})

    def for_pixels(self, rows: int) -> Self:
        # A drift covers several neighbouring rows, and smaller leaves learn it by heart. Chosen in
        # block folds of the Lakes basin's middle third, where a few hundred rows gained nothing.
        if rows < 1000 or "min_samples_split" in {*self.model_fields_set, *self.search}:
            return self
        return self._unless_set(min_samples_leaf=max(5, self.sized(rows, 1).min_samples_leaf or 0))

    def _ensemble(self, estimator: Any) -> Any:
        options = self._tree_options("trees", "rows_per_tree")
        if self.rows_per_tree:
            options |= {"bootstrap": True, "max_samples": self.rows_per_tree}
        return estimator(self.trees, n_jobs=allowed_cores(), **options)

    def regressor(self) -> Any:
        return self._ensemble(RandomForestRegressor)


class ExtraTrees(Forest, family="extra-trees"):
    grid: ClassVar[Grid] = {"min_samples_split": [2, 3, 8, 20], "max_features": [0.75, 1.0]}

    merge_twins: bool = True
    trees: int = Field(200, ge=1, le=5000)
    min_samples_split: int = Field(3, ge=2)
    max_features: Share = 1.0

    def regressor(self) -> Any:
        return self._ensemble(ExtraTreesRegressor)


class Boosting(_OfTrees, family="boosting"):
    grid: ClassVar[Grid] = {"max_leaf_nodes": [8, 31], "learning_rate": [0.02, 0.05, 0.1]}

    rounds: int = Field(300, ge=1, le=10_000)
    loss: Literal["mse", "mae"] = "mse"
    learning_rate: float = Field(0.05, gt=0, le=1)
    max_leaf_nodes: int = Field(31, ge=2)
    patience: int = Field(20, ge=0)
    max_features: Share = 0.75

    def regressor(self) -> Any:
        boosting = HistGradientBoostingRegressor(
            loss={"mse": "squared_error", "mae": "absolute_error"}[self.loss],
            max_iter=self.rounds,
            early_stopping=self.patience > 0,
            n_iter_no_change=self.patience or 1,
            **self._tree_options("rounds", "loss", "patience"),
        )
        return _clipped(boosting)
