import decimal

import numpy as np
import pandas as pd
import pytest

from snowdepth.errors import FeatureError, TableError
from tests.fakes import RADAR


@pytest.mark.parametrize("rows", [0, 1, 3, 2000])
def test_the_answer_is_an_ordinary_frame_on_the_same_index(fake, rows):
    frame = pd.DataFrame(RADAR, index=pd.Index(np.arange(rows) // 2, name="site"))
    expected = pd.DataFrame({"snow_depth": 1.0, "lower": 0.75, "upper": 1.25}, index=frame.index)
    expected["status"] = pd.array(["ok"] * rows, "str")
    answer = fake.predict(frame)
    pd.testing.assert_frame_equal(answer, expected)
    # Changing an answer changes neither the input nor a later answer.
    answer.index.name = answer.columns.name = "changed"
    answer.loc[:, "status"] = "mine"
    answer.loc[:, "lower"] = 0.0
    pd.testing.assert_frame_equal(fake.predict(frame), expected)
    assert frame.index.name == "site"


@pytest.mark.parametrize(
    ("cells", "dtype"),
    [
        ([0.25, None], "float32"),
        ([0.25, None], "Float64"),
        ([0.25, None], "double[pyarrow]"),
        ([0.25, None], "category"),
        ([0.25, np.nan], "Sparse[float]"),
        (["0.25", None], "str"),
        (["0.25", None], "string[python]"),
        (["0.25", None], "category"),
        ([decimal.Decimal("0.25"), pd.NA], object),
        ([np.float32(0.25), "-9999"], object),
    ],
)
def test_dtypes(fake, cells, dtype):
    answer = fake.predict(pd.DataFrame(RADAR | {"amplitude": pd.Series(cells, dtype=dtype)}))
    assert (answer.snow_depth[0], list(answer.status)) == (1.05, ["ok", "missing"])


def test_what_is_not_a_number_is_invalid(fake):
    cells = [0.2, True, "deep", [0.2], np.inf, pd.Timestamp(0), 1j, 10**400]
    answer = fake.predict(pd.DataFrame(RADAR | {"amplitude": cells}))
    assert list(answer.status) == ["ok"] + ["invalid"] * 7
    for column in ([True, True], pd.array([True, False], "boolean"), pd.to_datetime([1, 2])):
        with pytest.raises(FeatureError, match="coherence is not a finite number"):
            fake.predict(pd.DataFrame(RADAR | {"coherence": column}))


def test_labels(fake):
    frame = pd.DataFrame([[1, "a", "b", *RADAR.values()]], columns=[0, "id", "id", *RADAR])
    assert fake.predict(frame).snow_depth.tolist() == [1.0]
    with pytest.raises(FeatureError, match="amplitude is given twice"):
        fake.predict(frame.rename(columns={0: "amplitude"}))


def test_the_input_is_left_alone(fake):
    frame = pd.DataFrame({"amp": [0.2, -9999], "cor": 0.85, "phase": -8.8, "inc_deg": 45.0})
    before = frame.copy()
    assert list(fake.predict(frame).status) == ["ok", "missing"]
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("given", [[RADAR], np.ones((1, 4)), pd.Series(RADAR), "rows.csv"])
def test_other_kinds_are_refused(fake, given):
    with pytest.raises(TableError, match="Expected a pandas or Polars"):
        fake.predict(given)
