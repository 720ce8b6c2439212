"""Turn a fitted scikit-learn pipeline, ours or imported, into the arrays that the kernels run."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, preprocessing
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from snowdepth.arrays import Array, Floats, Stored, Values
from snowdepth.predictors import Predictor, open_predictor
from snowdepth.predictors.network import Layer, export_network
from snowdepth.predictors.polynomial import export_polynomial
from snowdepth.predictors.scaling import export_scaling
from snowdepth.predictors.trees import Tree, export_trees
from snowdepth_training.data.subsample import sample_rows
from snowdepth_training.errors import PipelineError
from snowdepth_training.steps import KerasNetwork, NamedFeatures, never_negative

TOLERANCES = {"trees": 1e-5, "polynomial": 1e-5, "network": 1e-4}  # m
_MLP_ACTIVATIONS = {"identity": "linear", "logistic": "sigmoid", "relu": "relu", "tanh": "tanh"}


class NoExportError(PipelineError):
    """A pipeline that the kernels cannot run, or not to within the tolerance."""


def unwrap(pipeline: Any) -> tuple[list[Any], Any, list[Any]]:
    """The transforms of the features, the regressor, and the transforms of the depth."""
    transforms: list[Any] = []
    of_depth: list[Any] = []
    while True:
        if type(pipeline) is Pipeline:
            transforms += _flatten(pipeline[:-1])
            pipeline = pipeline[-1]
        elif type(pipeline) is TransformedTargetRegressor:
            if pipeline.inverse_func is not never_negative:  # the served model clips by itself
                of_depth += _flatten(pipeline.transformer_)
            pipeline = pipeline.regressor_
        elif hasattr(pipeline, "best_estimator_"):
            pipeline = pipeline.best_estimator_
        else:
            return transforms, pipeline, of_depth


def _flatten(transform: Any) -> Iterator[Any]:
    if type(transform) is Pipeline:
        for _, step in transform.steps:
            yield from _flatten(step)
    elif type(transform) is preprocessing.FunctionTransformer and transform.func is None:
        return
    elif transform not in (None, "passthrough"):
        yield transform


def export_pipeline(pipeline: Any, features: int) -> dict[str, Array]:
    transforms, regressor, of_depth = unwrap(pipeline)
    # Scaled depth is depth * multiply + add, so the regressor's output is taken back through that.
    multiply, add = (float(each[0]) for each in _fold([_steps(each, 1) for each in of_depth], 1))
    weight, offset = 1 / multiply, -add / multiply
    if type(regressor).__module__.startswith(linear_model.__name__) and hasattr(regressor, "coef_"):
        return _linear(transforms, regressor, features, weight, offset)
    scaling = _scaling(transforms, features)
    if layers := _layers(regressor):
        return export_network(scaling, layers, weight=weight, offset=offset)
    trees, each_tree, start = _trees(regressor)
    return export_trees(
        scaling,
        trees,
        weight=each_tree * weight,
        offset=start * weight + offset,
        compares_float64=type(regressor) is ensemble.HistGradientBoostingRegressor,
    )


def check_export(stored: Stored, pipeline: Predictor, values: Values) -> None:
    """Compare the export with the pipeline on a sample of the rows, and on points between them."""
    rows = values[:, sample_rows(2000, values.shape[1])]
    probes = np.ascontiguousarray(np.hstack([rows, (rows + rows[:, ::-1]) / 2]))
    exported = never_negative(open_predictor(stored, len(values))(probes))
    gap = np.abs(exported - never_negative(pipeline(probes))).max()
    if not gap <= TOLERANCES[str(stored["kind"])]:
        raise NoExportError(f"The export differs from the pipeline by up to {gap:.2g} m.")


def _steps(transform: Any, features: int) -> Floats:
    """A scaler as the four steps of snowdepth.predictors.scaling."""
    steps: dict[str, Any]
    if type(transform) is NamedFeatures:
        steps = {"divide": transform.factors()}
    elif type(transform) is preprocessing.StandardScaler:
        mean = transform.mean_ if transform.with_mean else None
        steps = {"subtract": mean, "divide": transform.scale_}
    elif type(transform) is preprocessing.RobustScaler:
        steps = {"subtract": transform.center_, "divide": transform.scale_}
    elif type(transform) is preprocessing.MaxAbsScaler and not transform.clip:
        steps = {"divide": transform.scale_}
    elif type(transform) is preprocessing.MinMaxScaler and not transform.clip:
        steps = {"multiply": transform.scale_, "add": transform.min_}
    else:
        raise NoExportError(f"Its {type(transform).__name__} has no export.")
    return export_scaling(features, **{key: by for key, by in steps.items() if by is not None})


def _fold(scalers: list[Floats], features: int) -> tuple[Floats, Floats]:
    """Scalers in a row, as one multiplication and one addition."""
    slope, shift = np.ones(features), np.zeros(features)
    for subtract, divide, multiply, add in scalers:
        slope, shift = slope / divide * multiply, (shift - subtract) / divide * multiply + add
    return slope, shift


def _scaling(transforms: list[Any], features: int) -> Floats:
    steps = (_steps(transform, features) for transform in transforms)
    scalers = [each for each in steps if (each != export_scaling(features)).any()]
    if len(scalers) == 1:
        return scalers[0]
    slope, shift = _fold(scalers, features)
    return export_scaling(features, multiply=slope, add=shift)


def _linear(
    transforms: list[Any], regressor: Any, features: int, weight: float, offset: float
) -> dict[str, Array]:
    kinds = [type(transform) for transform in transforms]
    powers, at = np.eye(features), len(transforms)
    if preprocessing.PolynomialFeatures in kinds:
        at = kinds.index(preprocessing.PolynomialFeatures)
        powers = transforms[at].powers_
    slope, shift = _fold([_steps(each, len(powers)) for each in transforms[at + 1 :]], len(powers))
    coefficients = np.ravel(regressor.coef_)
    intercept = np.ravel(regressor.intercept_)[0] + coefficients @ shift
    scaling = _scaling(transforms[:at], features)
    return export_polynomial(
        scaling, powers, coefficients * slope * weight, intercept * weight + offset
    )


def _layers(regressor: Any) -> list[Layer]:
    if type(regressor) is MLPRegressor:
        hidden = [_MLP_ACTIVATIONS[regressor.activation]] * (len(regressor.coefs_) - 1)
        return list(map(Layer, regressor.coefs_, regressor.intercepts_, [*hidden, "linear"]))
    return regressor.layers_ if type(regressor) is KerasNetwork else []


def _trees(regressor: Any) -> tuple[list[Tree], float, float]:
    """The trees, the weight of each, and what their sum is added to."""
    kind = type(regressor)
    if kind in (DecisionTreeRegressor, ExtraTreeRegressor):
        return [_tree(regressor)], 1, 0
    if kind in (ensemble.RandomForestRegressor, ensemble.ExtraTreesRegressor):
        return list(map(_tree, regressor.estimators_)), 1 / len(regressor.estimators_), 0
    if kind is ensemble.GradientBoostingRegressor and regressor.init is None:
        trees = list(map(_tree, regressor.estimators_[:, 0]))
        return trees, regressor.learning_rate, regressor.init_.constant_.item()
    if kind is ensemble.HistGradientBoostingRegressor and regressor.is_categorical_ is None:
        # scikit-learn has no public view of these trees; check_export would catch a change.
        trees = [_histogram_tree(each.nodes) for (each,) in regressor._predictors]
        return trees, 1, regressor._baseline_prediction.item()
    raise NoExportError(f"Its {kind.__name__} has no export.")


def _tree(estimator: Any) -> Tree:
    tree = estimator.tree_
    children = tree.children_left, tree.children_right
    return Tree(tree.feature, tree.threshold, *children, tree.value[:, 0, 0])


def _histogram_tree(nodes: Array) -> Tree:
    left = np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.int64))
    right = nodes["right"].astype(np.int64)
    return Tree(nodes["feature_idx"], nodes["num_threshold"], left, right, nodes["value"])
