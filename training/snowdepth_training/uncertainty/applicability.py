"""Fit the area of applicability: prototypes of the training rows, and how far from them is too far.

Features count equally, where Meyer and Pebesma (2021) weight them by importance: a wild value in a
feature that a model ignores still means that the row is not from the scene that it knows.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from snowdepth.arrays import Array, Floats, Values
from snowdepth.inference.applicability import Applicability, export_applicability
from snowdepth_training.data.folds import Folds, twin_groups
from snowdepth_training.data.subsample import sample_rows

_MOST_PROTOTYPES = 256
# A prototype is the mean of at least this many distinct rows, so that it is never a row itself.
_FEWEST_MEMBERS = 3
# The share of held-out rows that the threshold takes in.
_INSIDE = 0.995
_FARTHEST = 1e6  # standard deviations; keeps a wild value's square within float32


@dataclass(frozen=True)
class Area:
    stored: dict[str, Array]
    nearest: Array  # each row's prototype in `stored`
    distance: Floats  # from each row to prototypes that were fitted without its fold
    outside_share: float  # of each fold, under a threshold taken from the other folds


def fit_area(values: Values, folds: Folds) -> Area:
    centre, spread = _scaling(values)
    distinct = np.unique(twin_groups(values), return_index=True)[1]

    def export(rows: Array, threshold: float = 0) -> dict[str, Array]:
        scaled = (values[:, rows[sample_rows(30_000, len(rows))]].T - centre) / spread
        prototypes = _cluster(scaled.clip(-_FARTHEST, _FARTHEST))
        return export_applicability(centre, spread, prototypes, threshold)

    distance = np.empty(values.shape[1])
    held = [folds.of_row == fold for fold in range(folds.count)]
    for rows in held:
        others = Applicability(export(distinct[~rows[distinct]]), len(values))
        distance[rows] = others.nearest(values.compress(rows, axis=1))[1].clip(max=_FARTHEST)
    outside = sum(np.sum(distance[rows] > _threshold(distance[~rows])) for rows in held)
    stored = export(distinct, _threshold(distance))
    nearest = Applicability(stored, len(values)).nearest(values)[0]
    return Area(stored, nearest, distance, float(outside / len(distance)))


def _threshold(distance: Floats) -> float:
    """A few wild rows must not stretch it, so it stops at three times the distance of most rows."""
    most, nearly_all = np.quantile(distance, [0.95, _INSIDE], method="higher")
    return float(min(nearly_all, 3 * most))


def _scaling(values: Values) -> tuple[Floats, Floats]:
    """Each feature's mean and standard deviation, with its extreme 1% at each end pulled in."""
    low = np.quantile(values, 0.01, axis=1, method="higher", keepdims=True)
    high = np.quantile(values, 0.99, axis=1, method="lower", keepdims=True)
    tamed = np.where(high > low, values.clip(low, high), values)
    centre = tamed.mean(axis=1)
    # A constant has no spread, and any clear change in it should count as far.
    slight = 1e-3 * np.maximum(np.abs(centre), 1)
    varies = np.ptp(tamed, axis=1) > 1e-9 * np.abs(centre)
    return centre, np.where(varies, tamed.std(axis=1), slight)


def _cluster(scaled: Floats) -> Floats:
    distinct = len(np.unique(scaled, axis=0))
    count = min(max(distinct // (2 * _FEWEST_MEMBERS), 1), _MOST_PROTOTYPES)
    # With more threads the order of sums, and so the result, varies from run to run.
    with threadpool_limits(1):
        means = KMeans(count, n_init=1, max_iter=30, random_state=0).fit(scaled)
    members = np.bincount(means.labels_, minlength=count)
    centres: Floats = means.cluster_centers_[members >= min(_FEWEST_MEMBERS, members.max())]
    return centres
