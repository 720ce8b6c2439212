"""Errors and intervals beyond the lidar strip, on simulated scenes of 12 km (docs/new-ground.md).

python -m benchmarks.away_from_lidar [--seeds FIRST END] [--spacing METRES] [--dem]

Settings were chosen on seeds 100 to 111. "Raw" is a model of the phase as it was delivered.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import click
import numpy as np
import rasterio

import snowdepth
from snowdepth.scenes.simulation.air import Air
from snowdepth.scenes.simulation.fields import places, simulated_grid
from snowdepth_training import train

LAYERS = ("unwrapped_phase", "coherence", "incidence_angle")
RECIPE = {"family": "forest", "trees": 20}
ACROSS = "air with its ramp across the strip"
SMOOTHER = "the same with an exponent of 11/3"
SCENES = [
    (False, ACROSS),
    (False, SMOOTHER),
    (False, "air"),
    (False, "clean"),
    (True, "air"),
    (True, "clean"),
]


class Beyond(NamedTuple):
    rmse: float
    ok: float
    coverage: float
    width: float


def beyond_the_strip(depth_map, files):
    with rasterio.open(depth_map) as made, rasterio.open(files["lidar_depth"]) as lidar:
        top, bottom = (made.index(lidar.bounds.left, y)[0] for y in lidar.bounds[:0:-2])
        bands = np.delete(made.read(), np.s_[top:bottom], axis=1)
    with rasterio.open(files["true_depth"]) as true:
        truth = np.delete(true.read(1), np.s_[top:bottom], axis=0)
    ok = bands[3] == 0
    (depth, lower, upper), truth = bands[:3, ok], truth[ok]
    held = (lower <= truth) & (truth <= upper)
    return Beyond(
        np.sqrt(np.mean((depth - truth) ** 2)), ok.mean(), held.mean(), np.mean(upper - lower)
    )


def add_air_across_the_strip(files, seed, exponent):
    """The worst heading for a ramp, since the strip then shows least of it."""
    with rasterio.open(files["unwrapped_phase"], "r+") as phase:
        grid = simulated_grid(phase.shape, phase.res[0])
        with rasterio.open(files["elevation"]) as dem:
            delay = Air(seed, heading=np.pi / 2, exponent=exponent)(
                places(grid, grid.whole), dem.read(1)
            )
        phase.write(phase.read(1) + delay, 1)


# Drawing a report's figures would take longer than all the rest.
@patch("snowdepth_training.versions.build.draw_figures", lambda inputs: [])
def trial(folder, recipe, seed, air, mountains, spacing=40, rows=3000, layers=LAYERS):
    """The default model's figures, the raw phase's, and the form of phase that was chosen."""
    size = (round(12_000 / spacing),) * 2
    files = snowdepth.simulate_scene(
        folder, size=size, spacing=spacing, seed=seed, air=air == "air", mountains=mountains
    )
    if air in (ACROSS, SMOOTHER):
        add_air_across_the_strip(files, seed, 8 / 3 if air == ACROSS else 11 / 3)
    table, figures = folder / "rows.parquet", []
    with snowdepth.open_scene(layers={name: files[name] for name in layers}) as scene:
        snowdepth.sample_scene(scene, table, target=files["lidar_depth"], max_rows=rows)
        for name, features in {"raw": layers, "default": ()}.items():
            made = train(table, name=name, recipe=recipe, features=features, models_dir=folder)
            model = snowdepth.load(made.references[0], folder)
            summary = snowdepth.map_scene(scene, model, folder / f"{name}.tif")
            figures.append(beyond_the_strip(summary.map, files))
    return figures[1], figures[0], model.features[0]


@click.command(help=__doc__)
@click.option("--seeds", type=(int, int), default=(0, 10))
@click.option("--spacing", default=40.0)
@click.option("--dem", is_flag=True, help="Give the elevation as a feature too.")
def main(seeds, spacing, dem):
    layers = (*LAYERS, "elevation") if dem else LAYERS
    print("| Scene | Raw RMSE, m | RMSE, m | Ratio | `ok` | Coverage | Width, m | Raw coverage |")
    print("|---" * 8 + "|")
    for mountains, air in SCENES:
        trials = []
        for seed in range(*seeds):
            with TemporaryDirectory() as folder:
                trials.append(
                    trial(Path(folder), RECIPE, seed, air, mountains, spacing, layers=layers)
                )
            click.echo(f"{seed} {np.round(trials[-1][:2], 3).tolist()} {trials[-1][2]}", err=True)
        ours, raw = (np.array([each[at] for each in trials]) for at in (0, 1))
        (rmse, ok, coverage, width), least = ours.mean(axis=0), ours.min(axis=0)
        print(
            f"| {'Mountains' if mountains else 'Plateau'}, {air} "
            f"| {raw[:, 0].mean():.3f} | {rmse:.3f} | {rmse / raw[:, 0].mean():.2f} "
            f"| {ok:.0%} ({least[1]:.0%}) | {coverage:.0%} ({least[2]:.0%}) | {width:.2f} "
            f"| {raw[:, 2].mean():.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
