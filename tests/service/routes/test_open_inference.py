"""NVIDIA's own client, unchanged."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tritonclient import http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from snowdepth.errors import SnowdepthError
from snowdepth.tables.formats import Limits
from snowdepth_service.routes.open_inference.tensors import read_request
from tests.fakes import RADAR
from tests.service.callers import refused

NAMES = ("snow_depth", "lower", "upper", "status")
INFER = "/v2/models/fake/infer"


def key():
    """A new dict each time, as the client adds its own headers to it."""
    return {"Authorization": "Bearer first-key"}


@pytest.fixture
def nvidia(keyed_server):
    with triton.InferenceServerClient(f"127.0.0.1:{keyed_server.port}") as client:
        yield client


def tensors(amplitude, binary, dtype=np.float64):
    inputs = []
    for name, value in (RADAR | {"amplitude": amplitude}).items():
        array = np.full(np.shape(amplitude), value, dtype)
        inputs.append(triton.InferInput(name, array.shape, np_to_triton_dtype(dtype)))
        inputs[-1].set_data_from_numpy(array, binary_data=binary)
    return inputs[::-1]


def test_health_and_metadata(nvidia):
    assert nvidia.is_server_live() and nvidia.is_server_ready()
    assert nvidia.is_model_ready("fake", headers=key())
    assert nvidia.is_model_ready("fake", "1", headers=key())
    assert not nvidia.is_model_ready("fake", "3", headers=key())
    assert nvidia.get_server_metadata(headers=key())["extensions"] == ["binary_tensor_data"]
    metadata = nvidia.get_model_metadata("fake", headers=key())
    assert metadata["versions"] == ["1", "2"]
    assert [each["name"] for each in metadata["inputs"]] == list(RADAR)
    assert tuple(each["name"] for each in metadata["outputs"]) == NAMES


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("binary_out", [True, False, None])
@pytest.mark.parametrize("binary_in", [True, False])
def test_infer(nvidia, binary_in, binary_out, dtype):
    inputs = tensors([0.2, 0.3, 5, np.nan, -1, -9999], binary_in, dtype)
    outputs = [triton.InferRequestedOutput(name, binary_data=binary_out) for name in NAMES]
    result = nvidia.infer(
        "fake",
        inputs,
        outputs=None if binary_out is None else outputs,
        request_id="7",
        headers=key(),
    )
    np.testing.assert_allclose(result.as_numpy("snow_depth"), [1, 1.1, *[np.nan] * 4], atol=1e-5)
    statuses = result.as_numpy("status").astype(str).tolist()
    assert statuses == ["ok", "ok", "outside", "missing", "invalid", "missing"]
    assert (result.get_response()["id"], result.get_response()["model_version"]) == ("7", "2")
    assert ("data" in result.get_output("lower")) == (binary_out is False)


@pytest.mark.parametrize("rows", [0, 40_000])
@pytest.mark.parametrize("binary", [True, False])
def test_versions_parameters_compression_and_long_tensors(nvidia, binary, rows):
    amplitude = np.linspace(0, 3, rows).reshape(-1, 1)
    result = nvidia.infer(
        "fake",
        tensors(amplitude, binary),
        model_version="1",
        outputs=[triton.InferRequestedOutput(name, binary_data=binary) for name in NAMES[::3]],
        parameters={"extrapolate": True},
        request_compression_algorithm="gzip" if binary else "deflate",
        headers=key(),
    )
    np.testing.assert_allclose(result.as_numpy("snow_depth"), amplitude[:, 0] + 0.3, atol=1e-5)
    assert (len(result.as_numpy("status")), result.as_numpy("lower")) == (rows, None)


@pytest.mark.parametrize("binary", [True, False])
def test_a_tensor_of_text_is_let_through(nvidia, binary):
    site = triton.InferInput("site", [2], "BYTES")
    site.set_data_from_numpy(np.array(["Cañón", ""], object), binary_data=binary)
    result = nvidia.infer("fake", [site, *tensors([0.2, 0.3], binary)], headers=key())
    np.testing.assert_allclose(result.as_numpy("snow_depth"), [1, 1.1])


def test_the_root_answers_with_a_slash_too(client):
    assert client.get("/v2/").json()["name"] == "snowdepth"


def test_errors_reach_the_client_as_messages(nvidia):
    with pytest.raises(InferenceServerException, match="Missing elevation"):
        nvidia.infer("hill", tensors([0.2], True), headers=key())
    with pytest.raises(InferenceServerException, match="no model 'nope'"):
        nvidia.infer("nope", tensors([0.2], True), headers=key())


def request(**change):
    inputs = [{"name": x, "shape": [2], "datatype": "FP64", "data": [RADAR[x]] * 2} for x in RADAR]
    return {"inputs": [*inputs[:-1], inputs[-1] | change]}


def test_data_may_be_nested_and_text_may_look_like_data(client):
    body = request(shape=[2, 1], data=[[0.8], [None]]) | {"id": '"data": [1], "data":['}
    response = client.post(INFER, content=json.dumps(body, indent=1)).json()
    assert (response["id"], response["outputs"][3]["data"]) == (body["id"], ["ok", "missing"])


@pytest.mark.parametrize(
    "change",
    [
        {"shape": [3]},
        {"shape": [1, 2]},
        {"shape": [-1]},
        {"data": [0.8]},
        {"data": None},
        {"data": ["a", "b"]},
        {"data": [{"a": 1}, 2]},
        {"datatype": "BYTES"},
        {"data": None, "parameters": {"binary_data_size": 16}},
    ],
    ids=str,
)
def test_a_malformed_tensor_is_refused(client, change):
    refused(client.post(INFER, json=request(**change)), 422, "bad_request")


@pytest.mark.parametrize("length", ["-1", "5", "99999", "many"])
def test_a_wrong_json_length_is_refused(client, length):
    headers = {"Inference-Header-Content-Length": length}
    refused(client.post(INFER, json=request(), headers=headers), 422, "bad_request")


@settings(max_examples=400)
@given(
    at=st.integers(0, 350),
    cut=st.integers(0, 4),
    patch=st.lists(st.sampled_from([*'[]{}",:-9 \\', '"data":[', "NaN", "null"]), max_size=3),
)
def test_a_damaged_request_is_read_whole_or_refused(at, cut, patch):
    text = json.dumps(request())
    body = text[:at] + "".join(patch) + text[at + cut :]
    try:
        _, table = read_request(body.encode(), None, Limits())
    except SnowdepthError:
        return
    assert all(len(column) == table.rows for column in table.columns)
