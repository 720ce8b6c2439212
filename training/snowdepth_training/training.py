"""From a table to published models: validate each recipe, fit it to all rows, and publish."""

import itertools
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from snowdepth.addresses import local_path
from snowdepth.arrays import Array, Floats
from snowdepth.progress import Progress, no_progress
from snowdepth.store.publishing import check_name, writable_folder
from snowdepth.wording import option
from snowdepth_training.data.rows import Source, read_rows
from snowdepth_training.errors import RecipeError
from snowdepth_training.export.arrays import check_export
from snowdepth_training.fitting.cross_validation import cross_validate
from snowdepth_training.fitting.families import DEFAULT_FAMILIES, Recipe
from snowdepth_training.fitting.fit import Fitted, count_fits, fit
from snowdepth_training.fitting.recipes import (
    candidates,
    make_recipe,
    read_recipe,
    settings_of,
    tuned,
)
from snowdepth_training.networks.tensorflow import network_libraries
from snowdepth_training.uncertainty.ground import HALVES
from snowdepth_training.versions import card
from snowdepth_training.versions.build import BuiltVersion, FoldedRows
from snowdepth_training.versions.publish import TrainingSummary, publish_versions


def train(
    data: Source,
    *,
    name: str | None = None,
    families: Sequence[str] = (),
    recipe: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    target: str | None = None,
    features: Sequence[str] = (),
    coordinate_columns: Sequence[str] = (),
    block_size: float | None = None,
    tune: bool = False,
    seed: int | None = None,
    models_dir: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
) -> TrainingSummary:
    """Do what `snowdepth train` does. `data` is a DataFrame, a path, "radar" or "terrain".

    `recipe` is a TOML file, or a dict with the same keys. Nothing is published unless every family
    is fitted.
    """
    recipes = _recipes(_listed(families), recipe, seed)
    for each in recipes:
        each.check_installed()
    progress("Reading the table", 0, 1)
    rows = read_rows(data, target, _listed(features), _listed(coordinate_columns))
    names = [f"{_stem(rows.data.name) if name is None else name}-{each.family}" for each in recipes]
    for model_name in names:
        check_name(model_name)
    if rows.coordinates is not None:
        recipes = [each.for_pixels(len(rows.depth)) for each in recipes]
    if tune:
        recipes = list(map(tuned, recipes))
    for candidate in itertools.chain.from_iterable(map(candidates, recipes)):
        candidate.sized(len(rows.depth), len(rows.features))
    folded = FoldedRows(rows, block_size)
    folder = writable_folder(models_dir)

    total = (folded.folds.count + 2) * sum(map(count_fits, recipes))
    total += 0 if rows.coordinates is None else HALVES * len(recipes)
    done = itertools.count()

    def build(model_name: str, chosen: Recipe) -> BuiltVersion:
        def on_fit() -> None:
            progress(f"Training {model_name}", next(done), total + len(recipes))

        on_fit()
        return _build(model_name, chosen, folded, on_fit)

    summary = publish_versions(folder, list(map(build, names, recipes)), rows)
    progress("Done", total, total)
    return summary


def _build(
    name: str, recipe: Recipe, folded: FoldedRows, on_fit: Callable[[], None]
) -> BuiltVersion:
    held_out = cross_validate(recipe, folded.examples, on_fit)
    final = fit(recipe, folded.examples, on_fit)
    check_export(final.stored, lambda values: final.pipeline.predict(values.T), folded.rows.values)
    notes = card.fold_notes(folded.rows)
    if recipe.search:
        picked = ", ".join(f"{key} = {getattr(final.recipe, key)}" for key in recipe.search)
        notes.append(
            f"The search picked {picked}. It was run again inside each fold, so the scores are "
            "from rows that it did not see."
        )
    if phase_note := card.phase_note(folded.rows):
        notes.append(phase_note)

    # Sized anew for each half.
    picked_recipe = recipe.model_copy(
        update={key: getattr(final.recipe, key) for key in recipe.search}
    )

    def refit(training: Array, test: Array) -> Floats:
        on_fit()
        return Fitted(picked_recipe, folded.examples[training])(folded.examples[test].values)

    is_network = str(final.stored["kind"]) == "network"
    return folded.build_version(
        final.pipeline,
        final.stored,
        held_out,
        notes=notes,
        refit=refit,
        name=name,
        family=recipe.family,
        recipe=settings_of(final.recipe) | {"search": recipe.search},
        seed=final.recipe.seed,
        libraries=card.libraries() | (network_libraries() if is_network else {}),
    )


def _recipes(
    families: Sequence[str],
    recipe: str | os.PathLike[str] | Mapping[str, Any] | None,
    seed: int | None,
) -> list[Recipe]:
    if recipe is None:
        chosen = [make_recipe({"family": each}) for each in families or DEFAULT_FAMILIES]
    else:
        chosen = [
            make_recipe(recipe) if isinstance(recipe, Mapping) else read_recipe(local_path(recipe))
        ]
        if set(families) - {chosen[0].family}:
            raise RecipeError(
                f"The recipe is for {chosen[0].family}, so leave out {option('families')}."
            )
    if seed is None:
        return chosen
    # Options that were left open must stay so, for the table and for tuning to settle.
    return [
        make_recipe(each.model_dump(exclude_unset=True) | {"family": each.family, "seed": seed})
        for each in chosen
    ]


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def _stem(file: str) -> str:
    """A file's stem, made fit to be a model's name."""
    return re.sub(r"[^A-Za-z0-9._-]+", "-", Path(file).stem).strip("._-")[:80] or "table"
