"""One simulated interferogram, with lidar and probes.

A storm between the two passes adds a share of the depth, and the radar sees it as phase.
"""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
from affine import Affine
from rasterio.windows import Window

from snowdepth.addresses import local_path
from snowdepth.arrays import Array
from snowdepth.atomic import atomic_output
from snowdepth.features.dry_snow import UAVSAR_WAVELENGTH, WATER_DENSITY
from snowdepth.features.provenance import Provenance
from snowdepth.progress import Progress, no_progress
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import WGS84, Grid
from snowdepth.scenes.layer import File
from snowdepth.scenes.simulation.air import Air, Components
from snowdepth.scenes.simulation.fields import places, simulated_grid
from snowdepth.scenes.simulation.files import write_layers
from snowdepth.scenes.simulation.landscape import Landscape
from snowdepth.scenes.simulation.radar import DENSITY, noise_deviation, snow_phase
from snowdepth.tables.write import write_file

LAYERS = (
    "amplitude",
    "coherence",
    "unwrapped_phase",
    "incidence_angle",
    "elevation",
    "vegetation_height",
    "connected_component",
)
_DATES = ("2020-02-01", "2020-02-12")
_STORM_SHARE = 0.06  # of the whole depth
_PROBES = 300
_WIDEST_STRIP = 3000  # m from north to south


def storm_phase(depth: Array, incidence: Array) -> Array:
    """The radians that the storm adds where the whole snowpack is this deep."""
    return snow_phase(_STORM_SHARE * DENSITY / WATER_DENSITY * depth, incidence)


class _Survey:
    def __init__(self, seed: int, grid: Grid, air: bool, mountains: bool, components: int) -> None:
        self._seed = seed
        self._landscape = Landscape(seed, grid.width * grid.spacing, mountains)
        self._air = Air(seed) if air else None
        self._components = Components(seed, components, grid.height * grid.spacing)

    def radar(self, grid: Grid, window: Window) -> dict[str, Array]:
        at = places(grid, window)
        layers = self._landscape(at)
        depth, trees = layers["true_depth"], layers["vegetation_height"]
        noise = self._noise(0, window, 3)
        coherence = np.clip(0.86 - 0.05 * depth - 0.008 * trees + 0.025 * noise[0], 0.05, 0.99)
        component, offset = self._components(at)
        phase = offset + storm_phase(depth, layers["incidence_angle"])
        if self._air:
            phase += self._air(at, layers["elevation"])
        return layers | {
            "amplitude": (0.14 + 0.005 * trees) * np.exp(0.15 * noise[1]),
            "coherence": coherence,
            "unwrapped_phase": phase + noise_deviation(coherence) * noise[2],
            "connected_component": component,
        }

    def lidar(self, grid: Grid, window: Window) -> dict[str, Array]:
        return {"lidar_depth": self._depth(grid, window) + 0.08 * self._noise(1, window, 1)[0]}

    def _depth(self, grid: Grid, window: Window) -> Array:
        return self._landscape(places(grid, window))["true_depth"]

    def probes(self, grid: Grid) -> dict[str, Array]:
        random = np.random.default_rng([self._seed, 2])
        columns, rows = random.integers((grid.width, grid.height), size=(_PROBES, 2)).T
        pixels = (Window(column, row, 1, 1) for column, row in zip(columns, rows, strict=True))
        depth = np.array([self._depth(grid, pixel).item() for pixel in pixels])
        longitude, latitude = grid.coordinates(columns + 0.5, rows + 0.5, WGS84).round(6)
        measured = np.maximum(depth + random.normal(0, 0.03, _PROBES), 0)
        return {
            "longitude": longitude,
            "latitude": latitude,
            "snow_depth_cm": np.round(100 * measured),
            "scene_simulated": np.full(_PROBES, "true", object),
        }

    def _noise(self, stream: int, window: Window, count: int) -> Array:
        random = np.random.default_rng([self._seed, stream, window.row_off, window.col_off])
        return random.standard_normal((count, window.height, window.width), np.float32)


def simulate_scene(
    folder: File,
    *,
    size: tuple[int, int] = (400, 600),
    spacing: float = 6.0,
    seed: int = 0,
    air: bool = True,
    mountains: bool = True,
    components: int = 1,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> dict[str, Path]:
    """Write the layers, the true depth, a lidar strip and probes. Returns each one's path."""
    rows, columns = size
    if min(size) < 3 or not 1 <= spacing <= 1000 or not 1 <= components <= 100:
        raise SceneError(
            "A simulated scene has 3 or more rows and columns, pixels of 1 to 1,000 m, and 1 to "
            "100 components."
        )
    grid = simulated_grid(size, spacing)
    # The strip crosses the whole swath, at twice the radar's resolution.
    strip_rows = min(rows // 3, round(_WIDEST_STRIP / spacing))
    to_strip = Affine.translation(0, rows // 3) @ Affine.scale(0.5)
    strip = Grid(grid.crs, grid.transform @ to_strip, 2 * strip_rows, 2 * columns)
    survey, place = _Survey(seed, grid, air, mountains, components), local_path(folder)
    tags = Provenance(
        sensor=f"simulator seed {seed}", wavelength=UAVSAR_WAVELENGTH, dates=_DATES, simulated=True
    ).labels()
    tags["TIFFTAG_IMAGEDESCRIPTION"] = "SIMULATED by snowdepth. Nothing here was measured."
    files = {name: place / f"{name}.tif" for name in (*LAYERS, "true_depth", "lidar_depth")}
    files["probes"] = place / "probes.csv"
    place.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        drafts = {
            name: stack.enter_context(atomic_output(path, overwrite=overwrite))
            for name, path in files.items()
        }
        for step, on, make, names in [
            ("Simulating the radar", grid, survey.radar, (*LAYERS, "true_depth")),
            ("Simulating the lidar", strip, survey.lidar, ("lidar_depth",)),
        ]:
            write_layers({x: drafts[x] for x in names}, on, partial(make, on), tags, progress, step)
        write_file(drafts["probes"], survey.probes(grid))
    return files
