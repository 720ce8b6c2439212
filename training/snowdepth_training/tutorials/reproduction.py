"""Run the tutorials' recipes on their own splits, beside what they published and our best."""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from snowdepth.progress import Progress, no_progress
from snowdepth.scores import Scores, score
from snowdepth_training.data.folds import Split
from snowdepth_training.data.rows import read_rows
from snowdepth_training.errors import RecipeError
from snowdepth_training.fitting.families import Recipe
from snowdepth_training.fitting.fit import Examples, Fitted, fit
from snowdepth_training.fitting.recipes import make_recipe, read_recipe, tuned

RECIPES = Path(__file__).parent
# Ibrahim O. Alabi, "Introduction to Machine Learning" (SnowEx Hackweek 2021) and "Tree Models in
# Machine Learning" (GeoSMART Hackweek 2023). Kept as text, to the digits that were printed.
PUBLISHED: dict[str, tuple[str, dict[str, str]]] = {
    "gradient-descent": ("radar", {"RMSE m": "0.47", "R2": "0.477", "MAPE %": "41.4"}),
    "dnn": ("radar", {"RMSE m": "0.31", "R2": "0.762", "MAPE %": "27.6"}),
    "exercise-dnn": ("radar", {}),
    "tree": (
        "terrain",
        {
            "root split m": "3076.523",
            "elevation importance": "0.617676",
            "unwrapped_phase importance": "0.322714",
            "vegetation_height importance": "0.059610",
            "row 1705 m": "1.29318053",
        },
    ),
    "small-forest": ("terrain", {"row 1705 m": "1.22401209"}),
    "tuned-forest": ("terrain", {"RMSE m": "0.1932"}),
}
SPLITS = {"radar": Split(method="pandas", seed=0), "terrain": Split(seed=42)}
OUR_BEST = tuned(make_recipe({"family": "extra-trees", "search_folds": 10}))
_EXAMPLE_ROW = 1705


class Comparison(NamedTuple):
    table: str
    recipe: str
    measure: str
    published: str | None
    reproduced: float
    our_best: float | None


def reproduce(names: Sequence[str] = (), progress: Progress = no_progress) -> list[Comparison]:
    if unknown := set(names) - PUBLISHED.keys():
        raise RecipeError(f"{min(unknown)!r} is not one of the recipes: {', '.join(PUBLISHED)}.")
    recipes = {name: read_recipe(RECIPES / f"{name}.toml") for name in names or PUBLISHED}
    for recipe in recipes.values():
        recipe.check_installed()
    results: list[Comparison] = []
    for done, (name, recipe) in enumerate(recipes.items()):
        progress(f"Running {name}", done, len(recipes))
        results += _run(name, recipe)
    progress("Done", len(recipes), len(recipes))
    return results


def tutorial_rows(table: str, split: Split, folds: int = 1) -> tuple[Examples, Examples]:
    """The training and test rows. Like the tutorial's, a search folds the shuffled rows."""
    every = _examples(table)
    training, test = split.divide(len(every.depth))
    runs = np.arange(len(training)) * folds // len(training)
    return dataclasses.replace(every[training], fold=runs), every[test]


@cache
def our_best(table: str, split: Split) -> Scores:
    """Its options are searched on the training rows alone."""
    training, test = tutorial_rows(table, split, OUR_BEST.search_folds)
    return score(test.depth, fit(OUR_BEST, training)(test.values))


@cache
def _examples(table: str) -> Examples:
    rows = read_rows(table)
    return Examples(rows.features, rows.values, rows.depth, np.zeros(len(rows.depth), np.intp))


def _run(name: str, recipe: Recipe) -> Iterator[Comparison]:
    table, published = PUBLISHED[name]
    training, test = tutorial_rows(table, recipe.split, recipe.search_folds)
    fitted = fit(recipe, training)
    measures = _measures(score(test.depth, fitted(test.values)))
    if published.keys() - measures.keys():
        measures |= _tree_measures(fitted, _examples(table))
    best = _measures(our_best(table, recipe.split)) if "row 1705 m" not in published else {}
    for measure in published or ["RMSE m"]:
        value = measures[measure]
        yield Comparison(table, name, measure, published.get(measure), value, best.get(measure))


def _measures(scores: Scores) -> dict[str, float]:
    return {"RMSE m": scores.rmse, "R2": scores.r2 or 0.0, "MAPE %": scores.mape or 0.0}


def _tree_measures(fitted: Fitted, every: Examples) -> dict[str, float]:
    """From the pipeline, as the export's leaves are float32 and eight decimals were published."""
    model = fitted.pipeline[-1]
    importances = zip(every.features, model.feature_importances_.tolist(), strict=True)
    return {
        "root split m": float(getattr(model, "estimators_", [model])[0].tree_.threshold[0]),
        "row 1705 m": float(fitted.pipeline.predict(every.values.T[[_EXAMPLE_ROW]])[0]),
        **{f"{feature} importance": share for feature, share in importances},
    }
