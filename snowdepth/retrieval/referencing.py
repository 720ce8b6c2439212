"""Fix the offset of a pair's phase from stations, and turn phase into change in SWE.

A station's residual is its phase less the phase of its measured change. The offset of a connected
component is the mean of its stations' residuals, and is subtracted in phase: in SWE it would
become a false pattern of the terrain.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from snowdepth.arrays import Array, Floats
from snowdepth.errors import LimitError
from snowdepth.features.dry_snow import WATER_DENSITY
from snowdepth.retrieval.air import Scatter, half_width, judge_air, mean_separation, separations
from snowdepth.retrieval.method import STATUSES, Method, Reason, Samples
from snowdepth.retrieval.skill import Skill, judge_skill

MAX_STATIONS = 500
# Of a pillow's change, m. Any more error shows as disagreement, which is put down to the air.
_STATION_ERROR = 0.002
# A loss of SWE, m, well above a pillow's flutter.
MELT_LOSS = 0.01
# More than this in one pair, m, is a mistake of units.
MOST_CHANGE = 0.75
_CYCLE = 2 * math.pi


class Change(NamedTuple):
    """Metres of SWE, NaN wherever there is a reason to withhold it."""

    swe: Floats
    variance: Floats
    reasons: Array


def answer_bands(change: Change, freedom: float | Floats, density: float | None) -> list[Array]:
    """`swe_change`, `lower`, `upper`, `status` and, with a density, `depth_change`."""
    half = half_width(change.variance, freedom)
    bands: list[Array] = [
        change.swe,
        change.swe - half,
        change.swe + half,
        STATUSES[change.reasons],
    ]
    return [*bands, change.swe * (WATER_DENSITY / density)] if density else bands


@dataclass(frozen=True)
class _Component:
    label: float
    x: Floats
    y: Floats
    offset: float
    offset_noise: float
    own_separation: float  # the mean between its stations
    mean_change: float
    slips: tuple[float, ...]  # the signs of the cycles that stations in it have lost


@dataclass(frozen=True)
class Reference:
    """All that is needed to answer anywhere in the pair."""

    method: Method
    components: list[_Component]
    melt: bool
    strength: float = 0.0
    # Of the interval, and of the stations' part in it.
    freedom: float = 1.0
    station_freedom: float = 0.0
    typical_variance: float = 0.0  # rad2

    def change(self, samples: Samples) -> Change:
        method, reasons = self.method, self.method.screen(samples)
        waiting = reasons == 0
        reasons[waiting] = Reason.MELT if self.melt else Reason.NO_STATION
        swe, variance = np.full((2, len(reasons)), np.nan, samples.phase.dtype)
        for each in self.components:
            inside = waiting & (samples.component == each.label)
            # Where it has most of the samples, picking them out would cost more than it saves.
            at = slice(None) if 2 * np.count_nonzero(inside) > len(inside) else inside.nonzero()[0]
            here, answered = samples.take(at), inside[at]
            rate, phase = method.rate(here), here.phase - each.offset
            separation = 2 * mean_separation(here.x, here.y, each.x, each.y) - each.own_separation
            spread = self.strength * separation.clip(0) + method.noise(here) + each.offset_noise
            reasons[inside] = Reason.ANSWERED
            for sign in each.slips:  # an error of unwrapping takes a patch, not a pixel
                lost = answered & (sign * (phase - rate * each.mean_change) > _CYCLE / 2)
                reasons[at] = np.where(lost, Reason.LOST_CYCLE, reasons[at])
                answered = answered & ~lost
            swe[at] = np.where(answered, phase / rate, swe[at])
            variance[at] = np.where(answered, spread / (rate * rate), variance[at])
        return Change(swe, variance, reasons)


class LeftOut(NamedTuple):
    """Each station as it is answered from the others. Its variance includes its own error."""

    change: Change
    freedom: Floats
    no_radar: Floats  # the mean change at the others

    def skill(self, measured: Floats) -> Skill:
        half = half_width(self.change.variance, self.freedom)
        return judge_skill(measured, self.change.swe, half, self.no_radar)


def reference_to(
    method: Method, stations: Samples, measured: Floats, loss: Floats, pixels: float = 1
) -> tuple[Reference, LeftOut]:
    """`loss` is the most SWE that each station lost, and `pixels` how many its phase averages."""
    if (known := int(np.count_nonzero(~np.isnan(measured)))) > MAX_STATIONS:
        raise LimitError(f"A pair has more than {MAX_STATIONS} stations. Average or thin them.")
    reasons, rate = method.screen(stations), method.rate(stations)
    melt = 2 * int(np.count_nonzero(loss > MELT_LOSS)) >= max(known, 1)
    reasons[(reasons == 0) & melt] = Reason.MELT
    residual = stations.phase - rate * measured
    noise = method.noise(stations) / pixels + (rate * _STATION_ERROR) ** 2
    components, groups = [], []
    for label in np.unique(stations.component[reasons == 0]):
        members = np.flatnonzero((reasons == 0) & (stations.component == label))
        slips = _lost_cycles(residual[members])
        reasons[members[slips != 0]] = Reason.LOST_CYCLE
        members = members[slips == 0]
        x, y = stations.x[members], stations.y[members]
        groups.append(
            group := _Group(members, residual[members], noise[members], separations(x, y))
        )
        figures = (group.residual, group.noise / len(members), group.apart, measured[members])
        offset, offset_noise, apart, change = (float(each.mean()) for each in figures)
        signs = tuple({*np.sign(slips[slips != 0]).tolist()})
        components.append(
            _Component(float(label), x, y, offset, offset_noise, apart, change, signs)
        )

    swe, variance, freedom, no_radar = np.full((4, len(measured)), np.nan)
    left_out = LeftOut(Change(swe, variance, reasons), freedom, no_radar)
    if not groups:
        return Reference(method, [], melt), left_out
    used, whole = reasons == 0, np.sum([group.scatter() for group in groups], axis=0)
    for group in groups:
        if len(at := group.members) == 1:
            reasons[at] = Reason.NO_STATION  # none but itself
            continue
        error, separation, own_noise, without = group.left_out()
        scatter = Scatter(*(whole - group.scatter())[:, None] + without)
        air = judge_air(scatter, method.wavelength, separation, own_noise)
        swe[at] = measured[at] + error / rate[at]
        variance[at] = (air.strength * separation + own_noise) / rate[at] ** 2
        freedom[at] = air.freedom
        no_radar[at] = (measured[used].sum() - measured[at]) / (used.sum() - 1)

    # A typical pixel is as far from the stations as they are from each other, or else 5 km.
    separation = np.array(
        [max(5000**0.75, *(each.own_separation for each in components))], np.float64
    )
    typical_noise = noise[used].mean(keepdims=True)
    air = judge_air(Scatter(*whole[:, None]), method.wavelength, separation, typical_noise)
    typical = air.strength * separation + typical_noise
    figures = (air.strength, air.freedom, whole[-1:], typical)
    return Reference(method, components, melt, *(each.item() for each in figures)), left_out


def _lost_cycles(residual: Floats) -> Floats:
    """Each station's whole cycles from the rest, where most stations agree well enough to tell."""
    cycles, rest = np.divmod(residual - np.median(residual) + _CYCLE / 2, _CYCLE)
    rest -= _CYCLE / 2
    can_tell = np.mean(cycles == 0) > 0.5 and np.sqrt(np.mean(rest**2)) < _CYCLE / 8
    return np.where(can_tell & (np.abs(rest) < _CYCLE / 4), cycles, 0)


