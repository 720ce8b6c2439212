"""Resident memory over a long mixed load, with a key set, drift on and versions being published.

python -m benchmarks.soak --seconds 600
"""

import gzip
import itertools
import shutil
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import numpy as np
import orjson

from benchmarks.contenders import Ours
from benchmarks.reference import FEATURES, radar_rows
from snowdepth.store.folder import shipped_folder

MODEL = "radar-forest"
PERIODS = 10
# The last third's median may be this far above the middle third's. The first third fills pools.
FLAT = 1.05


def callers(ours: Ours):
    """Each caller's pause in seconds, and the (kind, status, request) that it cycles over."""
    path, lone, headers = ours.request("row", radar_rows(1))

    def batch(form, rows):
        return f"{rows:,}-row {form}", 200, ours.request(form, radar_rows(rows))

    columns = dict(zip(FEATURES, radar_rows(1000).T.tolist(), strict=True))
    inputs = [{"name": x, "shape": [1000], "datatype": "FP64", "data": columns[x]} for x in columns]
    labelled = orjson.dumps(columns | {"snow_depth": [1.0] * 1000})
    zipped = gzip.compress(ours.request("csv", radar_rows(20_000))[1])
    others = [
        ("tensors", 200, f"/v2/models/{MODEL}/infer", orjson.dumps({"inputs": inputs})),
        ("evaluate", 200, f"/models/{MODEL}/evaluate", labelled),
        ("gzip", 200, path, zipped),
        ("old version", 200, f"{path}?model={MODEL}@1", lone),
        ("metrics", 200, "/metrics", None),
        ("drift", 200, f"/models/{MODEL}/drift", None),
        ("malformed", 422, path, orjson.dumps(columns)[:-9]),
        ("wrong model", 422, f"{path}?model=terrain-forest", zipped),
        ("unknown model", 404, f"{path}?model=none", lone),
    ]
    return [
        (0.001, [("one row", 200, ours.request("row", row[None])) for row in radar_rows(2000)]),
        (0.02, [batch(form, rows) for form in ours.forms[1:] for rows in (100, 10_000, 100_000)]),
        (0.02, [(kind, status, (at, body, headers)) for kind, status, at, body in others]),
        (0.5, [batch(form, 1_000_000) for form in ours.forms[1:]]),
    ]


def call(running, pause, requests, done) -> Counter:
    counts, connection = Counter(), running.connect()
    for kind, status, (path, body, headers) in itertools.cycle(requests):
        if done.wait(pause):
            break
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        content = response.read()
        if response.status != status:
            raise RuntimeError(f"{kind} gave {response.status}: {content[:300]}")
        counts[kind] += 1
    return counts


def publish_copies(model: Path, every: float, done) -> Counter:
    version = first = max(int(entry.name) for entry in model.glob("[0-9]*"))
    while not done.wait(every):
        version += 1
        shutil.copytree(model / str(first), model / ".draft").rename(model / str(version))
    return Counter({"new versions": version - first})


@click.command(help=__doc__)
@click.option("--seconds", default=600, show_default=True)
@click.option("--cores", default="0,1", show_default=True, help="For the server.")
def main(seconds: int, cores: str):
    with tempfile.TemporaryDirectory() as scratch:
        models = shutil.copytree(shipped_folder().path, Path(scratch, "models"))
        ours, done, samples = Ours(models, cores), threading.Event(), []
        plans = callers(ours)
        with ours.start() as running, ThreadPoolExecutor(len(plans) + 1) as pool:
            time.sleep(2)
            before = running.mebibytes()
            jobs = [pool.submit(call, running, *plan, done) for plan in plans]
            jobs.append(pool.submit(publish_copies, models / MODEL, seconds / 60, done))
            try:
                deadline = time.monotonic() + seconds
                while time.monotonic() < deadline and not any(job.done() for job in jobs):
                    samples.append(running.mebibytes())
                    time.sleep(0.1)
            finally:
                done.set()
            counts = sum((job.result() for job in jobs), Counter())
            time.sleep(2)
            after = running.mebibytes()

    print("| Until, s | Least, MiB | Median, MiB | Most, MiB |\n|---|---|---|---|")
    for period, part in enumerate(np.array_split(samples, PERIODS), 1):
        cells = (seconds * period / PERIODS, part.min(), np.median(part), part.max())
        print("| " + " | ".join(f"{cell:,.0f}" for cell in cells) + " |")
    print(f"\nAt rest: {before:,.0f} MiB before, {after:,.0f} MiB after.")
    print("Each with the expected status:", "; ".join(f"{x}: {n:,}" for x, n in counts.items()))
    middle, last = map(np.median, np.array_split(samples, 3)[1:])
    print(f"Median of the last third against the middle third: {last / middle - 1:+.1%}")
    if last > FLAT * middle:
        raise click.ClickException("Memory is not flat.")


if __name__ == "__main__":
    main()
