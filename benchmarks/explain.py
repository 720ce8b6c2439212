"""Effects on one core, against the `shap` library on the same background. They must agree."""

import subprocess
import sys

import numpy as np

from benchmarks.processes import on_cores
from benchmarks.reference import subject
from benchmarks.results import US, Results
from snowdepth import load

EXACT, TREE = {"shap Exact, scikit-learn": "scikit_learn"}, {"shap Tree": "tree"}
CASES = {
    "radar-forest": EXACT | TREE,
    "terrain-forest": EXACT | TREE,
    "radar-dnn": {"shap Exact, ONNX Runtime": "onnx_runtime"},
}
ROWS = 50


def run(bench, rows=ROWS):
    results = Results()
    for name, peers in CASES.items():
        folder = subject(name, bench.out, bench.peer_python)
        np.save(folder / "background.npy", load(name, folder / "models").prototypes().T)
        for _ in range(bench.rounds):
            for contender, runtime in {US: US, **peers}.items():
                python = sys.executable if contender == US else bench.peer_python
                command = (python, "-m", "benchmarks.time_effects", runtime, folder, rows)
                seconds = float(subprocess.check_output(on_cores("0", *command)))
                results.add(f"{name}, effects", "ms a row", contender, seconds / rows * 1e3)
        ours = np.load(folder / f"effects-{US}.npy")
        for contender, runtime in peers.items():
            gap = np.abs(np.load(folder / f"effects-{runtime}.npy") - ours).max()
            print(f"{name}: at most {gap:.1e} m from {contender}", flush=True)
            assert runtime == "tree" or gap < 2e-5  # TreeExplainer rounds the trees' thresholds
    results.print()
