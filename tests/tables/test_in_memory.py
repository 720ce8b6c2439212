import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from snowdepth.errors import FeatureError, TableError
from tests.fakes import RADAR

COLUMNS = {name: [value] * 3 for name, value in RADAR.items()} | {
    "amplitude": [0.3, 5.0, None],
    "site": ["a", "b", "c"],
}


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table, pa.record_batch, dict])
@pytest.mark.parametrize("rows", [3, 0])
def test_the_same_kind_comes_back_with_the_same_answers(fake, make, rows):
    given = make({name: column[:rows] for name, column in COLUMNS.items()})
    answers = fake.predict(given, explain=True)
    assert type(answers) is type(given)
    expected = fake.predict(pd.DataFrame(COLUMNS), explain=True)[:rows]
    pd.testing.assert_frame_equal(pa.table(answers).to_pandas(), expected, check_dtype=bool(rows))


def test_a_dict_keeps_its_kind_of_values(fake):
    assert fake.predict(RADAR) == {"snow_depth": 1, "lower": 0.75, "upper": 1.25, "status": "ok"}
    answers = fake.predict(RADAR | {"amplitude": np.array([0.3, 5])})
    assert (answers["status"] == "ok").tolist() == [True, False]
    with pytest.raises(TableError, match="of one length"):
        fake.predict(COLUMNS | {"coherence": [0.85]})


def test_series_in_a_dict_must_share_their_index(fake):
    frame = pd.DataFrame(RADAR | {"amplitude": [0.2, 0.3]}, index=[7, 3])
    assert fake.predict(dict(frame))["snow_depth"] == pytest.approx([1, 1.1])
    with pytest.raises(TableError, match="different indexes"):
        fake.predict(dict(frame) | {"amplitude": frame.amplitude.sort_index()})


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table, dict])
def test_the_guards_hold_for_every_kind(fake, make):
    with pytest.raises(FeatureError, match="degrees"):
        fake.predict(make(COLUMNS | {"incidence_angle": [45, 46, 47]}))
    other = fake.predict(make(COLUMNS | {"scene_dates": ["2021-01-01/2021-01-08"] * 3}))
    assert str(other["status"][0]) == "outside"
