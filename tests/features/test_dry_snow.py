import numpy as np
import pytest

from snowdepth.features.dry_snow import (
    UAVSAR_WAVELENGTH,
    permittivity,
    phase_noise,
    phase_per_swe,
)


@pytest.mark.parametrize(
    ("formula", "millimetres"),
    [
        ("leinss", [22.830, 18.998, 13.990]),
        ("oveisgharan", [22.891, 19.447, 14.733]),
        ("guneriussen", [23.055, 19.614, 14.639]),
    ],
)
def test_a_radian_at_20_40_and_60_degrees(formula, millimetres):
    rate = phase_per_swe(np.radians([20, 40, 60]), UAVSAR_WAVELENGTH, formula, 250)
    assert (1000 / rate).round(3).tolist() == millimetres


def test_a_cycle_at_l_band_and_at_c_band():
    rates = [phase_per_swe(np.radians(40), each) for each in (UAVSAR_WAVELENGTH, 0.055465763)]
    assert (2000 * np.pi / np.array(rates)).round(1).tolist() == [119.4, 27.8]


def test_permittivity_has_no_step_where_its_two_forms_meet():
    assert permittivity(399.9) == pytest.approx(permittivity(400), abs=0.003)


def test_phase_noise():
    assert phase_noise(np.array([0.8, 0.5]), 36).round(4).tolist() == [0.0884, 0.2041]
