import io
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from PIL import Image
from sklearn.ensemble import RandomForestRegressor
from sklearn.preprocessing import StandardScaler

from snowdepth_training.figures import accuracy, draw_figures, fitting, rows, tree
from snowdepth_training.figures.density import Span
from snowdepth_training.figures.labels import Labels
from tests.fakes import RADAR, publish_fake
from tests.visible.simulated import ODD_NAMES, export_forest, simulated_inputs

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return publish_fake(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="module")
def forest(manifest):
    """Two trees of depth 2 on scaled features, and their scaler."""
    inputs = simulated_inputs(manifest)
    scaler = StandardScaler().fit(inputs.values.T)
    fitted = RandomForestRegressor(2, max_depth=2, max_features=2, random_state=1)
    return fitted.fit(scaler.transform(inputs.values.T), inputs.observed).estimators_, scaler


def plot(draw, inputs):
    return draw(inputs, Labels(inputs.manifest))


def texts(drawn):
    return [text.get_text() for text in drawn.figure.axes[0].texts]


def test_all_figures_are_small_and_the_same_whatever_the_users_style(manifest, forest):
    inputs = simulated_inputs(
        manifest,
        3000,
        trees=export_forest(*forest),
        coefficients=dict.fromkeys(RADAR, -0.1),
        losses={"training": [1.0, 0.1, 0.01], "validation": [1.0, 0.2, 0.1]},
    )
    drawn = draw_figures(inputs)
    assert len(drawn) == 9
    assert {Image.open(io.BytesIO(content)).format for _, content in drawn} == {"PNG"}
    assert sum(len(content) for _, content in drawn) < 200_000
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert draw_figures(inputs) == drawn
        assert matplotlib.rcParams["text.usetex"]


def test_a_million_rows_give_pictures_of_the_same_size(manifest):
    drawn = draw_figures(simulated_inputs(manifest, 1_000_000))
    assert sum(len(content) for _, content in drawn) < 200_000
    assert "1,000,000 rows" in drawn[0][0].caption


def test_forty_features_with_odd_names(tmp_path):
    names = [*ODD_NAMES, *(f"band_{number}" for number in range(35))]
    manifest = publish_fake(tmp_path, centre=dict.fromkeys(names, 1.0))
    captions = {each.file: each.caption for each, _ in draw_figures(simulated_inputs(manifest))}
    assert "6 most important of 40" in captions["matrix.png"]
    assert "15 largest of 40" in captions["importances.png"]
    assert "[1] is 积雪" in captions["importances.png"]


@pytest.mark.parametrize("count", [1, 300])
def test_rows_that_never_vary(tmp_path, count):
    manifest = publish_fake(tmp_path, centre={"flat": 0.0}, importances={"flat": 0.0})
    zeros = np.zeros(count)
    flat = dict.fromkeys(("observed", "held_out", "lower", "upper"), zeros)
    inputs = simulated_inputs(
        manifest, count, values=zeros[None], coordinates=None, losses={"training": [0.0]}, **flat
    )
    assert len(draw_figures(inputs)) == 6


def test_axes_carry_units(manifest):
    inputs = simulated_inputs(manifest, coefficients={"amplitude": 1.0})
    for draw in (
        accuracy.predicted_against_observed,
        accuracy.residuals,
        accuracy.coverage_by_depth,
        fitting.importances,
        fitting.coefficients,
        rows.fold_map,
    ):
        axes = plot(draw, inputs).figure.axes
        labels = [label for each in axes for label in (each.get_xlabel(), each.get_ylabel())]
        assert any(labels) and all("(m)" in label or "(%)" in label for label in labels if label)
    assert "incidence_angle\n(rad)" in texts(plot(rows.scatterplot_matrix, inputs))


def test_a_wild_prediction_is_counted_and_rows_never_held_out_are_not(manifest):
    inputs = simulated_inputs(manifest)
    inputs.held_out[:3] = 1e6, np.nan, np.nan
    drawn = plot(accuracy.predicted_against_observed, inputs)
    assert drawn.figure.axes[0].get_ylim()[1] < 5
    assert "498 rows" in drawn.caption and "beyond the axes (1)" in drawn.caption


