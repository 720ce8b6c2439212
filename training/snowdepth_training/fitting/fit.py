"""Fit one recipe to some rows, first searching its options if it has a search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from snowdepth.arrays import Array, Floats, Values
from snowdepth.predictors import open_predictor
from snowdepth.threads import allowed_cores
from snowdepth.wording import option
from snowdepth_training.data.folds import merge_folds, twin_groups
from snowdepth_training.errors import TrainingError
from snowdepth_training.export.arrays import export_pipeline
from snowdepth_training.fitting.families import Recipe
from snowdepth_training.fitting.recipes import candidates
from snowdepth_training.steps import never_negative

_FEWEST_TO_FIT = 4


@dataclass(frozen=True)
class Examples:
    features: Sequence[str]
    values: Values
    depth: Floats
    fold: Array

    def __getitem__(self, rows: Array) -> "Examples":
        values = np.ascontiguousarray(self.values[:, rows])
        return Examples(self.features, values, self.depth[rows], self.fold[rows])

    def merged_twins(self) -> "Examples":
        twins = twin_groups(self.values)
        first = self[np.unique(twins, return_index=True)[1]]
        return replace(first, depth=np.bincount(twins, self.depth) / np.bincount(twins))


class Fitted:
    def __init__(self, recipe: Recipe, examples: Examples) -> None:
        if recipe.merge_twins:
            examples = examples.merged_twins()
        if len(examples.depth) < _FEWEST_TO_FIT:
            raise TrainingError(
                f"One fold holds all but {len(examples.depth)} of the rows, too few to fit a model "
                f"to. Give a smaller {option('block_size')}, or rows from more places."
            )
        self.recipe = recipe.sized(len(examples.depth), len(examples.features))
        self.pipeline: Any = self.recipe.pipeline(examples.features)
        # On few rows, OpenMP's and BLAS's threads spend longer waiting than working.
        with threadpool_limits(allowed_cores() if len(examples.depth) > 50_000 else 1):
            self.pipeline.fit(examples.values.T, examples.depth)
        self.stored = export_pipeline(self.pipeline, len(examples.features))
        self._predictor = open_predictor(self.stored, len(examples.features))

    def __call__(self, values: Values) -> Floats:
        """Depths from the export, which is far faster than the pipeline."""
        depth = self._predictor(values)
        if not (np.abs(depth) < 1e100).all():
            raise TrainingError(
                f"The {self.recipe.family} model overflows on some rows. Look for fill values "
                "among the features, and make them empty or -9999."
            )
        return never_negative(depth)


def fit(recipe: Recipe, examples: Examples, on_fit: Callable[[], None] = lambda: None) -> Fitted:
    """A search sees only these rows, so a score on any other rows is not one that it optimised."""
    tried = candidates(recipe)
    if len(tried) > 1:
        part = merge_folds(examples.fold, recipe.search_folds)
        errors = np.zeros(len(tried))
        for held in (part == each for each in range(part.max() + 1)):
            training, test = examples[~held], examples[held]
            for at, candidate in enumerate(tried):
                errors[at] += np.sum((Fitted(candidate, training)(test.values) - test.depth) ** 2)
                on_fit()
        tried = [tried[errors.argmin()]]
    fitted = Fitted(tried[0], examples)
    on_fit()
    return fitted


def count_fits(recipe: Recipe) -> int:
    """The most times that one call of `fit` calls `on_fit`."""
    tried = len(candidates(recipe))
    return 1 + (recipe.search_folds * tried if tried > 1 else 0)
