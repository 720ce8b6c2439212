"""A simulated winter: pairs that join end to end, snow pillows, and the truth."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from snowdepth.addresses import local_path
from snowdepth.arrays import Array
from snowdepth.atomic import atomic_output
from snowdepth.features.dry_snow import UAVSAR_WAVELENGTH
from snowdepth.features.provenance import Provenance
from snowdepth.progress import Progress, no_progress
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import WGS84, Grid
from snowdepth.scenes.layer import File
from snowdepth.scenes.simulation.air import Air, Components
from snowdepth.scenes.simulation.fields import Field, places, simulated_grid
from snowdepth.scenes.simulation.files import write_layers
from snowdepth.scenes.simulation.landscape import Landscape
from snowdepth.scenes.simulation.radar import noise_deviation, snow_phase
from snowdepth.tables.write import write_file

_LAYERS = ("unwrapped_phase", "coherence", "incidence_angle", "connected_component")
_FIRST_DAY, _REPEAT_DAYS = np.datetime64("2026-01-05"), 12
_FIRST_SWE = 0.1  # m for each metre of the landscape's depth
_STATIONS = 6
_PILLOW_ERROR, _PILLOW_STEP = 0.001, 0.00254  # m; SNOTEL reports tenths of an inch


class Winter:
    """`air` has the sizes of each pair's `Air`, or is None for none."""

    def __init__(
        self,
        seed: int,
        grid: Grid,
        pairs: int,
        components: int,
        air: Mapping[str, float] | None,
        mountains: bool,
    ) -> None:
        self.grid, self._seed = grid, seed
        self.days = _FIRST_DAY + _REPEAT_DAYS * np.arange(pairs + 1)
        random = np.random.default_rng([seed, 3])
        self._landscape = Landscape(seed, grid.width * grid.spacing, mountains)
        # Each storm follows the landscape, and has bands of its own.
        self._storms = [
            (random.uniform(0.01, 0.04), Field(random, 2000, 20_000)) for _ in range(pairs)
        ]
        height = grid.height * grid.spacing
        self._components = [Components([seed, n], components, height) for n in range(pairs)]
        self._air = [] if air is None else [Air([seed, n], **air) for n in range(pairs)]

    def truth(self, window: Window) -> Array:
        """SWE at each pass."""
        at = places(self.grid, window)
        shares = [size * np.exp(0.2 * bands(at)) for size, bands in self._storms]
        total = np.cumsum([np.full_like(shares[0], _FIRST_SWE), *shares], axis=0)
        swe: Array = total * self._landscape(at)["true_depth"]
        return swe

    def radar(self, pair: int, window: Window) -> dict[str, Array]:
        at, (size, bands) = places(self.grid, window), self._storms[pair]
        ground = self._landscape(at)
        gain = size * np.exp(0.2 * bands(at)) * ground["true_depth"]
        incidence = ground["incidence_angle"]
        random = np.random.default_rng([self._seed, 4, pair, window.row_off, window.col_off])
        noise = random.standard_normal((2, window.height, window.width), np.float32)
        coherence = 0.8 - 2 * gain - 0.015 * ground["vegetation_height"] + 0.04 * noise[0]
        coherence = coherence.clip(0.05, 0.99)
        component, phase = self._components[pair](at)
        phase += snow_phase(gain, incidence)
        phase += noise_deviation(coherence) * noise[1]
        if self._air:
            phase += self._air[pair](at, ground["elevation"])
        return dict(zip(_LAYERS, (phase, coherence, incidence, component), strict=True))

    def stations(self) -> dict[str, Array]:
        """Daily readings. One station lies in each of six strips from north to south."""
        random, grid = np.random.default_rng([self._seed, 5]), self.grid
        columns = random.integers(grid.width, size=_STATIONS)
        rows = (
            (np.arange(_STATIONS) + random.random(_STATIONS)) * grid.height // _STATIONS
        ).astype(int)
        days = np.arange(self.days[0], self.days[-1] + 1)
        at_passes = (
            self.truth(Window(*each, 1, 1)).ravel() for each in zip(columns, rows, strict=True)
        )
        swe = np.array([np.interp(days.astype(int), self.days.astype(int), x) for x in at_passes])
        swe = np.round(random.normal(swe, _PILLOW_ERROR) / _PILLOW_STEP) * _PILLOW_STEP
        degrees = grid.coordinates(columns + 0.5, rows + 0.5, WGS84).round(6).repeat(len(days), 1)
        return {
            "station": np.array([f"pillow-{n + 1}" for n in range(_STATIONS)], object).repeat(
                len(days)
            ),
            "date": np.tile(days.astype(str).astype(object), _STATIONS),
            "longitude": degrees[0],
            "latitude": degrees[1],
            "swe_mm": (1000 * swe.ravel()).round(2),
            "scene_simulated": np.full(swe.size, "true", object),
        }


def simulate_season(
    folder: File,
    *,
    pairs: int = 5,
    size: tuple[int, int] = (300, 300),
    spacing: float = 40.0,
    seed: int = 0,
    air: bool | Mapping[str, float] = True,
    mountains: bool = True,
    components: int = 1,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> dict[str, Path]:
    """Write a folder for each pair, the stations, the first SWE and the true change to the end."""
    if min(size) < 6 or not (1 <= spacing <= 1000 and 1 <= components <= 100 and 1 <= pairs <= 100):
        raise SceneError(
            "A simulated season has 6 or more rows and columns, pixels of 1 to 1,000 m, and 1 to "
            "100 pairs and components."
        )
    place, grid = local_path(folder), simulated_grid(size, spacing)
    sizes = air if isinstance(air, Mapping) else {} if air else None
    winter = Winter(seed, grid, pairs, components, sizes, mountains)

    def write(
        home: Path, names: Iterable[str], make: Callable[[Window], dict[str, Array]], days: Array
    ) -> None:
        home.mkdir(parents=True, exist_ok=True)
        dates = tuple(map(str, days))
        tags = Provenance(
            sensor="simulator", wavelength=UAVSAR_WAVELENGTH, dates=dates, simulated=True
        )
        with ExitStack() as stack:
            drafts = {
                name: stack.enter_context(atomic_output(home / f"{name}.tif", overwrite=overwrite))
                for name in names
            }
            step = f"Simulating {' to '.join(dates)}"
            write_layers(drafts, grid, make, tags.labels(), progress, step)

    def truth(window: Window) -> dict[str, Array]:
        swe = winter.truth(window)
        return {"start_swe": swe[0], "true_swe_change": swe[-1] - swe[0]}

    files = {name: place / f"{name}.tif" for name in ("start_swe", "true_swe_change")}
    write(place, files, truth, winter.days[[0, -1]])
    for pair in range(pairs):
        home = files[f"pair-{winter.days[pair]}"] = place / f"pair-{winter.days[pair]}"
        write(home, _LAYERS, partial(winter.radar, pair), winter.days[pair : pair + 2])
    files["stations"] = place / "stations.csv"
    with atomic_output(files["stations"], overwrite=overwrite) as draft:
        write_file(draft, winter.stations())
    return files
