import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from snowdepth_training.data.blocks import local_metres
from snowdepth_training.data.folds import make_folds, twin_groups
from snowdepth_training.data.rows import read_rows
from snowdepth_training.errors import TrainingError
from snowdepth_training.versions.build import FoldedRows
from tests.training.simulated import survey

GRID = np.indices((100, 100)).reshape(2, -1) * 10.0
DISTINCT = np.arange(10_000.0)[None]


def drifts(pixels):
    return gaussian_filter(np.random.default_rng(0).normal(size=(100, 100)), pixels).ravel()


def test_without_coordinates_folds_are_equal_runs():
    folds = make_folds(DISTINCT, drifts(1), None)
    assert folds.of_row.tolist() == np.repeat(np.arange(10), 1000).tolist()


@given(st.integers(0, 10**6), st.integers(20, 200), st.floats(0, 0.95), st.booleans())
def test_twins_share_a_fold_and_no_fold_is_empty(seed, distinct, one_rows_share, placed):
    random = np.random.default_rng(seed)
    repeats = np.where(random.random(300) < one_rows_share, 0, random.integers(distinct, size=300))
    values = random.permutation(np.append(np.arange(distinct), repeats))[None] * 1.0
    metres = random.uniform(0, 1000, (2, values.size)) if placed else None
    folds = make_folds(values, random.random(values.size), metres)
    assert len(set(zip(twin_groups(values), folds.of_row, strict=True))) == distinct
    assert folds.count >= 4
    assert np.bincount(folds.of_row).all()


def test_a_block_is_never_split():
    folds = make_folds(DISTINCT, drifts(1), GRID, block_size=250)
    blocks = folds.of_row.reshape(4, 25, 4, 25)
    assert (blocks == blocks[:, :1, :, :1]).all()
    assert (folds.count, folds.block_size) == (10, 250)


def test_blocks_grow_with_the_drifts():
    small, large = (make_folds(DISTINCT, drifts(size), GRID).block_size for size in (1.2, 3))
    # White noise smoothed over s has lost 95% of its correlation at 3.5 s.
    assert small == pytest.approx(2 * 3.5 * 12, rel=0.4)
    assert large == pytest.approx(2 * 3.5 * 30, rel=0.4)


def test_degrees_become_metres_across_the_antimeridian():
    east, north = local_metres(np.array([179.99, -179.99, 179.99]), np.array([60, 60, 60.01]))
    assert (east[1] - east[0], north[2] - north[0]) == pytest.approx((1112, 1112), abs=2)


@pytest.mark.parametrize(
    "names",
    [("lon", "lat"), ("x", "y"), ("Long", "Lat"), ("long_dd", "lat_dd"), ("POINT_X", "POINT_Y")],
)
def test_longitude_and_latitude_shape_the_folds(names):
    frame = survey(400).assign(
        lon=-108 + np.arange(400) % 20e0 / 1e3, lat=39 + np.arange(400) / 2e4
    )
    frame.loc[0, "lat"] = None
    rows = read_rows(frame.rename(columns={"lon": names[0], "lat": names[1]}))
    assert set(rows.left_out) == set(names)
    assert rows.data.dropped == {"no coordinates": 1}
    assert "20 spatial blocks, 500 m wide" in FoldedRows(rows, 500).folds.description


def test_one_station_is_validated_in_runs():
    assert FoldedRows(read_rows(survey().assign(x=5.0, y=7.0))).folds.block_size is None


@pytest.mark.parametrize(
    ("metres", "size", "message"),
    [(None, 50, "needs coordinates"), (GRID, 5000, "too large"), (GRID, np.nan, "above 0")],
)
def test_an_unusable_block_size(metres, size, message):
    with pytest.raises(TrainingError, match=message):
        make_folds(DISTINCT, drifts(1), metres, size)
