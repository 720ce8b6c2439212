"""Over HTTP, in turn with the peers: the server on core 0, and the client on core 1."""

import json
import subprocess
import time
from pathlib import Path
from statistics import median

import psutil

from benchmarks.contenders import FastApi, MlServer, Ours
from benchmarks.processes import on_cores, post
from benchmarks.reference import FEATURES, radar_rows, subject
from benchmarks.results import US, Results

SMALL = [
    ("row", 1, "One row"),
    ("objects", 10, "10 rows as objects"),
    ("csv", 10, "10 rows as CSV"),
]
BATCHES = [
    ("columns", 100, "100-row JSON columns"),
    ("columns", 10_000, "10,000-row JSON columns"),
    ("objects", 10_000, "10,000-row list of objects"),
    ("csv", 10_000, "10,000-row CSV"),
    ("columns", 100_000, "100,000-row JSON columns"),
    ("arrow", 100_000, "100,000 rows as Arrow"),
    ("parquet", 100_000, "100,000 rows as Parquet"),
]


def wrk(running, requests, connections: int, out: Path, cores: str = "1") -> dict:
    path, _, headers = requests[0]
    (out / "bodies").write_bytes(b"\0".join(body for _, body, _ in requests))
    flags = [flag for header in headers.items() for flag in ("-H", ": ".join(header))]
    flags += ["-t1", f"-c{connections}", "-d3s", "--timeout", "10s"]
    flags += ["-s", Path(__file__).with_name("cycle.lua"), f"http://127.0.0.1:{running.port}{path}"]
    printed = subprocess.check_output(on_cores(cores, "wrk", *flags, "--", out / "bodies"))
    figures = json.loads(printed.splitlines()[-1])
    if figures["errors"]:
        raise RuntimeError(f"{figures['errors']} requests to {path} failed")
    return figures


def rows_a_second(running, contender, form: str, size: int) -> float:
    connection, seconds = running.connect(), []
    while sum(seconds) < 1 and len(seconds) < 200:
        request = contender.request(form, radar_rows(size, seed=len(seconds)))
        started = time.perf_counter()
        post(connection, *request)
        seconds.append(time.perf_counter() - started)
    return size / median(seconds)


def run(bench):
    results = Results()
    folder = subject("reference-forest", bench.out, bench.peer_python)
    contenders = [
        Ours(folder / "models"),
        FastApi("FastAPI + ONNX Runtime", "onnx_runtime", bench.peer_python, folder),
        MlServer(bench.peer_python, folder),
        FastApi("FastAPI + scikit-learn", "scikit_learn", bench.peer_python, folder),
    ]
    cores = psutil.Process().cpu_affinity()
    psutil.Process().cpu_affinity([1])
    for _ in range(bench.rounds):
        for contender in contenders:
            with contender.start() as running:
                for form, size, work in SMALL:
                    if form in contender.forms:
                        parts = radar_rows(50_000).reshape(-1, size, len(FEATURES))
                        requests = [contender.request(form, rows) for rows in parts]
                        alone = wrk(running, requests, 1, bench.out)["median_us"]
                        results.add(f"{work}, 1 connection, median", "us", contender.name, alone)
                        rate = wrk(running, requests, 32, bench.out)["rate"]
                        results.add(f"{work}, 32 connections", "requests/s", contender.name, rate)
                for form, size, work in BATCHES:
                    if form in contender.forms:
                        rate = rows_a_second(running, contender, form, size)
                        results.add(work, "rows/s", contender.name, rate)
    psutil.Process().cpu_affinity(cores)

    # No peer takes Arrow or Parquet, so those rows are set against the best that a peer did at all.
    rates = [
        (median(samples), f"best of any peer and format ({peer})", samples)
        for *_, work in BATCHES
        for peer, samples in results.of(work, "rows/s").items()
        if peer != US
    ]
    _, label, samples = max(rates)
    for *_, work in BATCHES[-2:]:
        results.of(work, "rows/s")[label] = samples
    results.print()
