"""Score any depth map against field measurements."""

from contextlib import ExitStack, closing
from typing import Unpack

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from snowdepth.arrays import Array
from snowdepth.features.quantities import quantity
from snowdepth.inference.ground import Ground
from snowdepth.inference.origin import TrainingGround
from snowdepth.scenes.answering import GROUND_TAG, ground_grid
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import File, Layer
from snowdepth.scenes.layer_checks import survey
from snowdepth.scenes.points import PointOptions, Points, PointSource, place_points
from snowdepth.scenes.readers.raster import (
    band_names,
    bounded_cache,
    open_depths,
    open_raster,
    read_tags,
)
from snowdepth.scores import Scores, score, score_by_day

_BOUNDS = ("lower", "upper")


class MapEvaluation(BaseModel):
    """All but `training_ground` are of new ground: the points away from the model's own rows."""

    scores: Scores | None = Field(description="Null if every point is on the training ground")
    scores_by_date: dict[str, Scores] = Field(description="Empty if the points have no dates")
    interval_coverage: float | None = Field(description="Null if the map has no interval")
    training_ground: Scores | None = Field(description="Flattering; null if no point is on it")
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
    left_out = placed.left_out | ({} if mapped.all() else {"nodata in the map": (~mapped).sum()})
    notes = placed.notes
    seen = mapped & _on_training_ground(depths, placed, notes)
    new = mapped & ~seen
    if not new.any():
        notes.append(
            "Every point is on the ground that the model was trained on, so there is no fair "
            "score. Use points from elsewhere, or the held-out scores on the model's card."
        )
    observed, (predicted, *bounds) = placed.depth[new], pixels[:, new]
    if depths.provenance.simulated or placed.simulated:
        notes.append("These scores rest on SIMULATED data, and say nothing about real snow.")
    held = (bounds[0] <= observed) & (observed <= bounds[1]) if bounds and new.any() else None
    return MapEvaluation(
        scores=score(observed, predicted) if new.any() else None,
        training_ground=score(placed.depth[seen], pixels[0, seen]) if seen.any() else None,
        scores_by_date=score_by_day(
            observed, predicted, None if placed.days is None else placed.days[new]
        ),
        interval_coverage=None if held is None else float(held.mean()),
        left_out=left_out,
        notes=notes,
    )


def _on_training_ground(depths: Layer, placed: Points, notes: list[str]) -> Array:
    tags = read_tags(depths.file)
    try:
        record = TrainingGround.model_validate_json(tags.get(GROUND_TAG, ""))
    except ValidationError:
        record = None
    if record and (cells := ground_grid(record, depths.grid)):
        # A point that shares a pixel with a training row shares its answer.
        positions = depths.grid.positions_on(cells, placed.columns, placed.rows)
        return np.asarray(Ground(record).distance_at(*positions) <= depths.grid.spacing / 2)
    if "model" in tags:
        notes.append(
            "The map does not say where its model was trained. Any points that lie there make "
            "these scores too good."
        )
    return np.zeros(len(placed.depth), bool)
