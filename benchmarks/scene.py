"""`snowdepth map` on a simulated scene and two cores, against rasterio + scikit-learn.

Run as `python -m benchmarks.scene`. At ten times the full size it needs 25 GB of disk.
"""

import math
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import click
import numpy as np
import rasterio

from benchmarks.processes import SNOWDEPTH, on_cores, timed
from benchmarks.reference import FEATURES, reference_forest
from benchmarks.results import US, Results
from snowdepth import simulate_scene

FULL_SIZE = (4768, 7014)
PEER = "rasterio + scikit-learn"


def commands(out: Path, folder: Path, size):
    models, pickle = reference_forest(out)
    files = simulate_scene(folder, size=size, overwrite=True)
    ours = [*SNOWDEPTH, "map", *(f"--layer={name}={files[name]}" for name in FEATURES)]
    # With --extrapolate we give a depth for every pixel, as the peer does.
    ours += ["--models-dir", models, "--model=reference-forest", "--extrapolate", "--overwrite"]
    ours += ["--transfer"]
    theirs = [sys.executable, "-m", "benchmarks.scene_peer", pickle, folder / "peer.tif"]
    return {
        US: on_cores("0,1", *ours, "-o", folder / "ours.tif"),
        PEER: on_cores("0,1", *theirs, *(files[name] for name in FEATURES)),
    }


def compare_maps(folder: Path):
    with rasterio.open(folder / "ours.tif") as ours, rasterio.open(folder / "peer.tif") as theirs:
        gap, ok = np.abs(ours.read(1) - theirs.read(1)).max(), np.mean(ours.read(4) == 0)
    if not gap < 1e-5:
        raise RuntimeError(f"The maps differ by up to {gap} m.")
    print(f"The maps agree to {gap:.1g} m, and {ok:.1%} of the pixels are ok.", flush=True)


def run(bench, size=FULL_SIZE, larger=10):
    results = Results()

    def measure(size, contender, command):
        seconds, peak = timed(command)
        work = f"map, {size[0]:,} x {size[1]:,} pixels"
        results.add(work, "s", contender, seconds)
        results.add(f"{work}, peak memory", "MiB", contender, peak)

    with TemporaryDirectory(dir=bench.out) as scratch:
        folder = Path(scratch)
        timed(commands(bench.out, folder, (64, 64))[US])  # compiles the kernels
        contenders = commands(bench.out, folder, size)
        for _ in range(bench.rounds):
            for contender, command in contenders.items():
                measure(size, contender, command)
        compare_maps(folder)
        if larger > 1:
            large = tuple(round(side * math.sqrt(larger)) for side in size)
            measure(large, US, commands(bench.out, folder, large)[US])
    results.print()


@click.command(help=__doc__)
@click.option("--size", type=(int, int), default=FULL_SIZE, metavar="ROWS COLUMNS")
@click.option("--larger", default=10, help="Map once more at this many times the area; 1 skips it.")
@click.option("--out", type=click.Path(path_type=Path), default="benchmarks/out")
@click.option("--rounds", default=3)
def main(size, larger, out, rounds):
    out.mkdir(parents=True, exist_ok=True)
    run(SimpleNamespace(out=out.absolute(), rounds=rounds), size, larger)


if __name__ == "__main__":
    main()
