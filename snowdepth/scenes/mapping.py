"""A depth map from a scene and a model."""

from pathlib import Path

from pydantic import BaseModel, Field

from snowdepth.answers import STATUS_NAMES, Answers, Status, by_status
from snowdepth.arrays import Array
from snowdepth.atomic import atomic_output
from snowdepth.errors import OutputError
from snowdepth.inference.model import Model
from snowdepth.progress import Progress, no_progress
from snowdepth.scenes.answering import GROUND_TAG, SceneAnswerer, scene_answerer
from snowdepth.scenes.layer import File
from snowdepth.scenes.readers.raster import bounded_cache
from snowdepth.scenes.scene import Scene
from snowdepth.scenes.windows import over_windows
from snowdepth.scenes.writers.geotiff import cog_writer
from snowdepth.scenes.writers.quick_look import QuickLook
from snowdepth.wording import option

_BAND_UNITS = dict(zip(Answers._fields, ("m", "m", "m", ""), strict=True))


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
    path = Path(output).expanduser()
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
        with cog_writer(draft, grid, _BAND_UNITS, tags) as write:
            with over_windows(
                work,
                grid,
                work.features.layers,
                size=window_size,
                scheduler=scheduler,
                progress=progress,
            ) as results:
                for window, (bands, on_training_ground) in results:
                    write(bands, window)
                    look.add(bands, window, on_training_ground)
            progress("Compressing", 0, 1)
            notes = [*work.cautions, *_withheld(look.counts, work)]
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


def _withheld(counts: Array, work: SceneAnswerer) -> list[str]:
    """Why much of a map is empty."""
    if counts[Status.MISSING] == counts.sum():
        narrow = ", or enough ground around it" if work.model.manifest.derived else ""
        return [f"No pixel has a value in every layer{narrow}, so the map is empty."]
    notes = []
    if counts[Status.OUTSIDE] > counts[Status.OK] and not work.extrapolate:
        notes.append(
            "Most pixels are unlike the model's training data, so they have no depth. Train on "
            f"this scene, or pass {option('extrapolate', True)}."
        )
    if work.components and counts[Status.OUTSIDE]:
        notes.append(
            "The model knows the phase's offset only where it had rows, so any connected component "
            f"other than {', '.join(map(str, work.components))} is outside."
        )
    return notes
