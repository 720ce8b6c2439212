import time

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from snowdepth.cli.main import root
from snowdepth.inference.manifest import Histogram
from snowdepth_service.monitoring.drift import MIN_ROWS, judge_drift, stability_index
from snowdepth_service.monitoring.row_counts import RowCounts, rows_by_model
from snowdepth_service.monitoring.shared_counts import BLOCK_BYTES, SharedCounts
from tests.fakes import publish_fake, summary
from tests.live import live_server


def test_held_out_terrain_rows_show_no_drift_until_raised_by_150_m(real_data, tmp_path):
    table = pd.read_csv(real_data("insar_snowdepth.csv"))
    training, held_out = train_test_split(table, test_size=0.2, random_state=42)
    training.to_csv(tmp_path / "mesa.csv", index=False)
    models = tmp_path / "models"
    command = ["train", tmp_path / "mesa.csv", "--family", "linear", "--models-dir", models]
    assert CliRunner().invoke(root, list(map(str, command))).exit_code == 0
    (models / "twin").symlink_to("mesa-linear")
    with live_server(models) as server:

        def drift_after(model, rows):
            response = server.client.post(f"/predict?model={model}", content=rows.to_csv())
            assert response.is_success
            return server.client.get(f"/models/{model}/drift").json()

        few = drift_after("mesa-linear", held_out[:100])
        assert (few["verdict"], few["features"][0]["psi"]) == ("too_few_rows", None)
        assert "snowdepth_drift_psi{" not in server.client.get("/metrics").text
        same = drift_after("mesa-linear", held_out[100:])
        assert (same["verdict"], same["rows"]) == ("stable", 600)

        raised = drift_after("twin", held_out.assign(bare_earth_dem=held_out.bare_earth_dem + 150))
        moved = {x["name"]: x["psi"] for x in raised["features"] if x["verdict"] != "stable"}
        assert (raised["verdict"], list(moved)) == ("drifted", ["elevation"])
        line = f'snowdepth_drift_psi{{feature="elevation",model="twin"}} {moved["elevation"]}'
        assert line in server.client.get("/metrics").text


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """Two features with different numbers of bins."""
    histograms = {
        "a": Histogram(edges=[-1, 0, 2], counts=[25] * 4),
        "b": Histogram(edges=[], counts=[100]),
    }
    features = [summary(x, 0).model_copy(update={"histogram": histograms[x]}) for x in histograms]
    return publish_fake(tmp_path_factory.mktemp("models"), features=features)


def record(counts, column, status):
    values = np.array([column, column], float).reshape(2, -1)
    counts.add(counts.count(values, np.array(status, np.uint8)))


@given(rows=st.lists(st.tuples(st.integers(-3, 3), st.integers(0, 3)), max_size=100))
def test_only_usable_rows_are_binned_and_an_edge_belongs_below(manifest, rows):
    column, status = np.array(rows, int).reshape(-1, 2).T
    counts = RowCounts(manifest, SharedCounts(), 3600)
    record(counts, column, status)
    statuses, bins = counts.recent()
    expected = np.bincount(np.searchsorted([-1, 0, 2], column[status <= 1]), minlength=4)
    assert statuses.tolist() == np.bincount(status, minlength=4).tolist()
    assert bins.tolist() == [expected.tolist(), [expected.sum(), 0, 0, 0]]


def test_workers_add_up_and_old_rows_leave_the_window(manifest, monkeypatch):
    memory = [bytearray(BLOCK_BYTES), bytearray(BLOCK_BYTES)]
    workers = [SharedCounts(memory, worker) for worker in range(2)]
    first, second = (RowCounts(manifest, shared, 3600) for shared in workers)

    def recent_at(minute, counts=None, rows=0):
        monkeypatch.setattr(time, "monotonic", lambda: minute * 60)
        if counts:
            record(counts, [0] * rows, [0] * rows)
        assert first.recent()[0][0] == second.recent()[0][0]
        return first.recent()[0][0]

    assert recent_at(1, first, 1) == 1
    assert recent_at(30, second, 10) == 11
    assert recent_at(62, first, 100) == 110
    assert recent_at(95) == 100
    assert recent_at(200) == 0
    assert recent_at(201, second, 1000) == 1000
    assert rows_by_model(workers[0])["fake"]["ok"] == 1111
    other = RowCounts(manifest.model_copy(update={"version": 9}), workers[0], 3600)
    record(other, [0], [0])
    assert [name.split()[1] for name in workers[0].own("recent")] == ["fake@9"]


def test_the_index_is_the_textbooks():
    index = stability_index(np.array([500.0, 500]), np.array([200.0, 800]))
    assert index == pytest.approx(-0.3 * np.log(0.4) + 0.3 * np.log(1.6))
    assert 0.25 < stability_index(np.array([500.0, 500]), np.array([0.0, 800])) < np.inf


def test_rows_outside_are_drift_even_if_no_single_feature_moved(manifest):
    bins = np.array([[1, 1, 1, 1], [4, 0, 0, 0]]) * MIN_ROWS
    assert judge_drift(manifest, np.array([4, 0, 9, 9]) * MIN_ROWS, bins, 60).verdict == "stable"
    assert judge_drift(manifest, np.array([3, 1, 0, 0]) * MIN_ROWS, bins, 60).verdict == "drifted"
