"""The settings of a retrieval, what it needs of the radar, and why it withholds an answer."""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from snowdepth.answers import Status
from snowdepth.arrays import Array, Floats
from snowdepth.errors import SnowdepthError
from snowdepth.features.dry_snow import FORMULAS, Formula, phase_noise, phase_per_swe
from snowdepth.retrieval.defaults import MIN_COHERENCE
from snowdepth.wording import option

# The formulas agree within a few percent up to here. Shadow begins at 87 degrees.
_GRAZING = math.radians(80)
# Half of UAVSAR's nominal 36, as looks are not independent.
EFFECTIVE_LOOKS = 18.0
_USUAL_COHERENCE = 0.6


class RetrievalError(SnowdepthError):
    """Settings, stations or pairs from which no change can be retrieved."""


class Reason(IntEnum):
    ANSWERED = 0
    MISSING_VALUE = 1
    IMPOSSIBLE_VALUE = 2
    LOW_COHERENCE = 3
    SHADOW_OR_GRAZING = 4
    NO_STATION = 5
    LOST_CYCLE = 6
    MELT = 7


REASON_NAMES = tuple(reason.name.lower().replace("_", " ") for reason in Reason)
# The status of each reason.
STATUSES = np.array(
    [Status.OK, Status.MISSING, Status.INVALID, *[Status.OUTSIDE] * (len(Reason) - 3)], np.uint8
)


def by_reason(counts: Array) -> dict[str, int]:
    """Only what was withheld."""
    return {name: int(n) for name, n in zip(REASON_NAMES[1:], counts[1:], strict=True) if n}


class Samples(NamedTuple):
    """The radar at some points or pixels. Coherence and place are NaN where they are not known."""

    phase: Floats
    incidence: Floats
    coherence: Floats
    component: Floats
    x: Floats  # m, on any flat grid
    y: Floats

    def take(self, chosen: Array | slice) -> "Samples":
        return Samples(*(each[chosen] for each in self))


@dataclass(frozen=True)
class Method:
    wavelength: float  # m
    formula: Formula = "leinss"
    density: float | None = None  # kg/m3
    min_coherence: float = MIN_COHERENCE
    looks: float = EFFECTIVE_LOOKS

    def __post_init__(self) -> None:
        if not 0.01 <= self.wavelength <= 1:
            raise RetrievalError(
                f"The wavelength is in metres, 0.01 to 1, not {self.wavelength:g}. "
                f"For L-band, give {option('wavelength', 0.2384)}."
            )
        if self.density is not None and not 20 <= self.density <= 700:
            raise RetrievalError(
                f"The density of dry snow is in kg/m3, 20 to 700, not {self.density:g}. "
                f"For 0.25 g/cm3, give {option('density', 250)}."
            )
        if self.formula not in FORMULAS:
            raise RetrievalError(f"The formula is one of {', '.join(FORMULAS)}.")
        if self.formula == "guneriussen" and self.density is None:
            raise RetrievalError(f"Guneriussen's formula needs {option('density')}, in kg/m3.")
        if not 0 < self.min_coherence <= 1:
            raise RetrievalError(f"{option('min_coherence')} must be above 0 and at most 1.")

    def rate(self, samples: Samples) -> Floats:
        """Radians for each metre of SWE."""
        incidence = samples.incidence.clip(0, _GRAZING)
        return phase_per_swe(incidence, self.wavelength, self.formula, self.density)

    def noise(self, samples: Samples) -> Floats:
        """The variance of phase."""
        coherence = np.where(np.isnan(samples.coherence), _USUAL_COHERENCE, samples.coherence)
        return phase_noise(coherence.clip(self.min_coherence, 1), self.looks) ** 2

    def screen(self, samples: Samples) -> Array:
        """The reason that each sample has, before any station is asked."""
        phase, incidence, coherence, component = samples[:4]
        reasons = np.zeros(phase.shape, np.uint8)
        reasons[incidence > _GRAZING] = Reason.SHADOW_OR_GRAZING
        reasons[coherence < self.min_coherence] = Reason.LOW_COHERENCE
        reasons[np.isnan(phase) | np.isnan(incidence) | np.isnan(component)] = Reason.MISSING_VALUE
        impossible = (incidence < 0) | (incidence > math.pi) | (coherence < 0) | (coherence > 1)
        reasons[impossible | (np.abs(phase) > 1e6)] = Reason.IMPOSSIBLE_VALUE
        return reasons
