"""A simulated scene to try the commands on. Nothing in it was measured.

Wind drifts snow onto lee slopes. A storm between the two passes adds a share of that depth, and
the radar sees it as phase. Every field is a function of position, so any size takes little memory.
"""

import math
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from affine import Affine
from rasterio.crs import CRS
from rasterio.windows import Window

from snowdepth.arrays import Array, Floats
from snowdepth.atomic import atomic_output
from snowdepth.features.provenance import Provenance
from snowdepth.features.quantities import quantity
from snowdepth.progress import Progress, no_progress
from snowdepth.scenes.grid import WGS84, Grid
from snowdepth.scenes.layer import File
from snowdepth.scenes.readers.raster import bounded_cache
from snowdepth.scenes.writers.geotiff import geotiff_writer
from snowdepth.tables.write import write_file
from snowdepth.threads import on_threads

WAVELENGTH = 0.238403545  # m, as UAVSAR's
LAYERS = (
    "amplitude",
    "coherence",
    "unwrapped_phase",
    "incidence_angle",
    "elevation",
    "vegetation_height",
)
_SPACING = 6.0  # m
_CORNER = Affine.translation(500_000, 4_330_000)
_RELIEF = 4.0  # m, the standard deviation of a gently rolling plateau
_DENSITY = 0.25  # g/cm3
_STORM_SHARE = 0.06  # of the whole depth
_LOOKS = 36
_PROBES = 300
_LONGEST_STRIP = 500  # pixels from north to south


def depth_per_radian(incidence: Array, density: float = _DENSITY) -> Array:
    """Metres of new dry snow for each radian of phase (Guneriussen et al. 2001)."""
    permittivity = 1 + 1.6 * density + 1.8 * density**3
    path = np.sqrt(permittivity - np.sin(incidence) ** 2) - np.cos(incidence)
    return np.asarray(WAVELENGTH / (4 * math.pi * path))


class _Field:
    """A smooth random surface of unit variance: a sum of plane waves."""

    def __init__(self, random: np.random.Generator, shortest: float, longest: float) -> None:
        lengths = np.geomspace(shortest, longest, 32)
        heading, self._phase = random.uniform(0, 2 * math.pi, (2, len(lengths)))
        self._east, self._south = 2 * math.pi / lengths * [np.cos(heading), np.sin(heading)]
        self._height = lengths**0.7 * math.sqrt(2 / np.sum(lengths**1.4))

    def __call__(self, east: Floats, south: Floats, *, slope: bool = False) -> Array:
        """Values at (south, east), or the rise for each metre eastward."""
        across = np.exp(1j * np.outer(self._east, east))
        down = np.exp(1j * (np.outer(south, self._south) + self._phase)) * self._height
        if slope:
            down *= 1j * self._east
        left, right = np.hstack([down.real, -down.imag]), np.vstack([across.real, across.imag])
        return np.asarray(left.astype(np.float32) @ right.astype(np.float32))


