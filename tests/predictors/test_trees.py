import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from snowdepth.errors import DamagedModelError
from snowdepth.kernels.cells import cell_order
from snowdepth.predictors import open_predictor
from snowdepth.predictors.scaling import export_scaling
from snowdepth.predictors.trees import Tree, export_trees

SEEDS = st.integers(0, 2**31)
ROWS = st.sampled_from([0, 1, 2, 63, 64, 65, 129, 1000])


def exported(forest, scaling):
    trees = [
        Tree(t.feature, t.threshold, t.children_left, t.children_right, t.value.ravel())
        for t in (estimator.tree_ for estimator in forest)
    ]
    return export_trees(scaling, trees, weight=1 / len(trees))


def stump(threshold, **options):
    arrays = [0, 0, 0], [threshold, 0, 0], [1, -1, -1], [2, -1, -1], [0.0, 1.0, 2.0]
    return export_trees(export_scaling(1), [Tree(*map(np.array, arrays))], weight=1, **options)


@given(
    SEEDS,
    st.integers(1, 40),
    ROWS,
    st.sampled_from([RandomForestRegressor, ExtraTreesRegressor]),
    st.sampled_from([MinMaxScaler, StandardScaler]),
)
def test_equals_scikit_learn_on_and_beside_thresholds(seed, features, rows, family, scaler):
    random = np.random.default_rng(seed)
    known = random.normal(3000, 10.0 ** random.integers(-2, 3), (80, features))
    scaler = scaler().fit(known)
    forest = family(4, random_state=seed).fit(scaler.transform(known), random.uniform(0, 9, 80))
    if isinstance(scaler, MinMaxScaler):
        scaling = export_scaling(features, multiply=scaler.scale_, add=scaler.min_)
    else:
        scaling = export_scaling(features, subtract=scaler.mean_, divide=scaler.scale_)

    scaled = scaler.transform(known)[random.integers(80, size=rows + 1)]
    tree = forest[0].tree_
    for row in scaled:
        splits = random.choice(np.flatnonzero(tree.feature >= 0), 8)
        near = tree.threshold[splits].astype(np.float32)
        beside = np.nextafter(near, near + random.integers(-1, 2, 8, np.int8))
        row[tree.feature[splits]] = np.where(random.random(8) < 0.5, tree.threshold[splits], beside)
    values = scaler.inverse_transform(scaled)

    depth = open_predictor(exported(forest, scaling), features)(values[:rows].T.copy())
    np.testing.assert_allclose(depth, forest.predict(scaler.transform(values))[:rows], atol=1e-6)


@pytest.mark.parametrize("features", [1, 2, 12], ids=["on a line", "close", "too scattered"])
def test_trees_that_are_pruned_for_a_large_batch_give_the_same_leaves(features):
    random = np.random.default_rng(features)
    # Thresholds then fall on whole numbers, as do the rows and so the bounds of their groups.
    known = 2.0 * random.integers(12, size=(1500, features))
    forest = RandomForestRegressor(3, random_state=0).fit(known, random.uniform(0, 9, 1500))
    values = random.integers(-1, 24, (features, 40_001)).astype(float)
    depth = open_predictor(exported(forest, export_scaling(features)), features)(values)
    np.testing.assert_allclose(depth, forest.predict(values.T), atol=1e-6)


@given(SEEDS, ROWS)
def test_one_leaf_trees_mix_with_others(seed, rows):
    random = np.random.default_rng(seed)
    forest = RandomForestRegressor(12, random_state=0).fit([[0], [1], [2]], [1, 1, 4])
    assert {tree.get_n_leaves() for tree in forest} == {1, 2}
    values = random.uniform(-1, 3, (1, rows + 1))
    depth = open_predictor(exported(forest, export_scaling(1)), 1)(values)
    np.testing.assert_allclose(depth, forest.predict(values.T), atol=1e-6)


@given(st.floats(-1e6, 1e6))
def test_float64_comparison_tells_adjacent_values_apart(threshold):
    values = np.nextafter(threshold, [[-np.inf, threshold, np.inf]])
    assert list(open_predictor(stump(threshold, compares_float64=True), 1)(values)) == [1, 1, 2]


@given(SEEDS, ROWS, st.sampled_from([1, 3, 1000]))
def test_cell_order_is_a_permutation(seed, rows, distinct):
    inputs = np.random.default_rng(seed).integers(distinct, size=(3, rows)).astype(np.float32)
    inputs[0, ::7] = np.inf
    assert sorted(cell_order(inputs, np.ones(3))) == list(range(rows))


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"feature": np.array([255, 0, 255], np.uint8)}, "its own descendant"),
        ({"feature": np.array([0, 0, 255], np.uint8)}, "lacks its children"),
        ({"feature": np.array([7, 255, 255], np.uint8)}, "unknown feature"),
        ({"feature": np.array([0, 255, 255])}, "wrong type or shape"),
        ({"number": np.zeros(2, np.float32)}, "wrong type or shape"),
        ({"number": np.full(3, np.nan, np.float32)}, "not finite"),
        ({"trees": np.array(-1)}, "too few trees"),
        ({"kind": np.array("oracle")}, "not known"),
    ],
)
def test_a_malformed_export_never_reaches_the_kernel(change, fault):
    with pytest.raises(DamagedModelError, match=fault):
        open_predictor(stump(0.5) | change, 1)
