"""Score any map of depth or SWE against field points, or against a raster."""

from contextlib import ExitStack
from pathlib import Path
from typing import Unpack

from pydantic import Field

from snowdepth.atomic import atomic_output
from snowdepth.display import Displayed
from snowdepth.features.quantities import TARGET
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import File
from snowdepth.scenes.map_layers import MapSource
from snowdepth.scenes.points import PointOptions, PointSource
from snowdepth.scenes.readers.raster import bounded_cache
from snowdepth.scenes.scoring.against_points import against_points
from snowdepth.scenes.scoring.against_raster import against_raster
from snowdepth.scenes.scoring.scored_map import ScoredMap
from snowdepth.scenes.writers.outputs import PNG, output_path
from snowdepth.scores import Scores
from snowdepth.wording import option


class MapEvaluation(Displayed):
    """All but `training_ground` are of new ground: that away from the model's own rows."""

    quantity: str = Field(description="What was compared, such as snow_depth or swe_change")
    scores: Scores | None = Field(description="Null if all of it is on the training ground")
    scores_by_date: dict[str, Scores] = Field(description="Empty if there are no dates")
    interval_coverage: float | None = Field(description="Null if the map has no interval")
    training_ground: Scores | None = Field(description="Flattering; null if nothing is on it")
    left_out: dict[str, int] = Field(description="Points or pixels, by reason")
    picture: Path | None
    notes: list[str]


def evaluate_map(
    depth_map: MapSource,
    points: PointSource | None = None,
    *,
    target: "MapSource | None" = None,
    picture: File | None = None,
    overwrite: bool = False,
    **point_options: Unpack[PointOptions],
) -> MapEvaluation:
    """Compare a depth, change or season map with `points`, or with the raster `target`.

    Bias is the map minus the measurements. `picture` is a PNG of the errors against a raster.
    """
    path = output_path(picture, "The picture", [PNG], [depth_map, target]) if picture else None
    with bounded_cache(), ExitStack() as stack:
        if points is not None and target is None:
            if path:
                raise SceneError(f"{option('picture')} is for a raster's errors, not for points.")
            found = against_points(ScoredMap(depth_map, stack), points, point_options)
        elif target is not None and points is None:
            if unused := [x for x, given in point_options.items() if given and x != "date"]:
                raise SceneError(f"A raster takes no {option(unused[0])}.")
            draft = stack.enter_context(atomic_output(path, overwrite=overwrite)) if path else None
            mapped, measured = ScoredMap(depth_map, stack), ScoredMap(target, stack)
            found = against_raster(mapped, measured, point_options.get("date"), draft)
        else:
            raise SceneError(f"Give one of {option('points')} and {option('target')}.")
    # A percentage of a change, which may be of either sign, means nothing.
    unset = {} if found.name in (TARGET, "swe") else {"mape": None}
    new, seen = found.new.scores(), found.seen.scores()
    return MapEvaluation(
        quantity=found.name,
        scores=new and new.model_copy(update=unset),
        training_ground=seen,
        scores_by_date={day: each.model_copy(update=unset) for day, each in found.by_date.items()},
        interval_coverage=found.new.coverage(),
        left_out=+found.left_out,
        picture=path,
        notes=found.cautions(),
    )
