"""Compare each point with the pixel that it lies in, on its own date."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from rasterio.windows import Window

from snowdepth.arrays import Array, Floats
from snowdepth.features.quantities import quantity
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import Layer
from snowdepth.scenes.points import PointOptions, Points, PointSource, place_points
from snowdepth.scenes.scoring.comparison import Comparison
from snowdepth.scenes.scoring.scored_map import ScoredMap
from snowdepth.scenes.surveys import on_dates
from snowdepth.scenes.windows import read_at
from snowdepth.scores import score_by_day

_Pairing = tuple[int, Array, Floats]  # a step of the map, its points, and their measurements


def against_points(mapped: ScoredMap, source: PointSource, options: PointOptions) -> Comparison:
    is_dated = not np.isnat(mapped.days).any()
    # A date then chooses among the map's own, since a change needs the first pass's readings too.
    date = options.pop("date", None) if is_dated else None
    quantities = (mapped.name, "swe") if mapped.name == "swe_change" else (mapped.name,)
    placed = place_points(source, mapped.grid, mapped.file, quantities=quantities, **options)
    notes, left_out = placed.notes, Counter(placed.left_out)
    notes += mapped.notes
    steps = np.flatnonzero(on_dates(mapped.days, date)) if date else np.arange(len(mapped.days))
    pairings = _pairings(mapped, placed, steps.tolist(), left_out)
    found = Comparison(mapped.name, mapped.simulated or placed.simulated, notes, left_out)

    parts = []
    for step, which, _ in pairings:
        read = partial(_read, mapped.layers(step))
        parts.append(read_at(read, placed.columns[which], placed.rows[which]))
    pixels = np.hstack(parts)
    pixels[0, np.abs(pixels[0]) > quantity(mapped.name).high] = np.nan
    at, groups, observed = zip(*pairings, strict=True)
    points, values = np.concatenate(groups), np.concatenate(observed)
    is_seen = np.zeros(len(points), bool)
    if ground := mapped.training_ground(notes):
        cells, holds = ground
        is_seen = holds(*mapped.grid.positions_on(cells, placed.columns, placed.rows))[points]
    new = found.add(values, pixels, is_seen) & ~is_seen
    found.check(mapped.file, "points that lie on it")
    days = None if placed.days is None else placed.days[points][new]
    if is_dated:
        days = mapped.days[list(at)].astype(str).repeat(list(map(len, groups)))[new]
    found.by_date = score_by_day(values[new], pixels[0, new], days)
    if "verdict" in mapped.tags:
        notes.append(
            "Stations that fixed this map's offset flatter its score. For those, the fair score is "
            "the one that was printed with the map, with each left out in turn."
        )
    return found


def _read(layers: Sequence[Layer], window: Window) -> Array:
    return np.array([layer.read(window) for layer in layers])


def _pairings(
    mapped: ScoredMap, placed: Points, steps: list[int], left_out: Counter[str]
) -> list[_Pairing]:
    values, is_reading = placed.values, placed.name != mapped.name
    days = None
    if placed.days is not None and (placed.days != "").any():
        with suppress(ValueError):  # a table of depths may have days that are not dates
            days = placed.days.astype("M8[D]")
    if is_reading:
        values = _since(mapped.first_day, placed, days)
        if np.isnan(values).all() and mapped.take_total():
            values = placed.values
        elif np.isnan(values).all():
            first = "" if np.isnat(mapped.first_day) else f", {mapped.first_day}"
            raise SceneError(
                f"The points hold SWE and {mapped.file} its change, and no place has a reading "
                f"that is known to be of the first pass{first}. Add those, give a column "
                "swe_change, or score a season that was made with a starting map."
            )
        else:
            placed.notes.append(f"SWE is taken as its change since {mapped.first_day}.")
    if days is None or np.isnat(mapped.days).any():
        if len(steps) > 1:
            last = mapped.days[steps[-1]]
            placed.notes.append(f"The points have no dates, so they are taken as of {last}.")
        return [(steps[-1], np.arange(len(values)), values)]
    pairings, places = [], _places(placed)
    for step in steps:
        which = _nearest(mapped.days[step], days, places)
        lacking = np.isnan(values[which])
        left_out["no reading at the first pass"] += int(lacking.sum())
        if len(which := which[~lacking]):
            pairings.append((step, which, values[which]))
    if not pairings:
        raise SceneError(
            f"No point is within a day of the dates of {mapped.file}: {mapped.listed_days}."
        )
    used = len(np.unique(np.concatenate([which for _, which, _ in pairings])))
    left_out["another date"] += max(
        0, len(values) - used - left_out["no reading at the first pass"]
    )
    return pairings


def _places(placed: Points) -> Array:
    """A number for each point, which the readings of one station share."""
    return np.unique(placed.columns + 1j * placed.rows, return_inverse=True)[1]


def _nearest(day: np.datetime64, days: Array, places: Array) -> Array:
    """At each place, the points of that day, or else of the days before and after it."""
    exact = days == day
    beside = np.abs(days - day) == np.timedelta64(1, "D")
    return np.flatnonzero(exact | (beside & ~np.isin(places, places[exact])))


def _since(first_day: np.datetime64, placed: Points, days: Array | None) -> Floats:
    """Each reading less that of its place on the first day. NaN if there was none."""
    places = _places(placed)
    first = np.empty(0, int) if days is None else _nearest(first_day, days, places)
    sums, counts = (
        np.bincount(places[first], x, len(places)) for x in (placed.values[first], None)
    )
    change: Floats = placed.values - (sums / np.where(counts, counts, np.nan))[places]
    return change
