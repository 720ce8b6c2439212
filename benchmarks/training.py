"""Time `snowdepth train` with its defaults: on the radar table, and on a large simulated one.

python -m benchmarks.training [--rows 1000000]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.processes import SNOWDEPTH, on_cores, timed
from snowdepth.store.folder import ModelFolder
from snowdepth.store.versions import ARRAYS, PIPELINE
from snowdepth.tables.write import write_file


def simulated_table(rows: int) -> dict:
    """Eight features, and noise that keeps a forest splitting. It is for timing alone."""
    random = np.random.default_rng(0)
    x, y = random.uniform(0, 10_000, (2, rows))
    features = {
        "amplitude": random.gamma(4, 0.05, rows),
        "coherence": random.beta(8, 2, rows),
        "unwrapped_phase": np.sin(x / 300) + np.cos(y / 450) + random.normal(0, 0.2, rows),
        "incidence_angle": 0.6 + x / 20_000 + random.normal(0, 0.05, rows),
        "elevation": 2900 + y / 30 + random.normal(0, 10, rows),
        "vegetation_height": random.exponential(3, rows),
        "slope": random.gamma(2, 4, rows),
        "northness": random.uniform(-1, 1, rows),
    }
    depth = (
        1.3
        + 0.3 * features["unwrapped_phase"] * np.cos(features["incidence_angle"])
        + (features["elevation"] - 3050) / 500
        - 0.1 * np.log1p(features["vegetation_height"])
        + 0.01 * features["slope"] * features["northness"]
        + random.normal(0, 0.15, rows)
    )
    return {"x": x, "y": y, **features, "snow_depth": np.maximum(depth, 0)}


def measure(label: str, data, models: Path):
    seconds, mebibytes = timed(on_cores("0,1", *SNOWDEPTH, "train", data, "--models-dir", models))
    folder = ModelFolder(models)
    forest = folder.version_path(next(name for name in folder.names() if name.endswith("forest")))
    export, pickle = ((forest / file).stat().st_size / 1e6 for file in (ARRAYS, PIPELINE))
    print(
        f"| {label} | {seconds:.0f} | {mebibytes:,.0f} | {export:.1f} | {pickle:.1f} |", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    print("| Three families, two cores | s | Peak MiB | Forest's export, MB | Its pickle, MB |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        measure("`radar`, 3,000 rows", "radar", Path(scratch, "small"))
        write_file(table := Path(scratch, "simulated.csv"), simulated_table(rows))
        measure(f"Simulated, {rows:,} rows of 8 features", table, Path(scratch, "large"))


if __name__ == "__main__":
    main()
