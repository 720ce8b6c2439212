"""The change in SWE from a winter's first pass to each later one."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from snowdepth.answers import by_status
from snowdepth.arrays import Array
from snowdepth.display import Displayed
from snowdepth.progress import Progress, no_progress
from snowdepth.retrieval.change import SIMULATED, Retrieval, as_planes
from snowdepth.retrieval.method import Reason, RetrievalError, by_reason
from snowdepth.retrieval.pair import Pair, ReferencedPair, StationUse
from snowdepth.retrieval.referencing import answer_bands
from snowdepth.retrieval.season_picture import draw_season
from snowdepth.retrieval.skill import Skill
from snowdepth.retrieval.start import open_start
from snowdepth.retrieval.sums import add_to_sum, left_out_sums, season_freedom
from snowdepth.scenes.layer import File, LayerSource
from snowdepth.scenes.resampling import read_onto
from snowdepth.scenes.scene import Scene
from snowdepth.scenes.windows import over_windows
from snowdepth.scenes.writers.netcdf import netcdf_writer
from snowdepth.scenes.writers.outputs import NETCDF, map_files
from snowdepth.scenes.writers.quick_look import QuickLook
from snowdepth.wording import option

# A day with no time stands at noon, so it joins any pass of that day.
_SAME_PASS = np.timedelta64(12, "h")
_LONG_NAMES = {
    "swe_change": "change in snow water equivalent since the first pass",
    "lower": "lower bound of the 90% interval of swe_change",
    "upper": "upper bound of the 90% interval of swe_change",
    "status": "status of swe_change",
    "depth_change": "change in snow depth since the first pass, at the given density",
    "swe": "snow water equivalent: the starting map plus swe_change",
}


class PairSummary(BaseModel):
    dates: str
    file: str
    lost: dict[str, int] = Field(description="Pixels that were first withheld here, by reason")
    stations: list[StationUse]
    skill: Skill


class SeasonSummary(Displayed):
    map: Path
    quick_look: Path
    pixels: dict[str, int] = Field(description="By status, on the last date")
    pairs: list[PairSummary]
    skill: Skill = Field(description="Of each station's sum, as far as it could be followed")
    notes: list[str]


def map_season(
    scenes: Sequence[Scene],
    output: File,
    *,
    start: "LayerSource | None" = None,
    overwrite: bool = False,
    scheduler: str | None = None,
    window_size: int = 512,
    progress: Progress = no_progress,
    **settings: Any,
) -> SeasonSummary:
    """Write `output` as CF NetCDF on the earliest pair's grid, and a picture beside it."""
    retrieval = Retrieval(**settings)
    density = retrieval.density
    if any(any(each[2:]) for each in retrieval.references):
        raise RetrievalError(f"In a season, {option('references')} are places that never change.")
    inputs = [start, *(file for scene in scenes for file in scene.files)]
    with (
        map_files(output, [NETCDF], inputs, overwrite=overwrite) as files,
        # Beside the output, since the system's temporary folder is often memory.
        tempfile.TemporaryFile(dir=files.draft.parent) as scratch,
    ):
        pairs = _referenced(_in_order(scenes), retrieval, progress)
        first, grid = pairs[0].pair, pairs[0].pair.scene.grid
        curves, skill, lasting = left_out_sums(pairs)
        simulated = any(map(retrieval.is_simulated, scenes))
        notes = [skill.summary, *_notes(pairs), *[SIMULATED] * simulated]
        base = None if start is None else open_start(start, first, retrieval.anchors, notes)
        names = [*_LONG_NAMES][:4] + ["depth_change"] * bool(density) + ["swe"] * bool(base)
        times = np.array([first.start, *(each.pair.end for each in pairs)])
        tags = retrieval.tags(skill, notes) | ({"scene_simulated": "true"} if simulated else {})
        look, summaries = QuickLook(grid), []
        long_names = {name: _LONG_NAMES[name] for name in names}
        with netcdf_writer(files.draft, grid, times, long_names, tags) as write:
            for step, each in enumerate(pairs):
                lost, freedom = np.zeros(len(Reason), np.int64), season_freedom(pairs[: step + 1])
                scene = each.pair.scene
                running = over_windows(
                    each.change,
                    grid,
                    (scene.layers | scene.auxiliary).values(),
                    size=window_size,
                    scheduler=scheduler,
                    progress=progress,
                    step=f"Mapping {each.pair.label}",
                )
                scratch.seek(0)
                with closing(scene), running as results:
                    for window, change in results:
                        total = add_to_sum(scratch, change, lost, is_first=step == 0)
                        total.variance[:] += lasting[step]
                        bands = answer_bands(total, freedom, density)
                        if base:
                            bands.append(total.swe + read_onto(base, grid, window).ravel())
                        planes = as_planes(bands, window)
                        write(step, planes, window)
                        if each is pairs[-1]:
                            look.add(planes, window)
                summaries.append(_summary(each, lost))
        losses = _losses(summaries, grid.width * grid.height)
        used = np.any([[station.used for station in each.stations] for each in pairs], axis=0)
        title = f"{'SIMULATED change' if simulated else 'Change'} in SWE"
        marks = retrieval.marks(grid, used)
        files.draw(draw_season, title, look, marks, curves, notes + losses)
    return SeasonSummary(
        map=files.map,
        quick_look=files.picture,
        pixels=by_status(look.counts),
        pairs=summaries,
        skill=skill,
        notes=notes,
    )


