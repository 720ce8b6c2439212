"""Total a map by zone, and by elevation band."""

from contextlib import ExitStack, closing
from typing import Any

import numpy as np
import pandas as pd

from snowdepth.atomic import atomic_output
from snowdepth.features.derivations import ELEVATION
from snowdepth.features.dry_snow import WATER_DENSITY
from snowdepth.progress import Progress, no_progress
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import File, LayerSource
from snowdepth.scenes.map_layers import MapSource
from snowdepth.scenes.raster_names import LABELS, open_named, survey_named
from snowdepth.scenes.readers.raster import bounded_cache
from snowdepth.scenes.snow_maps import SnowMap
from snowdepth.scenes.writers.outputs import PNG, output_path
from snowdepth.scenes.zones import estimate
from snowdepth.scenes.zones.outlines import Zone, read_zones
from snowdepth.scenes.zones.sweep import tally_zones
from snowdepth.scenes.zones.tally import BLOCKS, Tallier
from snowdepth.wording import option, quoted

ACRE_FOOT = 1233.48183754752  # m3
# For the picture, when the table has no bands.
_USUAL_BAND = 100.0  # m


def summarize_map(
    snow_map: MapSource,
    zones: Any,
    *,
    dem: "LayerSource | None" = None,
    bands: float | None = None,
    density: float | None = None,
    zone_column: str | None = None,
    zones_crs: str | None = None,
    picture: File | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """A row for each zone, each date of a season and, with `bands` in metres, each band of `dem`.

    `zones` is a file of polygons, a GeoDataFrame or a mask raster. `density` is in kg/m3.
    What a reader should know is in the result's `attrs["notes"]`.
    """
    _check_options(dem, bands, density)
    with bounded_cache(), ExitStack() as stack:
        snow = SnowMap(snow_map, stack)
        if picture is not None:
            path = output_path(picture, "The picture", [PNG], [snow.file, zones, dem])
            draft = stack.enter_context(atomic_output(path, overwrite=overwrite))
        heights, notes = None, [*snow.notes]
        if dem is not None:
            heights = stack.enter_context(closing(open_named(ELEVATION, dem, notes)))
            survey_named(heights, snow.grid, snow.layers[0])
        tallier = Tallier(snow, heights, bands or _USUAL_BAND)
        outlines = read_zones(zones, zone_column, zones_crs)
        wholes, banded = _tables(outlines.zones, tallier, progress)
        table = banded if bands else wholes
        notes += _notes(snow, table, density, outlines.left_out)
        water_share = density / WATER_DENSITY if density and not snow.is_water else None
        if picture is not None:
            from snowdepth.scenes.zones.picture import draw_totals

            label = LABELS[snow.name].replace("snow", "water") if water_share else LABELS[snow.name]
            draw_totals(draft, wholes, banded, label, water_share or 1, notes, snow.simulated)
    if snow.is_water or density:
        table = _with_water(table, water_share or 1)
    table.attrs["notes"] = notes
    return table


def _check_options(dem: object, bands: float | None, density: float | None) -> None:
    if bands is not None and dem is None:
        raise SceneError(f"Elevation bands need {option('dem')}.")
    if bands is not None and not 1 <= bands <= 10_000:
        raise SceneError(f"An elevation band is 1 to 10,000 metres tall, not {bands:g}.")
    if density is not None and not 20 <= density <= 917:
        raise SceneError(
            f"The density of snow is in kg/m3, 20 to 917, not {density:g}. "
            f"For 0.35 g/cm3, give {option('density', 350)}."
        )


def _tables(
    zones: list[Zone], tallier: Tallier, progress: Progress
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By zone, and by zone and band. The second is empty without a DEM."""
    snow = tallier.snow
    errors = estimate.OF_RETRIEVAL if snow.is_retrieved else estimate.OF_DEPTH
    wholes: list[list[dict[str, Any]]] = [[] for _ in zones]
    banded: list[list[dict[str, Any]]] = [[] for _ in zones]
    for at, footprint, tally in tally_zones(zones, tallier, progress):
        estimator = estimate.Estimator(tally, footprint, errors, snow.is_signed)
        bands, starts = np.unique(tally.cells // BLOCKS, return_index=True)
        cells = np.arange(len(tally.cells))
        groups = [cells, *(np.split(cells, starts[1:]) if tallier.dem else ())]
        for step in range(snow.steps):
            row = {"zone": zones[at].name} | ({"date": snow.dates[step]} if snow.dates else {})
            whole, *parts = estimator.totals(step, groups)
            wholes[at].append(row | whole._asdict())
            for floor, part in zip(tallier.band_floor(bands), parts, strict=False):
                span = {"elevation_from_m": floor, "elevation_to_m": floor + tallier.band_metres}
                banded[at].append(row | span | part._asdict())
    first, second = (pd.DataFrame([x for rows in each for x in rows]) for each in (wholes, banded))
    return first, second


def _with_water(table: pd.DataFrame, share: float) -> pd.DataFrame:
    volumes = {
        "covered_water": "covered_volume_m3",
        "water": "volume_m3",
        "water_lower": "lower_m3",
        "water_upper": "upper_m3",
    }
    return table.assign(
        **{
            f"{name}_{unit}": table[column] * share / size
            for unit, size in (("m3", 1), ("acre_feet", ACRE_FOOT))
            for name, column in volumes.items()
        }
    )


def _notes(
    snow: SnowMap, table: pd.DataFrame, density: float | None, left_out: list[str]
) -> list[str]:
    notes = [f"The map says: {snow.cautions}"] if snow.cautions else []
    if snow.simulated and "SIMULATED" not in snow.cautions:
        notes.append("The map is SIMULATED, so these totals say nothing about real snow.")
    if not snow.has_interval:
        notes.append(
            "The map has no interval, so it is taken as exact: the bounds allow only for its gaps."
        )
    elif snow.name == "swe":
        notes.append("The bounds allow for errors in the change, and none in the starting map.")
    if density and snow.is_water:
        notes.append("The map is already water, so the density was not used.")
    if left_out:
        notes.append(
            f"Shapes with no polygon that can be read are in no total ({len(left_out):,}): "
            f"{quoted(left_out)}."
        )
    if empty := int(table["volume_m3"].isna().sum()):
        notes.append(
            f"In {empty:,} of {len(table):,} rows, under {estimate.LEAST_COVERED:.0%} of the "
            "ground is covered, which is too little to estimate the whole."
        )
    if "elevation_from_m" in table and table["elevation_from_m"].isna().any():
        notes.append("The DEM lacks some of the ground, which is in the rows with no elevation.")
    return notes
