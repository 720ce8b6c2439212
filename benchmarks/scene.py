"""`snowdepth map` on a simulated scene and two cores, against rasterio + scikit-learn.

It runs with the radar's layers alone, and then with terrain features, which the peer works out with
SciPy. `python -m benchmarks.scene --larger 10` maps ten times the area too, in 25 GB of disk.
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
from benchmarks.reference import FEATURES, TUNED_FOREST
from benchmarks.results import US, Results
from snowdepth import open_scene, sample_scene, simulate_scene
from snowdepth.store.folder import ModelFolder
from snowdepth.store.versions import PIPELINE
from snowdepth_training import train

FULL_SIZE = (4768, 7014)
PEER = "rasterio + scikit-learn"
TERRAIN_PEER = "rasterio + SciPy + scikit-learn"


def scene_forest(folder: Path, files, terrain: bool = False):
    """The reference forest's recipe and number of rows, on this scene: its layers and folder."""
    layers = {name: files[name] for name in FEATURES + ["elevation"] * terrain}
    table, models = folder / "reference.csv", folder / f"models{'-terrain' * terrain}"
    with open_scene(layers=layers) as scene:
        settings = {"derive": ["terrain"] * terrain, "max_rows": 2400, "overwrite": True}
        features = sample_scene(scene, table, target=files["lidar_depth"], **settings).features
    train(table, recipe=TUNED_FOREST, features=features, models_dir=models)
    return layers, models


def map_command(layers, models: Path, output: Path):
    # With --extrapolate we give a depth for every pixel, as the peer does.
    flags = "--models-dir", models, "--extrapolate", "--overwrite", "-o", output
    return on_cores("0,1", *SNOWDEPTH, "map", *(f"--layer={x}={layers[x]}" for x in layers), *flags)


def peer_command(layers, models: Path, output: Path):
    pickle = ModelFolder(models).version_path("reference-forest") / PIPELINE
    script = sys.executable, "-m", "benchmarks.scene_peer"
    return on_cores("0,1", *script, pickle, output, *layers.values())


def compare_maps(folder: Path, terrain: bool):
    with rasterio.open(folder / "ours.tif") as ours, rasterio.open(folder / "peer.tif") as theirs:
        gaps, ok = np.abs(ours.read(1) - theirs.read(1)), np.mean(ours.read(4) == 0)
    # The peer's north is the grid's, and our wide Gaussians are of cells, so some splits differ.
    gap, most, how = (gaps.mean(), 0.01, " on average") if terrain else (gaps.max(), 1e-5, "")
    if not gap < most:
        raise RuntimeError(f"The maps differ by {gap} m{how}.")
    print(f"The maps agree to {gap:.1g} m{how}, and {ok:.1%} of the pixels are ok.", flush=True)


def run(bench, size=FULL_SIZE, larger=1):
    results = Results()

    def measure(size, terrain, contender, command):
        seconds, peak = timed(command)
        work = f"map{' with terrain' * terrain}, {size[0]:,} x {size[1]:,} pixels"
        results.add(work, "s", contender, seconds)
        results.add(f"{work}, peak memory", "MiB", contender, peak)

    with TemporaryDirectory(dir=bench.out) as scratch:
        folder = Path(scratch)
        files = simulate_scene(folder, size=size)
        for terrain, peer in (False, PEER), (True, TERRAIN_PEER):
            subject = scene_forest(folder, files, terrain)
            ours = map_command(*subject, folder / "ours.tif")
            timed(ours)  # compiles the kernels
            for _ in range(bench.rounds):
                measure(size, terrain, US, ours)
                measure(size, terrain, peer, peer_command(*subject, folder / "peer.tif"))
            compare_maps(folder, terrain)
        if larger > 1:
            large = tuple(round(side * math.sqrt(larger)) for side in size)
            subject = scene_forest(folder, simulate_scene(folder, size=large, overwrite=True))
            measure(large, False, US, map_command(*subject, folder / "ours.tif"))
    results.print()


@click.command(help=__doc__)
@click.option("--size", type=(int, int), default=FULL_SIZE, metavar="ROWS COLUMNS")
@click.option("--larger", default=1, help="Map once more, at this many times the area.")
@click.option("--out", type=click.Path(path_type=Path), default="benchmarks/out")
@click.option("--rounds", default=3)
def main(size, larger, out, rounds):
    out.mkdir(parents=True, exist_ok=True)
    run(SimpleNamespace(out=out.absolute(), rounds=rounds), size, larger)


if __name__ == "__main__":
    main()
