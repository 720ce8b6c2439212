"""The phase that dry snow adds to an interferogram. Accumulation is positive.

Incidence is local and in radians, lengths are metres, and density is in kg/m3.
"""

import math
from typing import Literal, TypeAlias, get_args

import numpy as np

from snowdepth.arrays import Array

Formula: TypeAlias = Literal["leinss", "oveisgharan", "guneriussen"]
FORMULAS: tuple[Formula, ...] = get_args(Formula)
WATER_DENSITY = 1000.0
MOST_SWE = 4.0  # m; the deepest pillows hold about 3
UAVSAR_WAVELENGTH = 0.238403545


def permittivity(density: float) -> float:
    """Of dry snow, after Maetzler."""
    relative = density / WATER_DENSITY
    if relative < 0.4:
        return 1 + 1.5995 * relative + 1.861 * relative**3
    return (1 + 0.4759 * relative / 0.917) ** 3


def phase_per_swe(
    incidence: Array, wavelength: float, formula: Formula = "leinss", density: float | None = None
) -> Array:
    """Radians for each metre of snow water equivalent. Only Guneriussen's needs a density."""
    wavenumber = 2 * math.pi / wavelength
    if formula == "leinss":  # Leinss et al. 2015
        path = 1.59 + incidence * incidence * np.sqrt(incidence)
    elif formula == "oveisgharan":  # Oveisgharan et al. 2024; within 10% below 70 degrees
        path = 2 * ((0.6784 * incidence - 0.2899) * incidence + 0.8473)
    elif density:  # Guneriussen et al. 2001
        refracted = np.sqrt(permittivity(density) - np.sin(incidence) ** 2)
        path = 2 * (refracted - np.cos(incidence)) * (WATER_DENSITY / density)
    else:
        raise ValueError("Guneriussen's formula needs a density")
    rate: Array = wavenumber * path
    return rate


def phase_noise(coherence: Array, looks: float) -> Array:
    """The least standard deviation that phase can have, in radians."""
    noise: Array = np.sqrt((1 - coherence * coherence) / (2 * looks)) / coherence
    return noise
