"""The default limits, against one server whose processor time and peak memory are watched."""

import gzip
import io
import json
import re
import socket
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.fakes import RADAR, publish_fake
from tests.live import live_server, until
from tests.service.callers import begin, json_reply, post_head, refused

MIB = 2**20
MEMORY_CAP = 700 * MIB


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    path = tmp_path_factory.mktemp("models")
    publish_fake(path)
    return path


@pytest.fixture(scope="module")
def server(models):
    with live_server(models) as server:
        yield server


@pytest.fixture(scope="module")
def impatient(models):
    with live_server(models, "--stall-seconds", 1, "--max-work-mib", 8) as server:
        yield server


@pytest.fixture
def cheaply(server, unavailable):
    """Processor time stands for the time to refuse, as other tests cannot stretch it."""
    if not (status := Path(f"/proc/{server.process.pid}/status")).exists():
        unavailable("needs /proc")
    process = psutil.Process(server.process.pid)
    before = sum(process.cpu_times()[:2])
    yield
    assert sum(process.cpu_times()[:2]) - before < 1
    assert int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) * 1024 < MEMORY_CAP
    assert server.client.post("/predict", json=RADAR).status_code == 200


def as_parquet(table, **options):
    sink = io.BytesIO()
    parquet.write_table(table, sink, compression="zstd", **options)
    return sink.getvalue()


def as_arrow(table):
    sink, options = io.BytesIO(), pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(sink, table.schema, options=options) as stream:
        stream.write(table)
    return sink.getvalue()


def many_rows():
    return pa.table({name: np.zeros(2_000_001, np.float32) for name in RADAR})


def long_notes():
    """A gigabyte of text in a thousand rows."""
    notes = pa.DictionaryArray.from_arrays(np.zeros(1000, np.int32), ["a" * MIB])
    return pa.table({**{name: [value] * 1000 for name, value in RADAR.items()}, "note": notes})


def many_columns():
    zeros = pa.array(np.zeros(1_000_000))
    return pa.table(dict.fromkeys([*RADAR, *map(str, range(60))], zeros))


TOO_LARGE = {
    "chunked body": lambda: (b" " * MIB for _ in range(257)),
    "gzip": lambda: gzip.compress(b"0.2,0.85,-8.8,0.8\n" * MIB) * 64,
    "CSV rows": lambda: b"amp,cor,phase,inc\n" + b"1,1,1,1\n" * 2_000_001,
    "JSON rows": lambda: b"[" + b"{}," * 20_000_000 + b"{}]",
    "JSON columns": lambda: b'{"amp":[' + b"0," * 20_000_000 + b"0]}",
    "JSON depth": lambda: b'{"amp":' + b"[" * 100_000 + b"]" * 100_000 + b"}",
    "columns": lambda: json.dumps(dict.fromkeys(range(100_000), 1)),
    "Parquet rows": lambda: as_parquet(many_rows()),
    "Parquet text": lambda: as_parquet(long_notes(), store_schema=False),
    "Arrow rows": lambda: as_arrow(many_rows()),
    "Arrow cells": lambda: as_arrow(many_columns()),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_each_limit_refuses_quickly_and_within_the_memory_cap(server, cheaply, name):
    refused(server.client.post("/predict", content=TOO_LARGE[name]()), 413, "too_large")


def test_tensors_have_the_same_limits(server, cheaply):
    tensor = {"name": "amp", "datatype": "FP32", "shape": [2_000_001], "data": [0]}
    for body in ({"inputs": [tensor]}, {"id": "a" * MIB, "inputs": []}):
        refused(server.client.post("/v2/models/fake/infer", json=body), 413, "too_large")


def test_a_declared_length_is_refused_before_the_body_is_sent(server, cheaply):
    with begin(server, post_head(256 * MIB + 1)) as caller:
        assert json_reply(caller)[0] == 413


def test_endless_headers_are_refused(server, cheaply):
    with begin(server, b"GET /healthz HTTP/1.1\r\nX-Long: " + b"a" * 65_536) as caller:
        assert json_reply(caller)[0] == 431


def test_endless_pipelining_is_refused(server, cheaply):
    with begin(server, b"GET /healthz HTTP/1.1\r\n\r\n" * 1000) as caller:
        assert json_reply(caller)[0] == 400


def test_past_the_work_in_flight_probes_and_lone_rows_still_answer(server, cheaply):
    def batch():
        return server.client.post("/predict", json=[RADAR] * 100)

    with ExitStack() as uploads:
        for _ in range(2):
            head = post_head(256 * MIB, b"Expect: 100-continue\r\n")
            assert b"100 Continue" in uploads.enter_context(begin(server, head)).recv(100)
        refused(response := batch(), 503, "busy")
        assert int(response.headers["retry-after"]) > 0
        assert server.client.get("/healthz").is_success
        assert server.client.get("/readyz").is_success
        assert server.client.post("/predict", json=RADAR).is_success
    until(lambda: batch().is_success)


def test_stalled_callers_are_timed_out(impatient):
    starts = [post_head(100) + b"{", post_head(MIB) + b"{", b"POST /predict HTTP/1.1\r\nHo"]
    with ExitStack() as stack:
        silent = stack.enter_context(begin(impatient, b""))
        callers = [stack.enter_context(begin(impatient, start)) for start in starts]
        for caller in callers:
            status, error = json_reply(caller)
            assert (status, error["code"]) == (408, "timeout")
        for caller in (silent, *callers):
            assert caller.recv(1) == b""


def test_a_caller_who_never_reads_does_not_keep_its_room(impatient):
    body = b"amp,cor,phase,inc\n" + b"0.2,0.85,-8.8,0.8\n" * 400_000

    def batch_status():
        return impatient.client.post("/predict", content=b" " * 2 * MIB).status_code

    with begin(impatient, post_head(len(body)) + body) as caller:
        assert caller.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
        assert batch_status() == 503
        until(lambda: batch_status() != 503)
