"""The service alone, on two cores shared with its clients: start-up, fairness and workers."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.contenders import Ours
from benchmarks.processes import post
from benchmarks.reference import radar_rows, subject
from benchmarks.results import US, Results
from benchmarks.serving import wrk
from snowdepth.store.folder import shipped_folder


def lone_p99_while(running, ours, is_busy) -> float:
    """Milliseconds."""
    lone = [ours.request("row", row[None]) for row in radar_rows(2000)]
    connection, seconds = running.connect(), []
    while is_busy():
        started = time.perf_counter()
        post(connection, *lone[len(seconds) % len(lone)])
        took = time.perf_counter() - started
        # One request is due every 5 ms, so a stall counts against each one that it held back.
        seconds.extend(np.arange(took, 0, -0.005))
        time.sleep(max(0, 0.005 - took))
    return float(np.percentile(seconds, 99)) * 1000


def lone_p99_beside(running, ours, form: str) -> float:
    """While two clients send million-row requests back to back."""
    large = ours.request(form, radar_rows(1_000_000))
    deadline = time.perf_counter() + 5

    def send_large():
        while time.perf_counter() < deadline:
            post(running.connect(), *large)

    with ThreadPoolExecutor() as pool:
        senders = [pool.submit(send_large) for _ in range(2)]
        p99 = lone_p99_while(running, ours, lambda: time.perf_counter() < deadline)
        for sender in senders:
            sender.result()
    return p99


def run(bench):
    results = Results()
    models_dir = subject("reference-forest", bench.out, bench.peer_python) / "models"
    for _ in range(bench.rounds):
        with Ours(shipped_folder().path, "0,1").start() as running:
            results.add("Start to first answer, shipped models", "s", US, running.start_seconds)
            results.add("Resident memory, shipped models", "MiB", US, running.mebibytes())
        ours = Ours(models_dir, "0,1")
        with ours.start() as running:
            for form in ours.forms[1:]:
                p99 = lone_p99_beside(running, ours, form)
                results.add(f"One-row p99 beside million-row requests ({form})", "ms", US, p99)
        for workers in (1, 2):
            ours = Ours(models_dir, "0,1", workers)
            with ours.start() as running:
                for form, size in ("row", 1), ("columns", 100):
                    requests = [ours.request(form, radar_rows(size, seed)) for seed in range(2000)]
                    rate = wrk(running, requests, 32, bench.out, "0,1")["rate"]
                    results.add(f"{size}-row requests, --workers {workers}", "requests/s", US, rate)
    results.print()
