"""Wall time to refuse a request past each limit, upload included, under a memory cap."""

import json
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

from benchmarks.results import US, Results
from tests.fakes import RADAR, publish_fake
from tests.service.excess import (
    EXCESSES,
    MEMORY_CAP,
    MIB,
    awaited_upload,
    capped_server,
    post,
    send,
)


def run(bench):
    results = Results()

    def time_refusal(server, name, request, refusal):
        started = time.perf_counter()
        if (got := send(server, request)) != refusal:
            raise RuntimeError(f"{name} gave {got}, not {refusal}")
        took = time.perf_counter() - started
        results.add(f"Refuse {name} ({refusal[0]})", "ms", US, took * 1000)

    with tempfile.TemporaryDirectory() as models:
        publish_fake(Path(models))
        for _ in range(bench.rounds):
            with capped_server(models) as server:
                for name, (make, refusal) in EXCESSES.items():
                    time_refusal(server, name, make(), refusal)
                with awaited_upload(server), awaited_upload(server):
                    batch = post(json.dumps([RADAR] * 100).encode())
                    time_refusal(server, "work in flight", batch, (503, "busy"))
    print(f"\nThe server may allocate {MEMORY_CAP // MIB} MiB.")
    results.print()


if __name__ == "__main__":
    run(SimpleNamespace(rounds=3))
