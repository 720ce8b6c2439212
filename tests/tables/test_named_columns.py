import numpy as np
import pytest

from snowdepth.errors import FeatureError
from snowdepth.tables.named_columns import read_depths
from snowdepth.tables.table import Table

DEPTHS = np.linspace(0.5, 2, 30)


def depths(name, values, asked=None):
    return read_depths(Table((name,), [values], len(values)), asked, "target")[1]


@pytest.mark.parametrize(
    ("name", "asked"), [("depth", "snow_depth_ft"), ("z", "z (feet)"), ("z_ft_avg", "Z ft avg")]
)
def test_a_unit_in_a_flag_is_used(name, asked):
    np.testing.assert_allclose(depths(name, DEPTHS, asked), DEPTHS * 0.3048)


@pytest.mark.parametrize("name", ["swe_mm", "WTEQ", "depth_change", "DeltaHS", "elevation"])
def test_a_target_that_is_named_as_something_else_is_refused(name):
    with pytest.raises(FeatureError, match="not a depth"):
        depths(name, DEPTHS, name)


def test_a_signed_target_is_refused_but_bare_ground_and_fill_values_are_not():
    with pytest.raises(FeatureError, match="looks like a change"):
        depths("depth", DEPTHS - 1.5)
    for below in np.linspace(-0.1, 0, 30), np.full(30, -1):
        assert len(depths("depth", np.r_[below, DEPTHS])) == 60


@pytest.mark.parametrize(
    ("name", "scale", "advised"),
    [
        ("depth", 50, {"cm", "in"}),
        ("depth", 3000, {"mm"}),
        ("depth_cm", 5000, {"mm"}),
        ("depth_mm", 1e5, set()),
    ],
)
def test_advice_fits_the_values_and_repeats_nothing(name, scale, advised):
    with pytest.raises(FeatureError) as caught:
        depths(name, np.linspace(0.9, 1.1, 30) * scale)
    assert {unit for unit in ("cm", "in", "mm") if f"depth_{unit}" in str(caught.value)} == advised
