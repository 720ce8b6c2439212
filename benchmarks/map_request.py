"""POST /map against `snowdepth map` on a simulated scene, and one-row latency meanwhile."""

import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.contenders import KEY, Ours
from benchmarks.operation import lone_p99_while
from benchmarks.processes import SNOWDEPTH, timed
from benchmarks.reference import FEATURES, reference_forest
from benchmarks.results import US, Results
from benchmarks.scene import FULL_SIZE
from snowdepth import simulate_scene


def run(bench):
    results, (models, _) = Results(), reference_forest(bench.out)
    ours = Ours(models, "0,1")
    with TemporaryDirectory(dir=bench.out) as scratch, ours.start() as running:
        files, out = simulate_scene(scratch, size=FULL_SIZE), Path(scratch, "map.tif")
        command = [*SNOWDEPTH, "map", *(f"--layer={name}={files[name]}" for name in FEATURES)]
        command += ["--models-dir", models, "--extrapolate", "--transfer", "--overwrite", "-o", out]
        curl = ["curl", "-sSf", "-H", f"Authorization: Bearer {KEY}", "-o", out]
        curl += [f"-F{name}=@{files[name]}" for name in FEATURES]
        curl.append(f"http://127.0.0.1:{running.port}/map?extrapolate=true&transfer=true")
        for _ in range(bench.rounds):
            results.add("A full scene", "s", "the command", timed(command)[0])
            started = time.perf_counter()
            subprocess.run(curl, check=True)
            results.add("A full scene", "s", US, time.perf_counter() - started)
        with subprocess.Popen(curl) as request:
            p99 = lone_p99_while(running, ours, lambda: request.poll() is None)
        results.add("One-row p99 while a map is made", "ms", US, p99)
    results.print()
