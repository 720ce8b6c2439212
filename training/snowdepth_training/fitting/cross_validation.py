"""Predictions for rows that a model did not see, and what they show."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from snowdepth.arrays import Floats
from snowdepth.predictors import Predictor
from snowdepth.scores import Scores, score
from snowdepth_training.data.subsample import sample_rows
from snowdepth_training.fitting.families import Recipe
from snowdepth_training.fitting.fit import Examples, fit


@dataclass(frozen=True)
class HeldOut:
    depth: Floats
    # The rise in square error when each feature is replaced by that of another row.
    losses_without: Floats
    random_split: Scores | None = None


def cross_validate(recipe: Recipe, examples: Examples, on_fit: Callable[[], None]) -> HeldOut:
    depth, losses = np.empty(len(examples.depth)), np.zeros(len(examples.features))
    for fold in range(examples.fold.max() + 1):
        held = examples.fold == fold
        fitted, test = fit(recipe, examples[~held], on_fit), examples[held]
        depth[held] = fitted(test.values)
        losses += held.mean() * permutation_losses(fitted, test, examples)
    training, rest = (examples[rows] for rows in recipe.split.divide(len(depth)))
    random_split = score(rest.depth, fit(recipe, training, on_fit)(rest.values))
    return HeldOut(depth, losses, random_split)


def permutation_losses(predict: Predictor, test: Examples, every: Examples) -> Floats:
    """Replacements come from `every` row, since within one fold a feature may hardly vary."""
    test = test[sample_rows(5000, len(test.depth))]
    donors = np.random.default_rng(0).integers(len(every.depth), size=len(test.depth))
    losses = np.empty(len(test.features))
    for feature in range(len(losses)):
        values = test.values.copy()
        values[feature] = every.values[feature, donors]
        losses[feature] = np.mean((predict(values) - test.depth) ** 2)
    return losses - float(np.mean((predict(test.values) - test.depth) ** 2))


def mean_baseline(examples: Examples) -> Scores:
    """The score of giving each fold the mean depth of the other folds."""
    counts, sums = np.bincount(examples.fold), np.bincount(examples.fold, examples.depth)
    means = (sums.sum() - sums) / (counts.sum() - counts)
    return score(examples.depth, means[examples.fold])