def _in_order(scenes: Sequence[Scene]) -> list[Pair]:
    if not scenes:
        raise RetrievalError("A season needs one pair or more.")
    pairs = []
    for scene in scenes:
        with closing(scene):
            pairs.append(Pair.of(scene, None))
    pairs.sort(key=lambda pair: (pair.start, pair.end))
    for before, after in pairwise(pairs):
        if abs(apart := after.start - before.end) > _SAME_PASS:
            days = np.datetime_as_string(np.array([before.end, after.start]), "D")
            fault, fix = f"there is a gap from {days[0]} to {days[1]}", "Add the pair between them."
            if apart < 0:
                fault, fix = f"they overlap from {days[1]} to {days[0]}", "Leave one of them out."
            both = (f"{each.scene.grid_source.file} ({each.label})" for each in (before, after))
            raise RetrievalError(f"{' and '.join(both)} do not join: {fault}. {fix}")
    return pairs


def _referenced(
    pairs: list[Pair], retrieval: Retrieval, progress: Progress
) -> list[ReferencedPair]:
    grid, referenced = pairs[0].scene.grid, []
    for done, pair in enumerate(pairs):
        progress("Referencing", done, len(pairs))
        with closing(pair.scene):
            referenced.append(retrieval.refer(replace(pair, scene=replace(pair.scene, grid=grid))))
    return referenced


def _notes(pairs: list[ReferencedPair]) -> list[str]:
    """One that holds for every pair is given once."""
    where: dict[str, list[str]] = {}
    for each in pairs:
        for note in (*each.notes, *each.pair.scene.notes):
            where.setdefault(note, []).append(each.pair.label)
    return [
        note if len(labels) == len(pairs) else f"In {', '.join(labels)}: {note}"
        for note, labels in where.items()
    ]


def _summary(each: ReferencedPair, lost: Array) -> PairSummary:
    return PairSummary(
        dates=each.pair.label,
        file=each.pair.scene.grid_source.file,
        lost=by_reason(lost),
        stations=each.stations,
        skill=each.left_out.skill(each.measured),
    )


def _losses(pairs: list[PairSummary], pixels: int) -> list[str]:
    shares = [
        f"{n:,} ({n / pixels:.1%}) in {x.dates}" for x in pairs if (n := sum(x.lost.values()))
    ]
    return [f"Pixels lost for the rest of the season: {'; '.join(shares)}."] if shares else []