def test_models_of_one_table_share_their_axes(manifest):
    good = simulated_inputs(manifest)
    flat = 1.5 + (good.held_out - 1.5) / 3
    poor = replace(good, held_out=flat, lower=flat - 0.6, upper=flat + 0.6)
    for draw in (
        accuracy.predicted_against_observed,
        accuracy.residuals,
        accuracy.coverage_by_depth,
    ):
        one, other = (plot(draw, each).figure.axes for each in (good, poor))
        ticked = [pair for pair in zip(one, other, strict=True) if len(pair[0].get_yticks())]
        assert ticked and all(ours.axis() == theirs.axis() for ours, theirs in ticked)
    failing = plot(accuracy.coverage_by_depth, replace(good, lower=good.upper))
    assert failing.figure.axes[0].get_ylim()[0] < 0 and "these axes" not in failing.caption


@pytest.mark.parametrize(
    ("patience", "boosted", "kept"),
    [(2, False, "epoch 2"), (0, False, "epoch 4"), (2, True, "round 3")],
)
def test_the_loss_curve_marks_what_was_kept(manifest, forest, patience, boosted, kept):
    inputs = simulated_inputs(
        manifest.model_copy(update={"recipe": {"patience": patience}}),
        losses={"training": [4, 3, 2, 1], "validation": [4, 2, 3, 3]},
        trees=export_forest(*forest) if boosted else None,
    )
    mark = plot(fitting.loss_curves, inputs).figure.axes[0].lines[-1]
    assert mark.get_label().endswith(kept) and mark.get_xdata()[0] == int(kept[-1])


def test_values_land_in_the_cells_that_the_axis_names():
    assert Span(1, 3).cells(np.array([-9, 1.49, 1.51, 2.99, 9]), 4).tolist() == [0, 0, 1, 3, 3]


def test_coverage_is_taken_within_each_group_of_depths(manifest):
    predicted = np.linspace(1, 2, 200)
    observed = predicted + 0.3 * ((predicted > 1.5) & (np.arange(200) % 2 == 0))
    bounds = {"lower": predicted - 0.1, "upper": predicted + 0.1}
    inputs = simulated_inputs(manifest, 200, observed=observed, held_out=predicted, **bounds)
    edges, coverage, width = accuracy.coverage_groups(inputs)
    assert edges == pytest.approx([1, 1.5, 2], abs=0.04)
    assert coverage == pytest.approx([1, 0.5], abs=0.01)
    assert width == pytest.approx([0.2, 0.2])


@pytest.mark.parametrize("ranked", [False, True])
def test_thresholds_are_read_back_in_raw_units(forest, ranked):
    trees, scaler = forest
    nodes = trees[0].tree_

    def check(node, index):
        if nodes.children_left[index] < 0:
            assert node == pytest.approx(nodes.value[index].item())
            return
        column = nodes.feature[index]
        raw = nodes.threshold[index] * scaler.scale_[column] + scaler.mean_[column]
        assert (node.feature, node.threshold) == (column, pytest.approx(raw))
        check(node.at_most, nodes.children_left[index])
        check(node.above, nodes.children_right[index])

    check(tree.read_top(export_forest(trees, scaler, compares_float64=ranked)), 0)


def test_a_forests_leaf_is_a_depth_and_a_boosted_one_a_correction(manifest, forest):
    leaf = forest[0][0].tree_.value[-1].item()
    averaged = simulated_inputs(manifest, trees=export_forest(*forest))
    boosted = simulated_inputs(manifest, trees=export_forest(*forest, weight=0.1, offset=1.5))
    assert f"{leaf:.2f} m" in texts(plot(tree.top_of_tree, averaged))
    assert f"{leaf / 10:+.3f} m" in texts(plot(tree.top_of_tree, boosted))


def test_a_map_in_degrees_is_not_stretched(manifest):
    coordinates = np.random.default_rng(0).uniform(0, 0.1, (2, 500)) + np.array([[-150], [60]])
    coordinates[:, :2] = np.nan, 0
    inputs = simulated_inputs(
        manifest, coordinates=coordinates, coordinate_names=("longitude", "latitude")
    )
    drawn = plot(rows.fold_map, inputs)
    assert "far from the rest (1)" in drawn.caption
    axes = drawn.figure.axes[0]
    assert np.ptp(axes.get_xlim()) == pytest.approx(2 * np.ptp(axes.get_ylim()), rel=0.01)
    assert axes.bbox.width == pytest.approx(axes.bbox.height)
