"""A depth, change or season map, as values with the half-widths of their intervals."""

import os
from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np
import pandas as pd
from rasterio.io import DatasetReader
from rasterio.windows import Window

from snowdepth.answers import Status
from snowdepth.arrays import Array
from snowdepth.features.dry_snow import WATER_DENSITY
from snowdepth.features.quantities import TARGET, identify, quantity
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import LOWEST_DEPTH, File
from snowdepth.scenes.layer_checks import survey
from snowdepth.scenes.readers.raster import Handle, RasterLayer, open_raster, tags_of
from snowdepth.scenes.readers.raster_source import open_dataset, split_band
from snowdepth.scenes.readers.remote import remote_access

# What can be totalled. Of those that a file holds, the first is taken.
LABELS = {
    TARGET: "snow",
    "swe_change": "change in water",
    "swe": "water",
    "depth_change": "change in snow",
}


class SnowMap:
    """`source` is FILE, FILE:BAND or FILE:VARIABLE, after NAME= if the file does not name it."""

    def __init__(self, source: File, stack: ExitStack) -> None:
        given, rest = split_name(source)
        self.file, chosen = split_band(rest)
        with remote_access(self.file), open_dataset(self.file) as dataset:
            names, tags = held_names(dataset), tags_of(dataset)
            is_variables = dataset.driver == "netCDF"
        if chosen and chosen.isdecimal() and not is_variables:
            chosen = dict(enumerate(names, 1)).get(int(chosen)) or chosen
        held = {identify(name)[0]: name for name in ([chosen] if chosen else names)}
        self.name = identify(given)[0] if given else next((x for x in LABELS if x in held), TARGET)
        picked = held.get(self.name)
        # An interval belongs to a file's first quantity, and holds for those derived from it.
        self.has_interval = bool(picked) and {"lower", "upper"} <= set(names)

        def layer(name: str, band: str) -> RasterLayer:
            where = f"{self.file}:{band}" + ":1" * is_variables
            return stack.enter_context(closing(open_raster(name, where)))

        if picked and (is_variables or not chosen):
            self.layers = [layer(given or self.name, picked)]
        else:
            self.layers = [stack.enter_context(closing(open_raster(given or self.name, rest)))]
        if self.has_interval:
            self.layers += [layer(given or self.name, bound) for bound in ("lower", "upper")]
            self.layers += [layer("status", "status")] if "status" in names else []
        first = self.layers[0]
        survey(first, first.grid, first)
        self.grid, self.simulated = first.grid, first.provenance.simulated
        self.is_water, self.is_signed = self.name.startswith("swe"), self.name.endswith("change")
        self.is_retrieved = self.name != TARGET
        self.cautions = tags.get("notes", "")
        self._interval_scale = 1.0
        if self.name == "depth_change" and "density_kg_m3" in tags:
            self._interval_scale = WATER_DENSITY / float(tags["density_kg_m3"])
        # One handle for a file's bands, since a tile often holds them all and is decoded once.
        handles: dict[str, Handle] = {}
        for each in self.layers:
            each.handle = handles.setdefault(each.handle.location, each.handle)
        with first.handle.dataset() as dataset:
            self.dates = _dates(dataset, self.file) if is_variables and picked else []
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


def split_name(source: File) -> tuple[str, str]:
    """The NAME of NAME=FILE, or nothing if that is no quantity of snow, and the rest."""
    given, equals, rest = os.fspath(source).partition("=")
    return (given, rest) if equals and identify(given)[0] in LABELS else ("", os.fspath(source))


def held_names(dataset: DatasetReader) -> list[str]:
    if not dataset.count:
        inside = dataset.tags(ns="SUBDATASETS")
        return [text.rpartition(":")[2] for key, text in inside.items() if key.endswith("_NAME")]
    only = dataset.tags(1).get("NETCDF_VARNAME")
    return [only] if only else [name or "" for name in dataset.descriptions]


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
