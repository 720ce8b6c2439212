"""A training table from a scene, and lidar or field depths."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np
from pydantic import Field
from rasterio.windows import Window

from snowdepth.addresses import local_path
from snowdepth.arrays import Array, Floats
from snowdepth.atomic import atomic_output
from snowdepth.display import Displayed
from snowdepth.features.derivations import (
    COMPONENT,
    ELEVATION,
    LOCAL_PHASES,
    MOST_WITHOUT_LOCAL_PHASE,
    PHASE,
)
from snowdepth.features.provenance import PREFIX, Provenance
from snowdepth.features.quantities import TARGET
from snowdepth.progress import Progress, no_progress
from snowdepth.scenes.derived import Features
from snowdepth.scenes.derived_names import derivations_for
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import File, Layer, LayerSource
from snowdepth.scenes.points import PointOptions, PointSource, place_points
from snowdepth.scenes.raster_names import open_named, survey_named
from snowdepth.scenes.readers.raster import bounded_cache
from snowdepth.scenes.resampling import footprints, read_onto
from snowdepth.scenes.scene import Scene
from snowdepth.scenes.thinning import spread_evenly
from snowdepth.scenes.windows import read_at
from snowdepth.scenes.writers.outputs import check_output
from snowdepth.tables.formats import output_format
from snowdepth.tables.write import write_file
from snowdepth.threads import on_threads
from snowdepth.wording import option

# Under a narrower Gaussian, a pixel is most of its own trend.
_LEAST_PIXELS = 1.2


class SampleSummary(Displayed):
    table: Path
    rows: int
    features: list[str]
    left_out: dict[str, int] = Field(description="Pixels or points, by reason")
    scene: Provenance
    notes: list[str]


class _Rows:
    """The complete rows so far, as (column, row, depth, *features), thinned as they come."""

    def __init__(self, scene: Scene, most: int) -> None:
        self._features, self._most = list(scene.layers), most
        self._parts = [np.empty((3 + len(self._features), 0))]
        self.left_out: Counter[str] = Counter()
        self.notes = list(scene.notes)
        self.simulated = scene.provenance.simulated

    def add(self, rows: Floats) -> None:
        self._parts.append(self.complete(rows, self._features))
        if sum(part.shape[1] for part in self._parts) > 2 * self._most:
            self.kept()

    def complete(self, rows: Floats, features: Sequence[str]) -> Floats:
        for position, name in enumerate(features, 3):
            if (masked := np.isnan(rows[position])).any():
                self.left_out[f"masked or not covered in {name}"] += int(masked.sum())
                rows = rows[:, ~masked]
        return rows

    def kept(self) -> Floats:
        rows = np.hstack(self._parts)
        chosen = spread_evenly(rows[0], rows[1], self._most)
        self.left_out[f"thinned evenly to {self._most:,} rows"] += rows.shape[1] - len(chosen)
        self._parts = [rows[:, chosen]]
        return self._parts[0]


def sample_scene(
    scene: Scene,
    output: File,
    *,
    target: "LayerSource | None" = None,
    points: PointSource | None = None,
    derive: str | Sequence[str] = (),
    max_rows: int = 1_000_000,
    overwrite: bool = False,
    progress: Progress = no_progress,
    **point_options: Unpack[PointOptions],
) -> SampleSummary:
    """Write a row for each pixel under the `target` raster, or for each of the field `points`.

    `derive` adds features from the ground around each pixel, such as "terrain".
    """
    if (target is None) == (points is None) or max_rows < 1:
        raise SceneError("Sampling takes either a target raster or points, and 1 row or more.")
    if points is None and (point_options.get("depth_column") or point_options.get("date")):
        raise SceneError(f"A raster takes no {option('depth_column')} or {option('date')}.")
    path, found = local_path(output), _Rows(scene, max_rows)
    output_format(path)
    check_output(path, [*scene.files, target, points])
    with atomic_output(path, overwrite=overwrite) as draft, bounded_cache():
        scene.check(list(scene.layers))
        derivations_for(scene, derive)  # so that a wrong name is refused before the long work
        if target is not None:
            with closing(open_named(TARGET, target, found.notes)) as lidar:
                scene, source = _add_lidar(found, scene, lidar, progress), lidar.file
        else:
            source = "the points"
            placed = place_points(
                points, scene.grid, scene.grid_source.file, one_survey=True, **point_options
            )
            found.left_out.update(placed.left_out)
            found.notes += placed.notes
            found.simulated |= placed.simulated
            features = placed.read(lambda window: scene.read(window=window))
            found.add(np.vstack([placed.columns, placed.rows, placed.values, features]))
        rows, names = _with_derived(scene, found.kept(), derive)
        rows = found.complete(rows, names)
        if not rows.size:
            reasons = "".join(f" {why}: {count:,}." for why, count in (+found.left_out).items())
            raise SceneError(
                f"No pixel has both a depth from {source} and a value in every layer.{reasons}"
            )
        if target is not None:
            rows = rows[:, np.lexsort(rows[:2])]
        provenance = scene.provenance.model_copy(update={"simulated": found.simulated})
        progress("Writing the table", 0, 1)
        write_file(draft, _columns(scene, rows, names, provenance))
        progress("Writing the table", 1, 1)
    if negative := int((rows[2] < 0).sum()):
        found.notes.append(f"{negative:,} rows have a negative depth. Training leaves them out.")
    if ELEVATION in scene.layers and not derive:
        found.notes.append(
            "Snow often follows slope and shelter more than height. To add them from the "
            f"elevation layer, pass {option('derive', 'terrain')}."
        )
    if found.simulated:
        found.notes.append("This table is SIMULATED, and models trained on it will say so.")
    return SampleSummary(
        table=path,
        rows=rows.shape[1],
        features=names,
        left_out=+found.left_out,
        scene=provenance,
        notes=found.notes,
    )


def _add_lidar(found: _Rows, scene: Scene, lidar: Layer, progress: Progress) -> Scene:
    """Returns the scene on the grid that the rows lie on."""
    survey_named(lidar, scene.grid, scene.grid_source)
    found.simulated |= lidar.provenance.simulated
    if not scene.has_chosen_spacing:
        scene = scene.coarsened_to(lidar.grid.spacing)
        if scene.has_chosen_spacing:
            found.notes.append(
                f"{lidar.file} is coarser than the scene, so the layers are averaged to its "
                f"{lidar.grid.spacing:g} m. A model of this table maps at that spacing too."
            )
    elif lidar.grid.spacing > 2 * scene.grid.spacing:
        found.notes.append(
            f"{lidar.file} has {lidar.grid.spacing:g} m pixels and the table {scene.grid.spacing:g}"
            f" m, so its depths are interpolated. Leave out {option('spacing')} to average the "
            "layers instead."
        )

    def rows_of(window: Window) -> Floats | None:
        depth = read_onto(lidar, scene.grid, window)
        rows, columns = known = np.nonzero(~np.isnan(depth))
        if not len(rows):
            return None
        centres = columns + window.col_off + 0.5, rows + window.row_off + 0.5
        return np.vstack([*centres, depth[known], scene.read(window=window)[:, rows, columns]])

    def count_outside(window: Window) -> int:
        columns, rows, _, _ = footprints(lidar.grid, scene.grid, window).transpose(2, 0, 1)
        outside = ~scene.grid.holds(columns, rows)
        return int((outside & ~np.isnan(lidar.read(window))).sum()) if outside.any() else 0

    windows = scene.grid.windows()
    cache = bounded_cache([lidar, *scene.layers.values()], windows[0].height * scene.grid.spacing)
    with cache, on_threads(rows_of, windows) as results:
        for done, rows in enumerate(results, 1):
            if rows is not None:
                found.add(rows)
            progress("Sampling", done, len(windows))
    windows = lidar.grid.windows()
    cache = bounded_cache([lidar], windows[0].height * lidar.grid.spacing)
    with cache, on_threads(count_outside, windows) as counts:
        found.left_out["target pixels outside the scene"] = sum(counts)
    return scene


def _with_derived(
    scene: Scene, rows: Floats, derive: str | Sequence[str]
) -> tuple[Floats, list[str]]:
    """The rows with the derived features after the layers, and the names of them all."""
    derivations = derivations_for(scene, derive)
    if (names := [each.name for each in derivations]) and rows.size:
        features = Features(scene, derivations)
        features.check(names)
        rows = np.vstack([rows, read_at(partial(features.read, names), rows[0], rows[1]).round(6)])
    return rows, [*scene.layers, *names] if rows.size else []


def _about_phase(scene: Scene, rows: Floats) -> dict[str, Array]:
    """Each row's local phases, from which `train` picks, and its connected component."""
    if PHASE not in scene.layers:
        return {}
    wide = [each for each in LOCAL_PHASES if each.metres >= _LEAST_PIXELS * scene.grid.spacing]
    names = [each.name for each in wide if each.name not in scene.layers]
    features, names = Features(scene, wide), [*names, *scene.auxiliary.keys() & {COMPONENT}]
    features.check([PHASE])
    columns = read_at(partial(features.read, names), rows[0], rows[1]).round(6)
    return {
        name: column
        for name, column in zip(names, columns, strict=True)
        if name == COMPONENT or np.isnan(column).mean() <= MOST_WITHOUT_LOCAL_PHASE
    }


def _columns(
    scene: Scene, rows: Floats, names: list[str], provenance: Provenance
) -> dict[str, Array]:
    columns = scene.coordinates(rows[0], rows[1])
    labels = provenance.labels()
    if "x" in columns and (code := scene.grid.crs.to_epsg()):
        labels[f"{PREFIX}crs"] = f"EPSG:{code}"
    return {
        **columns,
        **dict(zip(names, rows[3:], strict=True)),
        **_about_phase(scene, rows),
        TARGET: rows[2].round(6),
        **{label: np.full(rows.shape[1], text, object) for label, text in labels.items()},
    }
