"""The Python API on one core: a DataFrame in and out for us, a bare array for the peers."""

import json
import subprocess
import sys

from benchmarks.processes import on_cores
from benchmarks.reference import subject
from benchmarks.results import US, Results

SKLEARN = {"scikit-learn": "scikit_learn"}
ONNX = {"ONNX Runtime": "onnx_runtime"}
ONNX_BLOCKS = {"ONNX Runtime in blocks": "onnx_runtime_in_blocks"}
CASES = [
    ("reference-forest", (250_000, 1000, 1), SKLEARN | ONNX),
    ("radar-dnn", (250_000, 1000), ONNX | ONNX_BLOCKS),
    ("terrain-forest", (250_000, 1000), SKLEARN | ONNX),
    ("radar-linear", (250_000, 1000), ONNX),
    ("large-forest", (250_000, 1000), SKLEARN | ONNX),
]


def run(bench):
    results = Results()
    for name, sizes, peers in CASES:
        folder = subject(name, bench.out, bench.peer_python)
        for _ in range(bench.rounds):
            for contender, runtime in {US: US, **peers}.items():
                python = sys.executable if contender == US else bench.peer_python
                command = on_cores("0", python, "-m", "benchmarks.time_calls", runtime, folder)
                printed = subprocess.check_output([*command, *map(str, sizes)])
                for size, seconds in zip(sizes, json.loads(printed), strict=True):
                    work = f"{name}, {size:,} row{'s' * (size > 1)}"
                    results.add(work, "us a row", contender, seconds / size * 1e6)
    results.print()
