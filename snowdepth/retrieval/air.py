"""How much the air disturbs a pair, judged from how far its stations disagree.

Half the variance of the difference in delay between two places is taken to be `strength` times
their separation, which is their distance to the power of 3/4: turbulence alone gives 2/3, and
gradients more. A few stations say little about the strength, so a prior stands beside them, and
what remains unknown widens the interval as degrees of freedom.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from snowdepth.arrays import Floats
from snowdepth.kernels.jit import inlined, kernel

# The prior: delays 10 km apart differ by 1.5 cm of path, give or take a factor of 4.
# docs/swe.md says how that was chosen.
_USUAL_PATH, _USUAL_DISTANCE, _SPREAD = 0.015, 10_000.0, 2 * math.log(4)
# Between points that have no coordinates.
_UNKNOWN_DISTANCE = 20_000.0
_STEPS = np.linspace(-6, 6, 97)
# A t distribution stands in for the posterior, with the same mean and variance of log variance.
_FREEDOMS = np.geomspace(1000, 0.3, 200)
_LOG_VARIANCES = special.polygamma(1, _FREEDOMS / 2)


class Scatter(NamedTuple):
    """The sum of squares of residuals about their offsets, and what it is expected to be."""

    squares: Floats  # rad2
    separation: Floats  # the air adds `strength` times this
    noise: Floats  # rad2; phase noise and the stations' own error add this
    stations: Floats  # beyond the first of each component
    freedom: Floats  # fewer than that, where stations are close enough to share their air


class Air(NamedTuple):
    strength: Floats
    freedom: Floats


def judge_air(scatter: Scatter, wavelength: float, separation: Floats, noise: Floats) -> Air:
    """For each scatter, as it bears on an error of variance `strength * separation + noise`."""
    usual = (4 * math.pi * _USUAL_PATH / wavelength) ** 2 / 2 / _USUAL_DISTANCE**0.75
    strengths = usual * np.exp(_SPREAD * _STEPS)
    expected = np.outer(scatter.separation, strengths) + scatter.noise[:, None] + 1e-12
    fit = -scatter.freedom[:, None] / 2 * (np.log(expected) + scatter.squares[:, None] / expected)
    separation = np.maximum(separation, 1.0)
    log_variances = np.log(np.outer(separation, strengths) + noise[:, None])

    def summarised(log_weights: Floats) -> tuple[Floats, Floats]:
        weights = special.softmax(log_weights - _STEPS**2 / 2, axis=-1)
        mean = (weights * log_variances).sum(axis=1)
        spread = (weights * (log_variances - mean[:, None]) ** 2).sum(axis=1)
        half = np.interp(spread, _LOG_VARIANCES, _FREEDOMS) / 2
        return np.exp(mean + special.digamma(half)) / half, 2 * half

    judged, prior = summarised(fit), summarised(np.zeros_like(_STEPS))
    # Two stations can agree by chance, so they may widen the interval and never narrow it.
    stays_wide = (scatter.stations < 2) & (half_width(*judged) < half_width(*prior))
    variance, freedom = np.where(stays_wide, prior, judged)
    return Air(np.maximum(variance - noise, 0) / separation, freedom)


def half_width(variance: Floats, freedom: Floats | float) -> Floats:
    """Of the 90% interval."""
    half = np.sqrt(variance)
    half *= special.stdtrit(freedom, 0.95)
    return half


def summed_freedom(variances: Sequence[float], freedoms: Sequence[float]) -> float:
    """Of a sum of independent estimates (Satterthwaite 1946)."""
    return sum(variances) ** 2 / sum(v * v / f for v, f in zip(variances, freedoms, strict=True))


@inlined
def _separation(east: float, north: float) -> float:
    """In float32, which is twice as fast, and exact to a metre on the Earth."""
    distance = np.sqrt(np.float32(east) ** 2 + np.float32(north) ** 2)
    root = np.sqrt(distance if distance == distance else np.float32(_UNKNOWN_DISTANCE))
    return float(root * np.sqrt(root))


@kernel
def separations(x: Floats, y: Floats) -> Floats:
    """Between each two places."""
    apart = np.zeros((len(x), len(x)))
    for one in range(len(x)):
        for other in range(one):
            apart[one, other] = apart[other, one] = _separation(
                x[one] - x[other], y[one] - y[other]
            )
    return apart


@kernel
def mean_separation(x: Floats, y: Floats, to_x: Floats, to_y: Floats) -> Floats:
    total = np.zeros_like(x)
    for other in range(len(to_x)):
        for at in range(len(x)):
            total[at] += _separation(x[at] - to_x[other], y[at] - to_y[other])
    total /= len(to_x)
    return total
