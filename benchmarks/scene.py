"""`snowdepth map` on a simulated scene and two cores, against rasterio + scikit-learn.

Run as `python -m benchmarks.scene`. With `--terrain` the model has terrain features too, which the
peer works out with SciPy. At ten times the full size it needs 25 GB of disk.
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
from benchmarks.reference import FEATURES, TUNED_FOREST, reference_forest
from benchmarks.results import US, Results
from snowdepth import open_scene, sample_scene, simulate_scene
from snowdepth.store.folder import ModelFolder
from snowdepth.store.versions import PIPELINE
from snowdepth_training import train

FULL_SIZE = (4768, 7014)
PEER = "rasterio + scikit-learn"
TERRAIN_PEER = "rasterio + SciPy + scikit-learn"


def terrain_forest(folder: Path, layers, lidar: Path):
    """The reference forest's recipe and number of rows, on this scene's radar and terrain."""
    table, models = folder / "reference.csv", ModelFolder(folder / "models")
    with open_scene(layers=layers) as scene:
        settings = {"derive": "terrain", "max_rows": 2400, "overwrite": True}
        features = sample_scene(scene, table, target=lidar, **settings).features
    train(table, recipe=TUNED_FOREST, features=features, models_dir=models.path)
    return models.path, models.version_path("reference-forest") / PIPELINE


def commands(out: Path, folder: Path, size, terrain: bool):
    files = simulate_scene(folder, size=size, overwrite=True)
    layers = {name: files[name] for name in FEATURES + ["elevation"] * terrain}
    if terrain:
        models, pickle = terrain_forest(folder, layers, files["lidar_depth"])
    else:
        models, pickle = reference_forest(out)
    ours = [*SNOWDEPTH, "map", *(f"--layer={name}={file}" for name, file in layers.items())]
    # With --extrapolate we give a depth for every pixel, as the peer does.
    ours += ["--models-dir", models, "--model=reference-forest", "--extrapolate", "--overwrite"]
    ours += ["--transfer"]
    theirs = [sys.executable, "-m", "benchmarks.scene_peer", pickle, folder / "peer.tif"]
    return {
        US: on_cores("0,1", *ours, "-o", folder / "ours.tif"),
        TERRAIN_PEER if terrain else PEER: on_cores("0,1", *theirs, *layers.values()),
    }


def compare_maps(folder: Path, terrain: bool):
    with rasterio.open(folder / "ours.tif") as ours, rasterio.open(folder / "peer.tif") as theirs:
        gaps, ok = np.abs(ours.read(1) - theirs.read(1)), np.mean(ours.read(4) == 0)
    # The peer's north is the grid's, and our wide Gaussians are of cells, so some splits differ.
    gap, most, how = (gaps.mean(), 0.01, " on average") if terrain else (gaps.max(), 1e-5, "")
    if not gap < most:
        raise RuntimeError(f"The maps differ by {gap} m{how}.")
    print(f"The maps agree to {gap:.1g} m{how}, and {ok:.1%} of the pixels are ok.", flush=True)


def run(bench, size=FULL_SIZE, larger=10, terrain=False):
    results = Results()

    def measure(size, contender, command):
        seconds, peak = timed(command)
        work = f"map{' with terrain' * terrain}, {size[0]:,} x {size[1]:,} pixels"
        results.add(work, "s", contender, seconds)
        results.add(f"{work}, peak memory", "MiB", contender, peak)

    with TemporaryDirectory(dir=bench.out) as scratch:
        folder = Path(scratch)
        contenders = commands(bench.out, folder, size, terrain)
        timed(contenders[US])  # compiles the kernels
        for _ in range(bench.rounds):
            for contender, command in contenders.items():
                measure(size, contender, command)
        compare_maps(folder, terrain)
        if larger > 1:
            large = tuple(round(side * math.sqrt(larger)) for side in size)
            measure(large, US, commands(bench.out, folder, large, terrain)[US])
    results.print()


@click.command(help=__doc__)
@click.option("--size", type=(int, int), default=FULL_SIZE, metavar="ROWS COLUMNS")
@click.option("--larger", default=10, help="Map once more at this many times the area; 1 skips it.")
@click.option("--out", type=click.Path(path_type=Path), default="benchmarks/out")
@click.option("--rounds", default=3)
@click.option("--terrain", is_flag=True, help="With slope, aspect and topographic position.")
def main(size, larger, out, rounds, terrain):
    out.mkdir(parents=True, exist_ok=True)
    run(SimpleNamespace(out=out.absolute(), rounds=rounds), size, larger, terrain)


if __name__ == "__main__":
    main()
