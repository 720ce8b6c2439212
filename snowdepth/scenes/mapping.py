"""A depth map from a scene and a model."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field

from snowdepth.addresses import local_path
from snowdepth.answers import STATUS_NAMES, Answers, Status, by_status
from snowdepth.arrays import Array
from snowdepth.atomic import atomic_output
from snowdepth.errors import OutputError
from snowdepth.inference.causes import Cause, describe_withheld
from snowdepth.inference.model import Model
from snowdepth.progress import Progress, no_progress
from snowdepth.scenes.answering import GROUND_TAG, SceneAnswerer, scene_answerer
from snowdepth.scenes.layer import File
from snowdepth.scenes.readers.raster import bounded_cache
from snowdepth.scenes.scene import Scene
from snowdepth.scenes.windows import over_windows
from snowdepth.scenes.writers.geotiff import cog_writer
from snowdepth.scenes.writers.quick_look import QuickLook

_BAND_UNITS = dict(zip(Answers._fields, ("m", "m", "m", ""), strict=True))
# A model withholds half of this share even of ground like its own, which needs no note.
_NOTABLE_SHARE = 0.01


class MapSummary(BaseModel):
    map: Path
    quick_look: Path
    model: str
    version: int
    pixels: dict[str, int] = Field(description="By status")
    notes: list[str]


def map_scene(
    scene: Scene,
    model: Model,
    output: File,
    *,
    extrapolate: bool = False,
    transfer: bool = False,
    overwrite: bool = False,
    scheduler: str | None = None,
    window_size: int = 512,
    progress: Progress = no_progress,
) -> MapSummary:
    """Write `output` as a Cloud Optimized GeoTIFF, and a quick-look PNG beside it.

    `transfer` allows a scene that is not known to be the model's interferogram. `scheduler` is the
    address of a Dask scheduler whose workers see the scene's files under the same paths.
    """
    path = local_path(output)
    if path.suffix.lower() not in (".tif", ".tiff"):
        raise OutputError(f"A map is a GeoTIFF, so {path} must end in .tif.")
    picture = path.with_suffix(".png")
    scene.check_output(path)
    scene.check_output(picture)
    with (
        bounded_cache(),
        atomic_output(path, overwrite=overwrite) as draft,
        atomic_output(picture, overwrite=overwrite) as picture_draft,
    ):
        work = scene_answerer(scene, model, extrapolate=extrapolate, transfer=transfer)
        grid, tags, look = work.scene.grid, _tags(work), QuickLook(work.scene.grid)
        causes = np.zeros((len(Cause), len(model.features)), np.int64)
        with cog_writer(draft, grid, _BAND_UNITS, tags) as write:
            with over_windows(
                work,
                grid,
                work.features.layers,
                size=window_size,
                scheduler=scheduler,
                progress=progress,
            ) as results:
                for window, (bands, on_training_ground, its_causes) in results:
                    causes += its_causes
                    write(bands, window)
                    look.add(bands, window, on_training_ground)
            progress("Compressing", 0, 1)
            notes = [*work.cautions, *_withheld(look.counts, causes, work)]
            snow = "SIMULATED snow" if "scene_simulated" in tags else "Snow"
            look.save(
                picture_draft,
                f"{snow} depth, {model.manifest.reference}",
                "snow depth (m)",
                cautions=notes,
                outline="training ground",
            )
        progress("Compressing", 1, 1)
    return MapSummary(
        map=path,
        quick_look=picture,
        model=model.name,
        version=model.version,
        pixels=by_status(look.counts),
        notes=notes,
    )


def _tags(work: SceneAnswerer) -> dict[str, str]:
    manifest, provenance = work.model.manifest, work.scene.provenance
    simulated = provenance.simulated or manifest.scene.simulated
    return {
        "model": manifest.name,
        "model_version": str(manifest.version),
        "units": "m",
        "interval": "90%",
        "status_codes": ", ".join(f"{code} {name}" for code, name in enumerate(STATUS_NAMES)),
        "extrapolated": str(work.extrapolate).lower(),
        "notes": " ".join(work.cautions),
        **({GROUND_TAG: manifest.ground.model_dump_json()} if manifest.ground else {}),
        **provenance.model_copy(update={"simulated": simulated}).labels(),
    }


def _withheld(counts: Array, causes: Array, work: SceneAnswerer) -> list[str]:
    """Why much of a map is empty."""
    if counts[Status.MISSING] == counts.sum():
        narrow = ", or enough ground around it" if work.model.manifest.derived else ""
        return [f"No pixel has a value in every layer{narrow}, so the map is empty."]
    notes = []
    # Pixels that no layer covers are beyond the scene's edge.
    covered = int(counts.sum() - causes[Cause.EMPTY].sum())
    causes[Cause.EMPTY] = 0
    if causes.sum() >= _NOTABLE_SHARE * covered:
        notes.append(describe_withheld(causes, work.model.manifest.features, covered, "pixel"))
    if work.components and counts[Status.OUTSIDE]:
        notes.append(
            "The model knows the phase's offset only where it had rows, so any connected component "
            f"other than {', '.join(map(str, work.components))} is outside."
        )
    return notes