class _Landscape:
    def __init__(self, seed: int, grid: Grid) -> None:
        random = np.random.default_rng(seed)
        self._seed, self._swath = seed, grid.width * _SPACING
        self._terrain = _Field(random, 250, 3000)
        self._drifts = _Field(random, 40, 400)
        self._forest = _Field(random, 80, 900)
        # Unwrapping leaves an arbitrary offset, so each seed is another interferogram.
        self._offset = -9.3 + 2.4 * seed % 19

    def ground(self, grid: Grid, window: Window) -> dict[str, Array]:
        rows, columns = (np.arange(*span) + 0.5 for span in window.toranges())
        to_metres = ~_CORNER @ grid.transform
        east, south = to_metres.a * columns + to_metres.c, -(to_metres.e * rows + to_metres.f)
        relief, slope = self._terrain(east, south), self._terrain(east, south, slope=True)
        trees = np.clip(9 * (self._forest(east, south) - 0.4), 0, 20)
        # The wind is from the west, and so is the radar's look.
        drifted = 1.2 + 0.15 * relief - 35 * slope + 0.2 * self._drifts(east, south)
        return {
            "elevation": 3050 + _RELIEF * relief,
            "vegetation_height": trees,
            "incidence_angle": (0.7 + 0.15 * east / self._swath).astype(np.float32)
            - _RELIEF * slope,
            "true_depth": np.maximum(drifted * (1 - 0.015 * trees), 0),
        }

    def radar(self, grid: Grid, window: Window) -> dict[str, Array]:
        layers = self.ground(grid, window)
        depth, trees = layers["true_depth"], layers["vegetation_height"]
        noise = self._noise(0, window, 3)
        coherence = np.clip(0.86 - 0.05 * depth - 0.008 * trees + 0.025 * noise[0], 0.05, 0.99)
        # The Cramer-Rao bound on the phase's standard deviation.
        scatter = np.sqrt((1 - coherence**2) / (2 * _LOOKS)) / coherence
        delay = _STORM_SHARE * depth / depth_per_radian(layers["incidence_angle"])
        return layers | {
            "amplitude": (0.14 + 0.005 * trees) * np.exp(0.15 * noise[1]),
            "coherence": coherence,
            "unwrapped_phase": self._offset + delay + scatter * noise[2],
        }

    def lidar(self, grid: Grid, window: Window) -> dict[str, Array]:
        error = 0.08 * self._noise(1, window, 1)[0]
        return {"lidar_depth": self.ground(grid, window)["true_depth"] + error}

    def probes(self, grid: Grid) -> dict[str, Array]:
        random = np.random.default_rng([self._seed, 2])
        columns, rows = random.integers((grid.width, grid.height), size=(_PROBES, 2)).T
        pixels = (Window(column, row, 1, 1) for column, row in zip(columns, rows, strict=True))
        depth = np.array([self.ground(grid, pixel)["true_depth"].item() for pixel in pixels])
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
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> dict[str, Path]:
    """Write the layers, the true depth, a lidar strip and probes. Returns each one's path."""
    rows, columns = size
    grid = Grid(CRS.from_epsg(32613), _CORNER @ Affine.scale(_SPACING, -_SPACING), rows, columns)
    # The strip crosses the whole swath, at twice the radar's resolution.
    strip_rows = min(rows // 3, _LONGEST_STRIP)
    to_strip = Affine.translation(0, rows // 3) @ Affine.scale(0.5)
    strip = Grid(grid.crs, grid.transform @ to_strip, 2 * strip_rows, 2 * columns)
    landscape, place = _Landscape(seed, grid), Path(folder).expanduser()
    tags = Provenance(
        sensor=f"simulator seed {seed}", wavelength=WAVELENGTH, simulated=True
    ).labels()
    tags["TIFFTAG_IMAGEDESCRIPTION"] = "SIMULATED by snowdepth. Nothing here was measured."
    files = {name: place / f"{name}.tif" for name in (*LAYERS, "true_depth", "lidar_depth")}
    files["probes"] = place / "probes.csv"
    place.mkdir(parents=True, exist_ok=True)
    with bounded_cache(), ExitStack() as stack:
        drafts = {
            name: stack.enter_context(atomic_output(path, overwrite=overwrite))
            for name, path in files.items()
        }

        def write(
            step: str, on: Grid, make: Callable[[Grid, Window], dict[str, Array]], *names: str
        ) -> None:
            writers = {}
            for name in names:
                unit = quantity(name).unit if name in LAYERS else "m"
                writers[name] = stack.enter_context(
                    geotiff_writer(drafts[name], on, {name: unit}, tags)
                )
            windows = on.windows()
            with on_threads(lambda window: make(on, window), windows) as results:
                for done, (window, layers) in enumerate(zip(windows, results, strict=True), 1):
                    for name, writer in writers.items():
                        writer(layers[name][None], window)
                    progress(step, done, len(windows))

        write("Simulating the radar", grid, landscape.radar, *LAYERS, "true_depth")
        write("Simulating the lidar", strip, landscape.lidar, "lidar_depth")
        write_file(drafts["probes"], landscape.probes(grid))
    return files
