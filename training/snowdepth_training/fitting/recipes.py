"""Recipes from TOML files and family names, and the candidates that a recipe's search tries."""

import difflib
import itertools
import math
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from snowdepth_training.data.folds import Split
from snowdepth_training.errors import RecipeError
from snowdepth_training.fitting.families import FAMILIES, Recipe

_MOST_CANDIDATES = 500


def read_recipe(path: Path) -> Recipe:
    try:
        return make_recipe(tomllib.loads(path.read_text("utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise RecipeError(f"{path} is not TOML in UTF-8: {error}.") from error
    except RecipeError as error:
        raise RecipeError(f"{path}: {error}") from error


def make_recipe(settings: Mapping[str, Any]) -> Recipe:
    """`settings` has `family`, and any of that family's options."""
    options = dict(settings)
    family = str(options.pop("family", ""))
    if family not in FAMILIES:
        fault = f"There is no family {family!r}." if family else 'Name a family = "...".'
        raise RecipeError(f"{fault} {_choices(family, FAMILIES)}")
    try:
        recipe = FAMILIES[family].model_validate(options)
    except ValidationError as error:
        faults = (_describe(fault, family) for fault in error.errors())
        raise RecipeError(" ".join(faults)) from error
    if fixed := recipe.search.keys() & {"family", "search", "search_folds", "split"}:
        raise RecipeError(f"{min(fixed)} cannot be searched.")
    if math.prod(map(len, recipe.search.values())) > _MOST_CANDIDATES:
        raise RecipeError(f"The search has more than {_MOST_CANDIDATES} combinations.")
    if recipe.search:
        candidates(recipe)  # so that a fault in one is found before any work
    return recipe


def settings_of(recipe: Recipe) -> dict[str, Any]:
    """What `make_recipe` makes this recipe from."""
    return {"family": recipe.family, **recipe.model_dump(exclude_none=True)}


def candidates(recipe: Recipe) -> list[Recipe]:
    """Every combination of the options under `search`; with no search, the recipe alone."""
    fixed: dict[str, Any] = settings_of(recipe) | {"search": {}}
    return [
        make_recipe(fixed | dict(zip(recipe.search, values, strict=True)))
        for values in itertools.product(*recipe.search.values())
    ]


def tuned(recipe: Recipe) -> Recipe:
    """The recipe with its own search, or else its family's over the options that it leaves open."""
    grid = {key: tried for key, tried in recipe.grid.items() if key not in recipe.model_fields_set}
    return recipe.model_copy(update={"search": recipe.search or grid})


def _describe(fault: Mapping[str, Any], family: str) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] != "extra_forbidden":
        return f"{key or family}: {fault['msg'].removeprefix('Value error, ')}."
    known = (Split if len(fault["loc"]) > 1 else FAMILIES[family]).model_fields
    return f"{key} is not an option of {family}. {_choices(str(fault['loc'][-1]), known)}"


def _choices(given: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(given, list(known), n=1)
    return f"{f'Did you mean {close[0]}? ' if close else ''}Choose from: {', '.join(known)}."
