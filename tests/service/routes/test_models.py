import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.fakes import RADAR
from tests.service.callers import refused


def test_the_list_has_each_current_version(client):
    listed = client.get("/models").json()
    assert (listed["default"], listed["damaged"]) == ("fake", {})
    assert [(each["name"], each["version"]) for each in listed["models"]] == [
        ("fake", 2),
        ("hill", 1),
    ]
    assert listed["models"][0]["features"] == list(RADAR)


def test_a_cards_example_gets_a_depth(client):
    card = client.get("/models/hill").json()
    assert (card["versions"], card["default"], card["features"][0]["unit"]) == ([1], False, "m")
    assert client.post("/predict?model=hill", json=card["example"]).json()["status"] == "ok"
    old = client.get("/models/fake@1").json()
    assert (old["version"], old["versions"], old["default"]) == (1, [1, 2], True)


def test_only_listed_figures_are_served(client):
    response = client.get("/models/fake@2/figures/fit.png")
    assert (response.content, response.headers["content-type"]) == (
        b"\x89PNG simulated",
        "image/png",
    )
    for file in ("pipeline.joblib", "manifest.json", "..%2F..%2Fdefault"):
        assert client.get(f"/models/fake/figures/{file}").status_code == 404


def test_evaluate_scores_labelled_rows_beside_validation(client):
    rows = [RADAR | {"Depth (cm)": depth} for depth in (90, 110, 130, 70)]
    before = client.get("/models/fake/drift").json()["rows"]
    result = client.post("/models/fake/evaluate", json=rows).json()
    assert result["scores"]["mae"] == pytest.approx(0.2)
    assert result["interval_coverage"] == 0.5
    assert result["validation_scores"]["rmse"] == 0.15
    assert client.get("/models/fake/drift").json()["rows"] == before
    unlabelled = client.post("/models/fake/evaluate", json=[RADAR])
    assert refused(unlabelled, 422, "missing_features")["features"] == ["snow_depth"]


def test_other_mistakes_have_the_same_shape(client):
    refused(client.get("/nowhere"), 404, "not_found")
    refused(client.get("/page/nothing.js"), 404, "not_found")
    refused(client.get("/models?name=fake"), 422, "bad_request")
    refused(client.get("/metrics?format=xml"), 422, "bad_request")
    response = client.get("/predict")
    refused(response, 405, "method_not_allowed")
    assert response.headers["allow"] == "POST"


def samples(client):
    return {
        (sample.name, *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
    }


def test_metrics_count_requests_and_rows(client):
    before = samples(client)
    client.post("/predict", json=[RADAR, RADAR, RADAR | {"coherence": None}])
    after = samples(client)
    for key, rise in {
        ("snowdepth_requests_total", "/predict", "200"): 1,
        ("snowdepth_request_seconds_bucket", "+Inf", "/predict"): 1,
        ("snowdepth_rows_total", "fake", "ok"): 2,
        ("snowdepth_rows_total", "fake", "missing"): 1,
        ("snowdepth_drift_rows", "fake"): 2,
    }.items():
        assert after[key] - before.get(key, 0) == rise, key
    assert after["snowdepth_model_score", "hill", "rmse"] == 0.15


def test_metrics_come_as_json_on_request(client):
    for request in ({"params": {"format": "json"}}, {"headers": {"accept": "application/json"}}):
        scores = client.get("/metrics", **request).json()["models"]["fake"]
        assert [scores[each] for each in ("rmse", "r2", "mape", "mae", "bias")] == [
            0.15,
            0.8,
            12,
            0.1,
            0,
        ]


def test_callers_cannot_add_labels(client):
    def pester(word):
        for path in (f"/{word}", f"/models/{word}", f"/page/{word}", f"/v2/models/{word}/ready"):
            client.get(path)
        client.post(f"/predict?model={word}", json={word: 1})
        return samples(client).keys()

    pester("one")
    assert pester("two") == pester("three")
