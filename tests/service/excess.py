"""A request past each default limit, for the tests and for benchmarks/limits.py.

Each comes as the bytes on the wire, so that making it is no part of the time to refuse it.
"""

import gzip
import io
import json
import resource
from contextlib import contextmanager

import numpy as np
import psutil
import pyarrow as pa
from pyarrow import parquet

from tests.fakes import RADAR
from tests.live import live_server
from tests.service.callers import begin, json_reply, post_head

MIB = 2**20
MEMORY_CAP = 1024 * MIB


@contextmanager
def capped_server(models_dir):
    """Linux fails any allocation past the cap, touched or not, and the refusal becomes a 503."""
    # Each thread's stack counts, so their number must not follow the machine's cores.
    with live_server(models_dir, env={"SNOWDEPTH_THREADS": "2"}) as server:
        psutil.Process(server.process.pid).rlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        yield server


def send(server, request: bytes):
    with begin(server, request) as caller:
        status, body = json_reply(caller)
    return status, body.get("code")


@contextmanager
def awaited_upload(server):
    """It takes half of the room for work in flight."""
    with begin(server, post_head(256 * MIB, b"Expect: 100-continue\r\n")) as caller:
        assert b"100 Continue" in caller.recv(100)
        yield


def post(body: bytes, path=b"/predict"):
    return post_head(len(body)).replace(b"/predict", path) + body


def _chunked():
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
    return b"".join([head, *[b"%x\r\n%b\r\n" % (MIB, b" " * MIB)] * 257, b"0\r\n\r\n"])


def _parquet(table, **options):
    sink = io.BytesIO()
    parquet.write_table(table, sink, compression="zstd", **options)
    return post(sink.getvalue())


def _arrow(table):
    sink, options = io.BytesIO(), pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(sink, table.schema, options=options) as stream:
        stream.write(table)
    return post(sink.getvalue())


def _infer(**request):
    return post(json.dumps(request).encode(), b"/v2/models/fake/infer")


def _many_rows():
    return pa.table({name: np.zeros(2_000_001, np.float32) for name in RADAR})


def _long_notes():
    """A gigabyte of text in a thousand rows."""
    notes = pa.DictionaryArray.from_arrays(np.zeros(1000, np.int32), ["a" * MIB])
    return pa.table({**{name: [value] * 1000 for name, value in RADAR.items()}, "note": notes})


def _many_cells():
    zeros = pa.array(np.zeros(1_000_000))
    return pa.table(dict.fromkeys([*RADAR, *map(str, range(60))], zeros))


_LONG_TENSOR = {"name": "amp", "datatype": "FP32", "shape": [2_000_001], "data": [0]}
_TOO_LARGE = {
    "declared length": lambda: post_head(256 * MIB + 1),
    "chunked body": _chunked,
    "gzip": lambda: post(gzip.compress(b"0.2,0.85,-8.8,0.8\n" * MIB) * 64),
    "CSV rows": lambda: post(b"amp,cor,phase,inc\n" + b"1,1,1,1\n" * 2_000_001),
    "JSON rows": lambda: post(b"[" + b"{}," * 60_000_000 + b"{}]"),
    "JSON lists": lambda: post(b'{"amp":[' + b"0.5," * 30_000_000 + b"0]}"),
    "JSON cells": lambda: post(b'{"amp":[[' + b"[[{}]]," * 10_000_000 + b"0]]}"),
    "JSON depth": lambda: post(b'{"amp":' + b"[" * 100_000 + b"]" * 100_000 + b"}"),
    "columns": lambda: post(json.dumps(dict.fromkeys(range(100_000), 1)).encode()),
    "Parquet rows": lambda: _parquet(_many_rows()),
    "Parquet text": lambda: _parquet(_long_notes(), store_schema=False),
    "Arrow rows": lambda: _arrow(_many_rows()),
    "Arrow cells": lambda: _arrow(_many_cells()),
    "tensor rows": lambda: _infer(inputs=[_LONG_TENSOR]),
    "tensor data": lambda: post(
        b'{"inputs":[{"data":[' + b"0.5," * 30_000_000 + b"0]}]}", b"/v2/models/fake/infer"
    ),
    "tensor JSON": lambda: _infer(id="a" * MIB, inputs=[]),
}
# What makes each request, and the status and code that refuse it.
EXCESSES = {name: (make, (413, "too_large")) for name, make in _TOO_LARGE.items()} | {
    "headers": (
        lambda: b"GET /healthz HTTP/1.1\r\nX-Long: " + b"a" * 65_536,
        (431, "headers_too_large"),
    ),
}
