"""POST /map against `snowdepth map` on a simulated scene, and one-row latency meanwhile."""

import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.contenders import KEY, Ours
from benchmarks.operation import lone_p99_while
from benchmarks.processes import timed
from benchmarks.results import US, Results
from benchmarks.scene import FULL_SIZE, map_command, scene_forest
from snowdepth import simulate_scene


def run(bench):
    with TemporaryDirectory(dir=bench.out) as scratch:
        folder = Path(scratch)
        layers, models = scene_forest(folder, simulate_scene(folder, size=FULL_SIZE))
        compare(bench.rounds, layers, models, folder / "map.tif")


def compare(rounds: int, layers, models: Path, out: Path):
    results, ours, command = Results(), Ours(models, "0,1"), map_command(layers, models, out)
    with ours.start() as running:
        curl = ["curl", "-sSf", "-H", f"Authorization: Bearer {KEY}", "-o", out]
        curl += [f"-F{name}=@{file}" for name, file in layers.items()]
        curl.append(f"http://127.0.0.1:{running.port}/map?extrapolate=true")
        for _ in range(rounds):
            results.add("A full scene", "s", "the command", timed(command)[0])
            started = time.perf_counter()
            subprocess.run(curl, check=True)
            results.add("A full scene", "s", US, time.perf_counter() - started)
        with subprocess.Popen(curl) as request:
            p99 = lone_p99_while(running, ours, lambda: request.poll() is None)
        results.add("One-row p99 while a map is made", "ms", US, p99)
    results.print()
