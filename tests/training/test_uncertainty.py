"""Intervals and the area of applicability, on simulated rows where the truth is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import snowdepth
from snowdepth.errors import DamagedModelError
from snowdepth.inference.applicability import Applicability
from snowdepth.inference.intervals import KNOTS, Difficulty, Intervals, export_intervals
from snowdepth_training import train
from snowdepth_training.data.rows import read_rows
from snowdepth_training.uncertainty.intervals import conformal_quantile
from snowdepth_training.versions.build import FoldedRows
from tests.training.simulated import survey

pytestmark = pytest.mark.usefixtures("no_figures")


def trained(frame, path):
    return snowdepth.load(train(frame, families="linear", models_dir=path).references[0], path)


def noisy_where_incoherent(rows, seed):
    frame = survey(rows, seed, noise=0)
    frame["snow_depth"] += 2 + np.random.default_rng(seed + 9).normal(
        0, (1.05 - frame.coherence) / 2
    )
    return frame


def test_intervals_follow_the_noise_and_cover_as_the_card_says(tmp_path):
    model = trained(noisy_where_incoherent(2000, 0), tmp_path)
    new = noisy_where_incoherent(20_000, 1)
    answers = model.predict(new, extrapolate=True)
    width, covered = (
        answers.upper - answers.lower,
        new.snow_depth.between(answers.lower, answers.upper),
    )
    assert width[new.coherence < 0.4].mean() > 2.5 * width[new.coherence > 0.9].mean()
    assert covered.mean() == pytest.approx(0.9, abs=0.02)
    assert model.manifest.validation.interval_coverage == pytest.approx(covered.mean(), abs=0.02)
    assert model.manifest.validation.interval_width == pytest.approx(width.mean(), rel=0.05)


def test_a_constant_or_useless_feature_still_puts_far_rows_outside(tmp_path):
    frame = survey().assign(incidence_angle=0.8, slope=np.linspace(0, 1, 240) ** 2 % 0.1)
    frame.loc[7, "slope"] = 1e6  # one wild row must not widen the area
    model = trained(frame, tmp_path)
    assert (model.predict(frame).status == "ok").mean() > 0.97
    for far in ({"incidence_angle": 0.9}, {"coherence": 0.0, "slope": 0.3}, {"slope": 1e6}):
        assert (model.predict(frame.assign(**far)).status == "outside").all()


@pytest.mark.parametrize("rows", [20, 45, 400])
def test_no_prototype_is_a_row(rows):
    folded = FoldedRows(read_rows(survey(rows)))
    distance = Applicability(folded.area.stored, 3).nearest(folded.rows.values)[1]
    assert distance.min() > 1e-3
    assert len(folded.area.stored["prototypes"]) <= rows / 6


def test_the_smallest_table_with_a_perfect_fit(tmp_path):
    frame = survey(20, noise=0)
    answers = trained(frame, tmp_path).predict(frame)
    assert answers.snow_depth.to_numpy() == pytest.approx(frame.snow_depth, abs=1e-6)
    assert (answers.upper - answers.lower).max() < 1e-5


def test_the_conformal_quantile_allows_for_the_new_row():
    assert conformal_quantile(np.arange(1.0, 101)) == 91
    assert conformal_quantile(np.arange(1.0, 4)) == 3


@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(0, 70))
def test_the_kernel_multiplies_its_curves(seed, features, rows):
    random = np.random.default_rng(seed)
    spans = np.sort(random.normal(size=(features + 2, 2)))
    difficulty = Difficulty(spans, random.uniform(0.5, 2, (features + 2, KNOTS)), random.random(5))
    intervals = Intervals(export_intervals([1, 2, 3], [0.2, 0.9], difficulty), features, 5)
    inputs, nearest = (
        random.normal(size=(features + 2, rows)),
        np.int32(random.integers(5, size=rows)),
    )
    lower, upper = intervals.bounds(inputs[:-2], inputs[-2], nearest, inputs[-1])
    depth = inputs[-2] = np.maximum(inputs[-2], 0)
    half = (1 + np.searchsorted([0.2, 0.9], depth)) * difficulty.by_prototype[nearest]
    for column, span, curve in zip(inputs, spans, difficulty.curves, strict=True):
        half *= np.interp(column, np.linspace(*span, KNOTS), curve)
    np.testing.assert_allclose([depth - lower, upper - depth], [half, half], 1e-4, 1e-12)


def test_the_kernel_survives_overflow():
    wild = np.array([np.nan, np.inf, -np.inf, 1.0])
    intervals = Intervals(export_intervals(0.25), 1, 1)
    lower, upper = intervals.bounds(wild[None], np.ones(4), np.zeros(4, np.int32), wild)
    assert (lower.tolist(), upper.tolist()) == ([0.75] * 4, [1.25] * 4)


@pytest.mark.parametrize(
    "damage",
    [
        {"interval_by_prototype": np.ones(4)},
        {"interval_curves": np.ones((3, KNOTS - 1))},
        {"interval_spans": np.ones((3, 2))},
        {"interval_half_widths": -np.ones(1)},
        {"interval_band_edges": np.ones(1)},
    ],
)
def test_damaged_intervals_are_refused(damage):
    difficulty = Difficulty(np.tile([0.0, 1], (3, 1)), np.ones((3, KNOTS)), np.ones(5))
    with pytest.raises(DamagedModelError):
        Intervals(export_intervals(1, (), difficulty) | damage, 1, 5)
