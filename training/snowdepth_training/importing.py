"""Publish a scikit-learn model that was fitted elsewhere."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from pickle import PicklingError, dumps
from typing import Any

import joblib
import numpy as np
import pooch
from sklearn.base import is_classifier
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeRegressor

from snowdepth.arrays import Array, Floats, Values
from snowdepth.errors import LimitError
from snowdepth.features.quantities import identify
from snowdepth.predictors import Predictor, open_predictor
from snowdepth.predictors.pickled import as_fitted, export_pickled
from snowdepth.progress import Progress, no_progress
from snowdepth.store.publishing import check_name, writable_folder
from snowdepth.wording import option
from snowdepth_training.data.rows import Rows, Source, read_rows
from snowdepth_training.data.subsample import sample_rows
from snowdepth_training.errors import PipelineError
from snowdepth_training.export.arrays import NoExportError, check_export, export_pipeline, unwrap
from snowdepth_training.fitting.cross_validation import HeldOut, permutation_losses
from snowdepth_training.steps import NamedFeatures, never_negative
from snowdepth_training.versions import card
from snowdepth_training.versions.build import FoldedRows
from snowdepth_training.versions.publish import TrainingSummary, publish_versions

_DEEP_TREES = (DecisionTreeRegressor, RandomForestRegressor, ExtraTreesRegressor)
# A share of rows. A random split of `radar` reaches 0.3, as the table repeats many of its rows.
_MOST_REMEMBERED = 0.5
_FEWEST_TO_TELL = 50


def import_pipeline(
    pickle: Path,
    *,
    name: str,
    data: Source,
    target: str | None = None,
    features: Sequence[str] = (),
    models_dir: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
) -> TrainingSummary:
    """Opening `pickle` runs its code. `data` has rows that the model was not trained on."""
    check_name(name)
    progress("Opening the pickle", 0, 3)
    model, notes = _unpickle(pickle)
    columns = _input_columns(model, features)
    rows = read_rows(data, target, [identify(column)[0] for column in columns])
    if len(rows.features) != len(columns):
        raise PipelineError(f"The model takes one feature twice, among: {', '.join(columns)}.")
    pipeline = model
    if any(identify(column)[1] != 1 for column in columns):  # such as incidence_angle_deg
        pipeline = Pipeline([("features", NamedFeatures(rows.features, columns)), ("model", model)])
    folded = FoldedRows(rows)
    folder = writable_folder(models_dir)

    progress("Scoring and calibrating", 1, 3)
    predict = _as_predictor(pipeline)
    _check_metres(predict(rows.values), rows.depth)
    if _scaler_remembers(model, rows) or _leaves_remember(pipeline, rows):
        raise PipelineError(
            f"The model was trained on {rows.data.name}, or on many of its rows, so scores and "
            f"intervals from it would be far too good. Give {option('data')} only the rows that "
            "were held out."
        )
    export: dict[str, Array]
    try:
        export = export_pipeline(pipeline, len(columns))
        check_export(export, predict, rows.values)
        predict = open_predictor(export, len(columns))
    except (NoExportError, LimitError) as error:
        export = export_pickled()
        notes.append(f"{error} So it is served from its pickle, which is slower.")
    losses = permutation_losses(predict, folded.examples, folded.examples)
    estimator = type(unwrap(model)[1]).__name__
    built = folded.build_version(
        pipeline,
        export,
        HeldOut(never_negative(predict(rows.values)), losses),
        notes=[
            f"Its scores and intervals hold only if it was not trained on {rows.data.name} or on "
            "those rows' neighbours. Its feature ranges are those of that table.",
            *notes,
        ],
        scheme={
            "scheme": "held-out-table",
            "description": f"the table {rows.data.name}, given as unseen",
            "folds": 1,
        },
        name=name,
        family="imported",
        recipe={"estimator": estimator, "pickle": pickle.name, "sha256": pooch.file_hash(pickle)},
        seed=None,
        libraries=card.libraries(),
    )
    summary = publish_versions(folder, [built], rows)
    progress("Done", 3, 3)
    return summary


def _unpickle(path: Path) -> tuple[Any, list[str]]:
    """The model, and a note if another version of scikit-learn fitted it."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            model = joblib.load(path)
        except Exception as error:  # a pickle runs code, which can raise anything
            raise PipelineError(
                f"{path} does not open as a pickle ({type(error).__name__}: {error}). It needs the "
                f"classes that made it, and may need saving under scikit-learn "
                f"{card.libraries()['scikit-learn']}."
            ) from error
    if not (hasattr(model, "predict") and hasattr(model, "__sklearn_tags__")):
        raise PipelineError(f"{path} holds a {type(model).__name__}, not a scikit-learn model.")
    if is_classifier(model):
        raise PipelineError(f"{path} holds a classifier, and depth needs a regressor.")
    try:
        dumps(model)
    except (PicklingError, AttributeError, TypeError) as error:
        raise PipelineError(
            f"The model in {path} cannot be pickled again ({error}). Replace any lambda in it with "
            "a function that can be imported."
        ) from error
    others = {
        each.message.original_sklearn_version
        for each in caught
        if isinstance(each.message, InconsistentVersionWarning)
    }
    return model, [f"It was fitted with scikit-learn {other}, not this one." for other in others]


