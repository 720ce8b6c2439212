"""The models that are timed, and simulated rows that serve only to time them."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from snowdepth.store.folder import ModelFolder, shipped_folder
from snowdepth.store.versions import ARRAYS, PIPELINE
from snowdepth_training import train
from snowdepth_training.data.rows import read_rows

FEATURES = ["amplitude", "coherence", "unwrapped_phase", "incidence_angle"]
TUNED_FOREST = {
    "family": "forest",
    "trees": 200,
    "min_samples_split": 3,
    "max_features": 1.0,
    "scaler": "min-max",
}
_ROWS = 2_000_000


@cache
def _table(name: str):
    return read_rows(name)


def rows_like(table: str, count: int, seed: int = 0):
    """Distinct rows in random order: the table's, each moved by a tenth of a standard deviation."""
    known, random = _table(table).values.T, np.random.default_rng(seed)
    noise = random.normal(0, known.std(axis=0) / 10, (count, known.shape[1]))
    rows = known[random.integers(len(known), size=count)] + noise
    return rows.clip(known.min(axis=0), known.max(axis=0))


def radar_rows(count: int, seed: int = 0):
    return rows_like("radar", count, seed)


def _train_reference_forest(models_dir: Path):
    """The tutorial's tuned forest on its radar training rows."""
    folder = ModelFolder(models_dir)
    if not folder.names():
        radar = _table("radar")
        table = pd.DataFrame(radar.values.T, columns=FEATURES).assign(snow_depth=radar.depth)
        training = table.sample(frac=0.8, random_state=0)
        train(training, name="reference", recipe=TUNED_FOREST, models_dir=folder.path)


def subject(name: str, out: Path, peer_python: Path) -> Path:
    """A folder with one model in the form that each contender needs, and rows to time it on."""
    home = out / name
    if (home / "model.onnx").exists():
        return home
    if name == "reference-forest":
        _train_reference_forest(home / "models")
        rows = radar_rows(_ROWS)
    elif name == "large-forest":
        rows = _train_large_forest(home / "models")
    else:
        shutil.copytree(shipped_folder().path / name, home / "models" / name, dirs_exist_ok=True)
        rows = rows_like(name.partition("-")[0], _ROWS)
    np.save(home / "rows.npy", rows)
    version = ModelFolder(home / "models").version_path(name)
    shutil.copy(version / ARRAYS, home)
    if name.endswith("forest"):
        # Less our first step, which only matches names and which the peers do not have.
        pipeline = joblib.load(version / PIPELINE)[1:]
        pipeline.steps = [step for step in pipeline.steps if step[1] is not None]
        joblib.dump(pipeline, home / PIPELINE)
    subprocess.run([peer_python, "-m", "benchmarks.peers.to_onnx", home], check=True)
    return home


def _train_large_forest(models_dir: Path):
    """300,000 rows of 8 independent features that all matter: a hard case for our tree kernel."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300_000, 8))).add_prefix("band_")
    table["snow_depth"] = 3 + np.sin(table).sum(axis=1) / 4 + random.normal(0, 0.1, len(table))
    train(table, name="large", families=["forest"], models_dir=models_dir)
    return random.normal(size=(_ROWS, 8))
