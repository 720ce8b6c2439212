"""The phase that the simulated radar measures, in one pair and in a season alike."""

from snowdepth.arrays import Array
from snowdepth.features.dry_snow import UAVSAR_WAVELENGTH, phase_noise, phase_per_swe

DENSITY = 250.0  # kg/m3
_LOOKS = 36


def snow_phase(swe_change: Array, incidence: Array) -> Array:
    phase: Array = swe_change * phase_per_swe(incidence, UAVSAR_WAVELENGTH, "guneriussen", DENSITY)
    return phase


def noise_deviation(coherence: Array) -> Array:
    return phase_noise(coherence, _LOOKS)
