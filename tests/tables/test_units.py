import numpy as np
import pytest

from snowdepth.errors import FeatureError
from snowdepth.features.stated_units import unit_factor
from snowdepth.tables.formats import Limits
from snowdepth.tables.read import read_bytes
from snowdepth.tables.values import read_values


def read(text, feature="snow_depth"):
    return read_values(read_bytes(text.encode(), None, Limits()), (feature,))[0]


@pytest.mark.parametrize(
    ("name", "feature", "factor"),
    [
        ("HS (cm)", "snow_depth", 0.01),
        ("SNWD.I-1 (in) ", "snow_depth", 0.0254),
        ("Snow Depth (in) Start of Day Values", "snow_depth", 0.0254),
        ("Snow.Depth..in..Start.of.Day.Values", "snow_depth", 0.0254),
        ("depth in cm", "snow_depth", 0.01),
        ("DepthCm", "snow_depth", 0.01),
        ("WTEQ", "swe", 1),
        ("Snow Water Equivalent (mm) End of Day Values", "swe", 0.001),
        ("SWE [kg m-2]", "swe", 0.001),
        ("Change In Snow Water Equivalent (in)", "swe_change", 0.0254),
        ("Elevation (US survey foot)", "elevation", 0.3048),
    ],
)
def test_standard_names_are_found_with_their_units(name, feature, factor):
    assert read(f"id,{name}\n1,2\n", feature) == pytest.approx([2 * factor])


@pytest.mark.parametrize(
    ("name", "factor"),
    [("probe_ft_avg", 0.3048), ("Stake [in] north", 0.0254), ("lidar 50 cm grid", 1), ("a", 1)],
)
def test_a_unit_may_be_in_the_middle_of_any_name(name, factor):
    assert unit_factor("snow_depth", name) == factor


@pytest.mark.parametrize(
    ("name", "stated", "cause"),
    [
        ("depth_m", [("its tag", "feet")], "'m' by its name but 'feet' by its tag"),
        ("depth", [("its tag", "furlong")], "not a unit of snow_depth"),
        ("probe (furlongs)", [], "Cannot tell whether 'furlongs'"),
        ("probe_in_avg", [], "Cannot tell whether 'in'"),
        ("probe (kg/m3)", [], "not a unit of snow_depth"),
    ],
)
def test_units_that_disagree_or_are_unknown_are_refused(name, stated, cause):
    with pytest.raises(FeatureError, match=cause):
        unit_factor("snow_depth", name, stated)


def test_a_column_of_units_gives_each_row_its_own():
    found = read("SNOWDEPTH,SNOWDEPTH_units\n10,in\n,\n50,cm\n")
    np.testing.assert_allclose(found, [0.254, np.nan, 0.5])
    assert read("depth,units\n50,cm\n") == [0.5]
    assert read("depth,unit\n2,north basin\n") == [2]
    with pytest.raises(FeatureError, match="row 2 has none"):
        read("depth,depth_units\n10,in\n3,\n50,cm\n")
    with pytest.raises(FeatureError, match="'cm' by its name but 'in' by the column"):
        read("depth_cm,depth_units\n10,in\n")


def test_features_of_stored_models_keep_their_meaning():
    assert read("id,SWE (mm)\n1,300\n", "swe_mm") == [300]
    assert read("HS,snow_depth\n110,1\n", "hs") == [110]
    assert read("HS,snow_depth\n110,1\n") == [1]


@pytest.mark.parametrize(
    "header",
    [
        "site,lat,depth\n,deg,in",
        "site,lat,depth\nunits,(degrees),[inches]",
        "site,lat,depth\n#,deg,in",
        "site,lat,depth\nName,Latitude,Probed depth\n-,deg,in",
        "cor,amp,depth\n1,1,in",
        "TOA5,1,CR800\nTIMESTAMP,RECORD,Depth\nTS,RN,in\n,,Smp",
    ],
)
def test_a_row_of_units_is_read_and_is_not_a_row(header):
    np.testing.assert_allclose(read(f"{header}\n5,40,10\n6,40,20\n"), [0.254, 0.508])


def test_an_unknown_unit_in_that_row_is_refused_and_a_bad_first_row_is_not():
    with pytest.raises(FeatureError, match="'hands' by the row under the header"):
        read("site,depth\n,hands\na,10\n")
    assert read("site,depth\nm,lost\nb,1\n").tolist() == [np.inf, 1]


def test_an_answer_keeps_the_units_in_its_names(respond):
    answer = respond("amp,cor,phase,inc,snow_depth\n-,%,rad,deg,cm\n0.2,85,-8.8,45.8366236,90\n")
    assert answer.startswith(b"amp,cor (percent),phase (rad),inc (deg),snow_depth (cm),snow_depth,")
    assert answer.endswith(b",90,1.0,0.75,1.25,ok\n")
