"""Compare a map with a raster of measurements, by windows, on the coarser of their grids."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
from affine import Affine
from rasterio.windows import Window

from snowdepth.arrays import Array
from snowdepth.features.quantities import TARGET, quantity
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import Grid
from snowdepth.scenes.points import is_possible
from snowdepth.scenes.resampling import footprints, read_onto
from snowdepth.scenes.scoring.comparison import Comparison
from snowdepth.scenes.scoring.picture import ErrorPicture
from snowdepth.scenes.scoring.scored_map import ScoredMap
from snowdepth.scenes.windows import over_windows
from snowdepth.wording import option

# Up to this ratio of pixel sizes, resampling would blur more than it would average.
_ALIKE_SPACING = 1.2
_DAY = np.timedelta64(1, "D")
_DAY_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_]?(\d\d)[-_]?(\d\d)(?!\d)")


def against_raster(
    mapped: ScoredMap, target: ScoredMap, date: str | None, picture: Path | None
) -> Comparison:
    if target.name == "swe":
        mapped.take_total()
    if target.name != mapped.name:
        raise SceneError(
            f"{mapped.file} is read as {mapped.name} and {target.file} as {target.name}, which "
            f"cannot be compared. If the second does hold {mapped.name}, give it as "
            f"{mapped.name}={target.file}."
        )
    found = Comparison(mapped.name, mapped.simulated or target.simulated, [])
    found.notes += [*mapped.notes, *target.notes]
    if len(target.days) > 1:
        found.notes.append(
            f"{target.file} has {len(target.days):,} dates, and only the last, {target.days[-1]}, "
            f"is scored. Pick another as {target.file}:VARIABLE:BAND."
        )
    step, ground = _step(mapped, target, date, found.notes), mapped.training_ground(found.notes)
    if mapped.grid.overlap(target.grid) is None:
        raise SceneError(
            f"{target.file} does not overlap {mapped.file}: the first lies "
            f"{target.grid.whereabouts()}, the second {mapped.grid.whereabouts()}."
        )
    grid = _cropped(mapped.grid, target.grid)
    if is_coarser := target.grid.spacing > _ALIKE_SPACING * grid.spacing:
        grid = _cropped(target.grid, mapped.grid)
        found.notes.append(
            f"{target.file} is coarser, so the map is averaged to its {grid.spacing:g} m. An "
            "interval is for one pixel and not for such a mean, so none is scored."
        )
    drawing = ErrorPicture(grid) if picture else None
    layers, measured = mapped.layers(step), target.layers(len(target.days) - 1)[0]

    def read(window: Window) -> tuple[Array, Array, Array] | None:
        observed = read_onto(measured, grid, window).astype(np.float64).ravel()
        if np.isnan(observed).all():
            return None
        planes = [read_onto(x, grid, window).ravel() for x in layers[: 1 if is_coarser else 3]]
        planes[0][np.abs(planes[0]) > quantity(mapped.name).high] = np.nan
        is_seen = np.zeros(len(observed), bool)
        if ground:
            boxes = footprints(grid, ground[0], window)
            is_seen = ground[1](boxes[..., 0], boxes[..., 1])
        return observed, np.array(planes), is_seen

    with over_windows(read, grid, [measured, *layers]) as results:
        for window, pairs in results:
            if pairs:
                impossible = ~(is_possible(target.name, pairs[0]) | np.isnan(pairs[0]))
                found.left_out["impossible in the target"] += int(impossible.sum())
                pairs[0][impossible] = np.nan
                found.add(*pairs)
            if drawing:
                drawing.add(window, pairs)
    found.check(mapped.file, f"pixels of {target.file} on it")
    if drawing and picture:
        drawing.save(picture, f"{Path(mapped.file).name} against {Path(target.file).name}", found)
    return found


def _step(mapped: ScoredMap, target: ScoredMap, date: str | None, notes: list[str]) -> int:
    """That of the date which the caller, the target's tags or its name gives, or the last."""
    if np.isnat(mapped.days).any():
        if date:
            raise SceneError(f"{mapped.file} has no dates, so leave out {option('date')}.")
        return len(mapped.days) - 1
    day = target.days[-1]
    if date or np.isnat(day):
        named = _DAY_IN_NAME.findall(str(date or Path(target.file).name))
        with suppress(ValueError):
            day = max(np.datetime64("-".join(parts), "D") for parts in named)
            date = None
        if date:
            raise SceneError(f"Give {option('date')} as one day, such as {mapped.days[-1]}.")
    if np.isnat(day):
        notes.append(f"{target.file} names no date, so it is taken as of {mapped.days[-1]}.")
        return len(mapped.days) - 1
    step = int(np.abs(mapped.days - day).argmin())
    if abs(mapped.days[step] - day) > _DAY:
        raise SceneError(
            f"{target.file} is of {day}, and {mapped.file} of {mapped.listed_days}. To score it "
            f"all the same, pass {option('date', str(mapped.days[step]))}."
        )
    if mapped.name not in (TARGET, "swe") and abs(target.first_day - mapped.first_day) > _DAY:
        raise SceneError(
            f"{target.file} is the change since {target.first_day}, and {mapped.file} since "
            f"{mapped.first_day}. Give a raster of the same span."
        )
    if len(mapped.days) > 1:
        notes.append(f"{target.file} is scored against {mapped.days[step]}.")
    return step


def _cropped(grid: Grid, other: Grid) -> Grid:
    """The part of `grid` around the other, if that is the smaller."""
    areas = [each.width * each.height * each.spacing**2 for each in (grid, other)]
    if areas[1] >= areas[0]:
        return grid
    lattice = np.meshgrid(*(np.linspace(0, count, 65) for count in (other.width, other.height)))
    places = other.positions_on(grid, *np.reshape(lattice, (2, -1)))
    if np.isnan(places).any():
        return grid
    ends = np.array([np.floor(places.min(axis=1)) - 1, np.ceil(places.max(axis=1)) + 1])
    (left, top), (right, bottom) = ends.clip(0, (grid.width, grid.height)).astype(int).tolist()
    return Grid(
        grid.crs, grid.transform @ Affine.translation(left, top), bottom - top, right - left
    )
