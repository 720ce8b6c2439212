"""Score any depth map against field measurements."""

from contextlib import ExitStack, closing
from typing import Unpack

import numpy as np
from pydantic import BaseModel, Field

from snowdepth.features.quantities import quantity
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import File
from snowdepth.scenes.layer_checks import survey
from snowdepth.scenes.points import PointOptions, PointSource, place_points
from snowdepth.scenes.readers.raster import band_names, bounded_cache, open_depths, open_raster
from snowdepth.scores import Scores, score, score_by_day

_BOUNDS = ("lower", "upper")


class MapEvaluation(BaseModel):
    scores: Scores
    scores_by_date: dict[str, Scores] = Field(description="Empty if the points have no dates")
    interval_coverage: float | None = Field(description="Null if the map has no interval")
    left_out: dict[str, int] = Field(description="Points, by reason")
    notes: list[str]


def evaluate_map(
    depth_map: File, points: PointSource, **point_options: Unpack[PointOptions]
) -> MapEvaluation:
    """Compare each point with the pixel that it lies in. Bias is the map minus the points."""
    with bounded_cache(), ExitStack() as stack:
        depths = stack.enter_context(closing(open_depths(depth_map)))
        layers = [depths]
        names = band_names(depths.file)
        if names[depths.band - 1] == depths.name and set(_BOUNDS) <= set(names):
            layers += [stack.enter_context(closing(open_raster(b, depths.file))) for b in _BOUNDS]
        placed = place_points(points, depths.grid, depths.file, **point_options)
        survey(depths, depths.grid, depths)
        pixels = placed.read(lambda window: np.array([layer.read(window) for layer in layers]))
    mapped = np.abs(pixels[0]) <= quantity(depths.name).high
    if not mapped.any():
        raise SceneError(
            f"{depths.file} has no depth at any of the {len(mapped):,} points that lie on it."
        )
    observed, (predicted, *bounds) = placed.depth[mapped], pixels[:, mapped]
    left_out = placed.left_out | ({} if mapped.all() else {"nodata in the map": (~mapped).sum()})
    notes = placed.notes
    if depths.provenance.simulated or placed.simulated:
        notes.append("These scores rest on SIMULATED data, and say nothing about real snow.")
    held = (bounds[0] <= observed) & (observed <= bounds[1]) if bounds else None
    return MapEvaluation(
        scores=score(observed, predicted),
        scores_by_date=score_by_day(
            observed, predicted, None if placed.days is None else placed.days[mapped]
        ),
        interval_coverage=None if held is None else float(held.mean()),
        left_out=left_out,
        notes=notes,
    )
