import numpy as np
import pytest

from snowdepth_training import train
from snowdepth_training.errors import RecipeError
from snowdepth_training.fitting.cross_validation import cross_validate
from snowdepth_training.fitting.families import FAMILIES
from snowdepth_training.fitting.fit import Examples
from snowdepth_training.fitting.recipes import (
    candidates,
    make_recipe,
    read_recipe,
    settings_of,
    tuned,
)
from snowdepth_training.tutorials import reproduction
from tests.training.simulated import FEATURES, survey


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('family = "dnn"\nlearning_rat = 0.1', "Did you mean learning_rate"),
        ('family = "linear"\nlayers = [8]', "layers is not an option of linear"),
        ('family = "tree"\n[split]\nsede = 1', "split.sede .* Did you mean seed"),
        ('family = "tree"\n[search]\nmax_dept = [1, 2]', "Did you mean max_depth"),
        ('family = "tree"\n[search]\nmax_depth = [1, -2]', "max_depth: .* 0"),
        ('family = "tree"\n[search]\nfamily = ["dnn"]', "cannot be searched"),
        ('family = "dnn"\nloss = "huber"', "'mse' or 'mae'"),
        ('family = "dnn"\nepochs = true', "epochs"),
        ('family = "dnn"\nactivations = ["relu", "tanh"]', "one for each"),
        ('family = "forrest"', "Did you mean forest"),
        ("trees = 3", "Name a family"),
        ("family: forest", "not TOML"),
    ],
)
def test_a_faulty_recipe_names_the_file_and_the_fault(tmp_path, text, message):
    (path := tmp_path / "mine.toml").write_text(text, "utf-8-sig")
    with pytest.raises(RecipeError, match=rf"mine\.toml.*{message}"):
        read_recipe(path)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_manifests_recipe_can_be_run_again(family):
    recipe = make_recipe({"family": family}).sized(500_000, 4)
    assert settings_of(make_recipe(settings_of(recipe))) == settings_of(recipe)
    assert len(candidates(tuned(recipe))) >= 1


def test_tuning_leaves_alone_what_the_recipe_sets():
    tried = candidates(tuned(make_recipe({"family": "polynomial", "degree": 1})))
    assert [(each.degree, each.alpha) for each in tried] == [(1, 0.01), (1, 1), (1, 100)]


def test_a_search_never_sees_the_rows_that_score_it():
    frame = survey(120)
    fold = np.arange(120) // 30
    recipe = make_recipe({"family": "tree", "search": {"max_depth": [1, 2, 6]}})

    def held_out(depth):
        examples = Examples(FEATURES, frame[FEATURES].to_numpy().T, depth, fold)
        return cross_validate(recipe, examples, lambda: None).depth

    spoilt = np.where(fold == 0, 20 - 9 * frame.unwrapped_phase, frame.snow_depth)
    before, after = held_out(frame.snow_depth.to_numpy()), held_out(spoilt)
    assert (before == after)[fold == 0].all()
    assert (before != after)[fold != 0].any()


def test_tune_finds_the_degree(tmp_path, no_figures):
    frame = survey(120)
    frame["snow_depth"] += 0.1 * frame.unwrapped_phase**3 + 1
    (model,) = train(frame, families="polynomial", tune=True, seed=4, models_dir=tmp_path).models
    assert (model.recipe["degree"], model.seed) == (3, 4)
    assert "The search picked degree = 3" in model.notes[-1]


def test_a_forest_of_a_million_rows_is_bounded():
    recipe = make_recipe({"family": "forest"}).sized(1_000_000, 8)
    most_nodes = recipe.trees * 2 * recipe.rows_per_tree / recipe.min_samples_leaf
    assert most_nodes < 2_500_000


def test_too_many_terms_are_refused():
    with pytest.raises(RecipeError, match="12,340 terms"):
        make_recipe({"family": "polynomial", "degree": 3}).sized(100, 40)


def test_the_tutorials_recipes_are_as_published():
    recipes = {path.stem: read_recipe(path) for path in reproduction.RECIPES.glob("*.toml")}
    splits = {name: reproduction.SPLITS[each[0]] for name, each in reproduction.PUBLISHED.items()}
    assert {name: recipe.split for name, recipe in recipes.items()} == splits
    widths = np.array([4, *recipes["dnn"].layers, 1])
    assert (widths[:-1] + 1) @ widths[1:] == 649_097
    assert len(candidates(recipes["tuned-forest"])) == 8


@pytest.mark.parametrize(
    ("rows", "options", "leaf"),
    [
        (999, {}, 1),
        (1000, {}, 5),
        (1_000_000, {}, 9),
        (1000, {"min_samples_leaf": 2}, 2),
        (1000, {"min_samples_split": 3}, 1),
        (1000, {"search": {"min_samples_split": [2, 3]}}, 1),
    ],
)
def test_a_forest_of_many_pixels_has_larger_leaves_unless_they_are_set(rows, options, leaf):
    recipe = make_recipe({"family": "forest", **options})
    assert recipe.for_pixels(rows).sized(rows, 4).min_samples_leaf == leaf


def test_only_rows_with_coordinates_are_taken_as_pixels_whatever_the_seed(tmp_path, no_figures):
    frame, recipe = survey(1000), {"family": "forest", "trees": 2}
    placed = frame.assign(x=np.arange(1000) % 40 * 50, y=np.arange(1000) // 40 * 50)
    runs = (train(each, recipe=recipe, seed=3, models_dir=tmp_path) for each in (frame, placed))
    assert [run.models[0].recipe["min_samples_leaf"] for run in runs] == [1, 5]