class _Group(NamedTuple):
    """The stations of one component."""

    members: Array
    residual: Floats
    noise: Floats
    apart: Floats

    def scatter(self) -> Floats:
        """The fields of a Scatter."""
        count, mean = len(self.members), self.apart.mean(axis=0)
        squares = np.sum((self.residual - self.residual.mean()) ** 2)
        covariance = mean + mean[:, None] - self.apart - mean.mean()
        separation, size = np.trace(covariance), np.sum(covariance**2)
        freedom = separation**2 / size if size else count - 1
        return np.array(
            [squares, separation, self.noise.sum() * (1 - 1 / count), count - 1, freedom]
        )

    def left_out(self) -> tuple[Floats, Floats, Floats, Floats]:
        """For each station: its error, the error's separation and noise, and the rest's scatter."""
        count, (squares, _, _, _, freedom) = len(self.members), self.scatter()
        others, deviation = count - 1, self.residual - self.residual.mean()
        to_others = self.apart.sum(axis=0)
        among_others, other_noise = self.apart.sum() - 2 * to_others, self.noise.sum() - self.noise
        without = np.broadcast_arrays(
            (squares - deviation**2 * count / others).clip(0),
            among_others.clip(0) / others,
            other_noise * (1 - 1 / others),
            others - 1,
            max(freedom * (others - 1) / others, min(others - 1, 1)),
        )
        separation = 2 * to_others / others - among_others / others**2
        noise = self.noise + other_noise / others**2
        return deviation * count / others, separation, noise, np.array(without)
