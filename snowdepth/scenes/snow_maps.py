"""A depth, change or season map, as values with the half-widths of their intervals."""

from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np
import pandas as pd
from rasterio.io import DatasetReader
from rasterio.windows import Window

from snowdepth.answers import Status
from snowdepth.arrays import Array
from snowdepth.features.dry_snow import MOST_SWE, WATER_DENSITY
from snowdepth.features.quantities import TARGET, identify, quantity
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import LOWEST_DEPTH, File
from snowdepth.scenes.raster_names import LABELS, held_names, implied_name, split_name, survey_named
from snowdepth.scenes.readers.raster import Handle, RasterLayer, open_raster, tags_of
from snowdepth.scenes.readers.raster_source import open_dataset, split_band
from snowdepth.scenes.readers.remote import remote_access


class SnowMap:
    """`source` is FILE, FILE:BAND or FILE:VARIABLE[:BAND], after NAME= if the file has no name."""

    def __init__(self, source: File, stack: ExitStack) -> None:
        given, rest = split_name(source)
        self.file, chosen = split_band(rest)
        self.file, variable = split_band(self.file)
        with remote_access(self.file), open_dataset(self.file) as dataset:
            names, self.tags = held_names(dataset), tags_of(dataset)
            is_variables = dataset.driver == "netCDF"
        self.notes: list[str] = []
        self.has_total = not (given or chosen) and {"swe", "swe_change"} <= set(names)
        given = given or implied_name(self.file, names, TARGET, self.notes)
        step = ""
        if chosen and chosen.isdecimal():
            if is_variables:
                step, chosen = chosen, variable
            else:
                chosen = dict(enumerate(names, 1)).get(int(chosen)) or chosen
        held = {identify(name)[0]: name for name in ([chosen] if chosen else names)}
        self.name = identify(given)[0] if given else next((x for x in LABELS if x in held), TARGET)
        picked = held.get(self.name)
        # An interval belongs to a file's first quantity, and holds for those derived from it.
        self.has_interval = picked in names and {"lower", "upper"} <= set(names)

        def layer(name: str, band: str) -> RasterLayer:
            where = f"{self.file}:{band}" if is_variables and len(names) > 1 else self.file
            number = step or "1" if is_variables else names.index(band) + 1
            return stack.enter_context(closing(open_raster(name, f"{where}:{number}")))

        if picked in names:
            self.layers = [layer(given or self.name, picked)]
        else:
            self.layers = [stack.enter_context(closing(open_raster(given or self.name, rest)))]
        if self.has_interval:
            self.layers += [layer(given or self.name, bound) for bound in ("lower", "upper")]
            self.layers += [layer("status", "status")] if "status" in names else []
        first = self.layers[0]
        check_water(self.name, survey_named(first, first.grid, first), f"pixels of {self.file}")
        self.grid, self.simulated = first.grid, first.provenance.simulated
        self.is_water, self.is_signed = self.name.startswith("swe"), self.name.endswith("change")
        self.is_retrieved = self.name != TARGET
        self.cautions = self.tags.get("notes", "")
        self._interval_scale = 1.0
        if self.name == "depth_change" and "density_kg_m3" in self.tags:
            self._interval_scale = WATER_DENSITY / float(self.tags["density_kg_m3"])
        # One handle for a file's bands, since a tile often holds them all and is decoded once.
        handles: dict[str, Handle] = {}
        for each in self.layers:
            each.handle = handles.setdefault(each.handle.location, each.handle)
        with first.handle.dataset() as dataset:
            self.dates = _dates(dataset, self.file) if is_variables and picked else []
        self.dates = self.dates[int(step) - 1 : int(step)] if step else self.dates
        self.steps = len(self.dates) or 1

    def layers_at(self, step: int) -> list[RasterLayer]:
        return [replace(layer, band=layer.band + step) for layer in self.layers]

    def read(self, step: int, window: Window) -> tuple[Array, Array, Array]:
        """The values, their half-widths, and whether each is an extrapolation."""
        values, *rest = (np.asarray(x.read(window), np.float32) for x in self.layers_at(step))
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


def _dates(dataset: DatasetReader, file: str) -> list[pd.Timestamp]:
    """One for each band, from CF's time axis. None if the variable is a single map."""
    steps = [dataset.tags(band).get("NETCDF_DIM_time") for band in dataset.indexes]
    if steps == [None]:
        return []
    unit, _, origin = dataset.tags().get("time#units", "").partition(" since ")
    try:
        return list(pd.Timestamp(origin) + pd.to_timedelta(list(map(float, steps)), unit))
    except (ValueError, TypeError) as error:
        raise SceneError(
            f"{file} has several maps, and no `time` that gives their dates."
        ) from error
