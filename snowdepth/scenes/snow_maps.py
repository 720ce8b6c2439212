"""A depth, change or season map, as values with the half-widths of their intervals."""

from contextlib import ExitStack

import numpy as np
from rasterio.windows import Window

from snowdepth.answers import Status
from snowdepth.arrays import Array
from snowdepth.features.dry_snow import MOST_SWE, WATER_DENSITY
from snowdepth.features.quantities import TARGET, quantity
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import LOWEST_DEPTH
from snowdepth.scenes.map_layers import MapSource, open_map
from snowdepth.scenes.raster_names import survey_named


class SnowMap:
    def __init__(self, source: MapSource, stack: ExitStack) -> None:
        self.notes: list[str] = []
        opened = open_map(source, stack, self.notes)
        self.file, self.name, self.tags = opened.file, opened.name, opened.tags
        self.dates, self.first_day, self.total = opened.dates, opened.first_day, opened.total
        self.layers_at, self.layers, self.steps = opened.steps, opened.steps[0], len(opened.steps)
        first, self.has_interval = self.layers[0], len(self.layers) > 1
        check_water(self.name, survey_named(first, first.grid, first), f"pixels of {self.file}")
        self.grid, self.simulated = first.grid, first.provenance.simulated
        self.is_water, self.is_signed = self.name.startswith("swe"), self.name.endswith("change")
        self.is_retrieved = self.name != TARGET
        self.cautions = self.tags.get("notes", "")
        self._interval_scale = 1.0
        if self.name == "depth_change" and "density_kg_m3" in self.tags:
            self._interval_scale = WATER_DENSITY / float(self.tags["density_kg_m3"])

    def read(self, step: int, window: Window) -> tuple[Array, Array, Array]:
        """The values, their half-widths, and whether each is an extrapolation."""
        values, *rest = (np.asarray(x.read(window), np.float32) for x in self.layers_at[step])
        if self.name == TARGET:
            values[(values < LOWEST_DEPTH) | (values > quantity(TARGET).high)] = np.nan
        if not rest:
            return values, np.zeros_like(values), np.zeros(values.shape, bool)
        lower, upper, *status = rest
        if self.is_retrieved:
            half_widths = (upper - lower) * np.float32(self._interval_scale / 2)
        else:
            # A depth's lower bound stops at 0, which hides how wide the interval is.
            half_widths = np.maximum(upper - values, values - lower)
        unbounded = np.isnan(half_widths)
        half_widths[unbounded] = 0
        return values, half_widths, unbounded | (status[0] != Status.OK) if status else unbounded


def check_water(name: str, mean: float, measurements: str) -> None:
    if name.startswith("swe") and abs(mean) > MOST_SWE:
        raise SceneError(
            f"The {measurements} average {mean:.4g} m of water, which no snow holds. Put the "
            f"unit in the name, as in a column {name}_mm or a raster {name}_mm=FILE."
        )
