"""Simulated winters of five pairs and six stations on 12 km, for the tests and the benchmarks."""

from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pandas as pd
import rasterio
import xarray as xr
from rasterio import warp

from snowdepth import retrieve_season, simulate_season
from snowdepth.retrieval import season

TURBULENCE = {"turbulence": 0.25, "ramp": 0, "per_kilometre": 0}
CASES = {
    "0.25 rad of turbulence": {},
    "The same, in two components": {"components": 2},
    "The same, with a cycle lost within 600 m of a station": {"slip": True},
    "With a ramp of 0.5 rad each way, and delay that follows height": {"air": True},
}


def winter(folder, seed=0, size=150, air=TURBULENCE, **settings):
    files = simulate_season(
        folder, seed=seed, size=(size, size), spacing=12_000 / size, air=air, **settings
    )
    table = pd.read_csv(files["stations"]).drop_duplicates("station")
    with rasterio.open(files["true_swe_change"]) as truth:
        x, y = warp.transform("EPSG:4326", truth.crs, [*table.longitude], [*table.latitude])
        east, north = truth.transform @ tuple(np.mgrid[:size, :size][::-1] + 0.5)
        return SimpleNamespace(
            pairs=[path for name, path in files.items() if name.startswith("pair")],
            stations=files["stations"],
            start=files["start_swe"],
            truth_file=files["true_swe_change"],
            truth=truth.read(1),
            distances=np.array([np.hypot(east - a, north - b) for a, b in zip(x, y, strict=True)]),
        )


def alter(path, change):
    with rasterio.open(path, "r+") as dataset:
        dataset.write(change(dataset.read(1)), 1)


def season_errors(folder, seed, slip=False, **settings):
    """For each pixel on the last date: the error, if it is covered, and a station's distance."""
    made = winter(folder, seed, **settings)
    if slip:
        patch_of_ground = made.distances[seed % 6] < 600
        alter(
            made.pairs[seed % 5] / "unwrapped_phase.tif", lambda x: x + 2 * np.pi * patch_of_ground
        )
    with patch.object(season, "draw_season"):  # which takes most of the time
        retrieve_season(made.pairs, folder / "season.nc", stations=made.stations)
    with xr.open_dataset(folder / "season.nc") as dataset:
        last = dataset.isel(time=-1).load()
    covered = (last.lower <= made.truth) & (made.truth <= last.upper)
    return np.array([last.swe_change - made.truth, covered, made.distances.min(axis=0)]).reshape(
        3, -1
    )


def summarise(runs):
    """Near is within 1 km of a station, and far is over 4 km from any."""
    everything = np.hstack(runs)
    error, covered, distance = everything[:, ~np.isnan(everything[0])]
    return {
        "rmse": np.sqrt(np.mean(error**2)),
        "coverage": covered.mean(),
        "near": covered[distance < 1000].mean(),
        "far": covered[distance > 4000].mean(),
        "answered": len(error) / everything.shape[1],
    }