def _input_columns(model: Any, given: Sequence[str]) -> list[str]:
    if own := [str(name) for name in getattr(model, "feature_names_in_", ())]:
        if given and list(map(identify, given)) != list(map(identify, own)):
            raise PipelineError(
                f"The model names its inputs, {', '.join(own)}: omit {option('features')}."
            )
        return own
    count = getattr(model, "n_features_in_", len(given))
    if not given or len(given) != count:
        inputs = f"its {count} inputs" if count else "its inputs, if it is fitted,"
        raise PipelineError(
            f"The model has no column names. List {inputs} in order with {option('features')}."
        )
    return list(given)


def _as_predictor(pipeline: Any) -> Predictor:
    def predict(values: Values) -> Floats:
        rows = as_fitted(pipeline, values)
        try:
            with warnings.catch_warnings(action="ignore"):
                return np.asarray(pipeline.predict(rows), np.float64).reshape(len(rows))
        except Exception as error:  # the model's own code
            raise PipelineError(f"The model gives no single depth for each row: {error}") from error

    return predict


def _scaler_remembers(model: Any, rows: Rows) -> bool:
    """A scaler remembers enough to recognise the very table that it was fitted to."""
    seen: dict[str, Any] = {"data_min_": np.min, "data_max_": np.max, "mean_": np.mean}
    return any(
        np.allclose(remembered, measure(rows.values, axis=1), rtol=1e-6, atol=0)
        for scaler in unwrap(model)[0][:1]
        if np.all(getattr(scaler, "n_samples_seen_", 0) == len(rows.depth))
        for attribute, measure in seen.items()
        if (remembered := getattr(scaler, attribute, None)) is not None
    )


def _leaves_remember(pipeline: Any, rows: Rows) -> bool:
    """Deep trees give many a training row its own depth to the last digit.

    Only depths that occur once count, as 0 or a round number can be hit by skill or by chance.
    """
    transforms, regressor, of_depth = unwrap(pipeline)
    _, first, counts = np.unique(rows.depth, return_index=True, return_counts=True)
    lone = first[counts == 1]
    lone = lone[sample_rows(2000, len(lone))]
    if not isinstance(regressor, _DEEP_TREES) or len(lone) < _FEWEST_TO_TELL:
        return False
    trees = getattr(regressor, "estimators_", [regressor])[:20]
    values, depth = as_fitted(pipeline, rows.values[:, lone]), rows.depth[lone, None]
    with warnings.catch_warnings(action="ignore"):  # a forest's trees have no column names
        for transform in transforms:
            values = transform.transform(values)
        leaves = [tree.predict(values)[:, None] for tree in trees]
        for transform in of_depth[::-1]:
            leaves = [transform.inverse_transform(each) for each in leaves]
    hits = np.isclose(np.hstack(leaves), depth, rtol=3e-7, atol=0)  # to float32's digits
    return bool(np.mean(hits.mean(axis=1) >= 0.1) > _MOST_REMEMBERED)


def _check_metres(predicted: Floats, observed: Floats) -> None:
    if not np.isfinite(predicted).all():
        raise PipelineError("The model gives NaN or infinity for some rows of the table.")
    if np.median(np.abs(predicted)) > 10 * observed.mean():
        raise PipelineError(
            f"The model predicts about {np.median(predicted):.3g} where depths are about "
            f"{observed.mean():.3g} m. It must predict metres, from features in the units that "
            "their names state, and in the order that it was fitted to."
        )
