"""A depth map from a scene and a model."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field
from rasterio.windows import Window

from snowdepth.answers import STATUS_NAMES, Answers, Status, by_status
from snowdepth.arrays import Array
from snowdepth.atomic import atomic_output
from snowdepth.errors import OutputError
from snowdepth.inference.model import Model
from snowdepth.progress import Progress, no_progress
from snowdepth.scenes.errors import TransferError
from snowdepth.scenes.layer import File
from snowdepth.scenes.readers.raster import bounded_cache
from snowdepth.scenes.scene import Scene
from snowdepth.scenes.windows import over_windows
from snowdepth.scenes.writers.geotiff import cog_writer
from snowdepth.scenes.writers.quick_look import QuickLook
from snowdepth.wording import option

_BAND_UNITS = dict(zip(Answers._fields, ("m", "m", "m", ""), strict=True))
# Beyond this ratio of pixel sizes, averaging has changed the layers' noise and spread.
_FAR_SPACING = 1.5


class MapSummary(BaseModel):
    map: Path
    quick_look: Path
    model: str
    version: int
    pixels: dict[str, int] = Field(description="By status")
    notes: list[str]


@dataclass
class _WindowMapper:
    """All that a thread or a Dask worker needs to turn a window into the map's bands."""

    scene: Scene
    model: Model
    extrapolate: bool

    def __call__(self, window: Window) -> Array:
        features = self.scene.read(self.model.features, window)
        values = features.reshape(len(features), -1)
        answers = self.model.answer(values, extrapolate=self.extrapolate, threads=1)
        return np.array(answers, np.float32).reshape(-1, window.height, window.width)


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

    `transfer` allows a scene that is not the model's own interferogram. `scheduler` is the address
    of a Dask scheduler whose workers see the scene's files under the same paths.
    """
    path = Path(output).expanduser()
    if path.suffix.lower() not in (".tif", ".tiff"):
        raise OutputError(f"A map is a GeoTIFF, so {path} must end in .tif.")
    picture = path.with_suffix(".png")
    scene.check_output(path)
    scene.check_output(picture)
    running = over_windows(
        _WindowMapper(scene, model, extrapolate),
        scene.grid,
        scene.layers.values(),
        size=window_size,
        scheduler=scheduler,
        progress=progress,
    )
    look = QuickLook(scene.grid)
    with (
        bounded_cache(),
        atomic_output(path, overwrite=overwrite) as draft,
        atomic_output(picture, overwrite=overwrite) as picture_draft,
    ):
        scene.check(model.features)
        notes = _cautions(scene, model, transfer)
        simulated = scene.provenance.simulated or model.manifest.scene.simulated
        tags = {
            "model": model.name,
            "model_version": str(model.version),
            "units": "m",
            "interval": "90%",
            "status_codes": ", ".join(f"{code} {name}" for code, name in enumerate(STATUS_NAMES)),
            "extrapolated": str(extrapolate).lower(),
            "notes": " ".join(notes),
            **scene.provenance.model_copy(update={"simulated": simulated}).labels(),
        }
        with cog_writer(draft, scene.grid, _BAND_UNITS, tags) as write:
            with running as results:
                for window, bands in results:
                    write(bands, window)
                    look.add(bands, window)
            progress("Compressing", 0, 1)
            title = f"{'SIMULATED snow' if simulated else 'Snow'} depth, {model.manifest.reference}"
            look.save(picture_draft, title, "snow depth (m)", cautions=notes)
        progress("Compressing", 1, 1)
    counts = look.counts
    if counts[Status.MISSING] == counts.sum():
        notes.append("No pixel has a value in every layer, so the map is empty.")
    elif counts[Status.OUTSIDE] > counts[Status.OK] and not extrapolate:
        notes.append(
            "Most pixels are unlike the model's training data, so they have no depth. Train on "
            f"this scene, or pass {option('extrapolate', True)}."
        )
    return MapSummary(
        map=path,
        quick_look=picture,
        model=model.name,
        version=model.version,
        pixels=by_status(counts),
        notes=notes,
    )


def _cautions(scene: Scene, model: Model, transfer: bool) -> list[str]:
    """What a reader of the map should know. Another interferogram is refused unless `transfer`."""
    ours, its = scene.provenance, model.manifest.scene
    notes = [*scene.notes]
    if ours.differs_from(its):
        difference = (
            f"{model.name} was trained on one interferogram ({its.interferogram()}), and "
            f"{scene.grid_source.file} is from another ({ours.interferogram()})."
        )
        if not transfer:
            raise TransferError(
                f"{difference} Phase has an arbitrary offset in each, so the depths would be "
                f"wrong. Sample and train on this scene, or pass {option('transfer', True)} "
                "to go on."
            )
        notes.append(f"{difference} Its scores and intervals do not hold here.")
    elif (its.sensor or its.dates) and not (ours.sensor or ours.dates):
        notes.append(
            f"{model.name} holds for one interferogram ({its.interferogram()}). These layers do "
            "not say which they are from, so that could not be checked."
        )
    spacings = (scene.grid.spacing, its.grid_spacing or scene.grid.spacing)
    if max(spacings) > _FAR_SPACING * min(spacings):
        notes.append(
            f"The map has {spacings[0]:g} m pixels, but {model.name} was trained on "
            f"{spacings[1]:g} m, so its scores may not hold. "
            f"To match, pass {option('spacing', spacings[1])}."
        )
    if not model.manifest.beats_mean:
        notes.append(f"In validation, {model.name} was no better than the mean depth.")
    if ours.simulated or its.simulated:
        which = "scene is" if ours.simulated else "model's training data were"
        notes.append(f"The {which} SIMULATED, so this map says nothing about real snow.")
    return notes
