import math

import numpy as np
import pytest

from snowdepth.errors import FeatureError, MissingFeaturesError
from snowdepth.features.checks import ColumnCheck, check_columns, check_row
from snowdepth.features.quantities import identify, match_features


@pytest.mark.parametrize(
    ("column", "name", "factor"),
    [
        (" Inc-Ang ", "incidence_angle", 1),
        ("IncidenceAngle", "incidence_angle", 1),
        ("incidence_angle_deg", "incidence_angle", math.pi / 180),
        ("Incidence angle (°)", "incidence_angle", math.pi / 180),
        ("Depth (cm)", "snow_depth", 0.01),
        ("Elevation (feet)", "elevation", 0.3048),
        ("depth, centimeters", "snow_depth", 0.01),
        ("bare_earth_dem", "elevation", 1),
        ("Coherence [%]", "coherence", 0.01),
        ("Coherence (0-1)", "coherence", 1),
        ("amplitude_1", "amplitude_1", 1),
        ("amp_ratio", "amp_ratio", 1),
        ("Slope Angle", "slope_angle", 1),
        ("amplitude_db", "amplitude_db", 1),
    ],
)
def test_names_and_units(column, name, factor):
    assert identify(column) == (name, factor)


def test_features_match_by_name():
    matches = match_features(("id", "SlopeAngle", "COR"), ("coherence", "slope_angle"))
    assert [match.column for match in matches] == [2, 1]


def test_an_absent_or_repeated_feature_is_named():
    with pytest.raises(MissingFeaturesError, match="unwrapped_phase") as caught:
        match_features(("cor",), ("coherence", "unwrapped_phase"))
    assert caught.value.features == ("unwrapped_phase",)
    with pytest.raises(FeatureError, match="coherence is given twice, as 'cor' and 'Corr'"):
        match_features(("cor", "Corr"), ("coherence",))


@pytest.mark.parametrize(
    ("feature", "values", "advice"),
    [
        ("incidence_angle", [45.7], "incidence_angle_deg"),
        ("incidence_angle", [45, np.nan, 50], "degrees"),
        ("incidence_angle", [1.2, 2, 30, 40, 50, 60, 70], "degrees"),
        ("amplitude", [-12, -9, -15, -3, -7, 0.4], "decibels"),
        ("coherence", [-8.8, -8.7], "swapped"),
        ("coherence", [np.inf, np.inf], "not a finite number"),
    ],
)
def test_a_wrong_column_is_refused_with_its_fix(feature, values, advice):
    with pytest.raises(FeatureError, match=advice):
        check_columns(np.array([values]), [feature])


def test_a_wrong_block_does_not_condemn_a_good_column():
    whole, part = ColumnCheck(["incidence_angle"]), ColumnCheck(["incidence_angle"])
    part.add(np.full((1, 10), 45.0))
    whole.add(np.full((1, 90), 0.8))
    whole.merge(part)
    whole.verify()
    with pytest.raises(FeatureError, match="10 of 10"):
        part.verify()


def test_a_lone_row_names_every_fault():
    with pytest.raises(FeatureError, match=r"amplitude is missing.*coherence must be") as caught:
        check_row(np.array([[np.nan], [1.2], [0.8]]), ["amplitude", "coherence", "incidence_angle"])
    assert caught.value.features == ("amplitude", "coherence")
