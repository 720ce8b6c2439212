"""A depth map from a scene and a model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from pydantic import Field
from rasterio.windows import Window

from snowdepth.answers import Answers, Status, by_status
from snowdepth.arrays import Array
from snowdepth.display import Displayed
from snowdepth.errors import MissingExtraError
from snowdepth.inference.causes import Cause, describe_withheld
from snowdepth.inference.model import Model
from snowdepth.progress import Progress, no_progress
from snowdepth.scenes.answering import SceneAnswerer, scene_answerer
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.layer import File
from snowdepth.scenes.readers.raster import bounded_cache
from snowdepth.scenes.scene import Scene
from snowdepth.scenes.windows import over_windows
from snowdepth.scenes.writers.geotiff import Write, cog_writer
from snowdepth.scenes.writers.outputs import GEOTIFF, NETCDF, map_files
from snowdepth.scenes.writers.quick_look import QuickLook

if TYPE_CHECKING:
    import xarray as xr

_BAND_UNITS = dict(zip(Answers._fields, ("m", "m", "m", ""), strict=True))
# A model withholds about half this share even on its own ground, so less needs no note.
_NOTABLE_SHARE = 0.01


class MapSummary(Displayed):
    map: Path
    quick_look: Path
    model: str
    version: int
    pixels: dict[str, int] = Field(description="By status")
    notes: list[str]


@overload
def map_scene(scene: Scene, model: Model, output: File, **options: Any) -> MapSummary: ...
@overload
def map_scene(scene: Scene, model: Model, output: None = None, **options: Any) -> "xr.Dataset": ...
def map_scene(  # type: ignore[misc]
    scene: Scene,
    model: Model,
    output: File | None = None,
    *,
    extrapolate: bool = False,
    transfer: bool = False,
    overwrite: bool = False,
    scheduler: str | None = None,
    window_size: int = 512,
    progress: Progress = no_progress,
) -> "MapSummary | xr.Dataset":
    """Write `output` as a Cloud Optimized GeoTIFF or as CF NetCDF, and a quick-look PNG beside it.

    With no `output`, nothing is written and the map comes back as an xarray Dataset.

    `transfer` allows a scene that is not known to be the model's interferogram. `scheduler` is the
    address of a Dask scheduler whose workers see the scene's files under the same paths.
    """
    if not (isinstance(scene, Scene) and isinstance(model, Model)):
        raise SceneError(
            f"Give map_scene(open_scene(...), load(...)), not a {type(scene).__name__} and a "
            f"{type(model).__name__}."
        )
    prepare = partial(scene_answerer, scene, model, extrapolate=extrapolate, transfer=transfer)
    fill = partial(_fill, size=window_size, scheduler=scheduler, progress=progress)
    if output is None:
        with bounded_cache():
            return _in_memory(prepare(), fill)
    with map_files(output, [GEOTIFF, NETCDF], scene.files, overwrite=overwrite) as files:
        work = prepare()
        with _writer(files.draft, work) as write:
            look, withheld = fill(work, write)
            progress("Compressing", 0, 1)
            notes = [*work.cautions, *withheld]
            snow = "SIMULATED snow" if work.is_simulated else "Snow"
            title = f"{snow} depth, {model.manifest.reference}"
            files.draw(
                look.save, title, "snow depth (m)", cautions=notes, outline="training ground"
            )
        progress("Compressing", 1, 1)
    return MapSummary(
        map=files.map,
        quick_look=files.picture,
        model=model.name,
        version=model.version,
        pixels=by_status(look.counts),
        notes=notes,
    )


def _fill(work: SceneAnswerer, write: Write, **running: Any) -> tuple[QuickLook, list[str]]:
    """Write every window. Returns their picture, and notes on what was withheld."""
    grid, look = work.scene.grid, QuickLook(work.scene.grid)
    causes = np.zeros((len(Cause), len(work.model.features)), np.int64)
    with over_windows(work, grid, work.features.layers, **running) as results:
        for window, (bands, on_training_ground, its_causes) in results:
            write(bands, window)
            look.add(bands, window, on_training_ground)
            causes += its_causes
    return look, _withheld(look.counts, causes, work)


@contextmanager
def _writer(path: Path, work: SceneAnswerer) -> Iterator[Write]:
    if path.suffix.lower() == ".nc":
        # Imported here so that a GeoTIFF does not wait for HDF5.
        from snowdepth.scenes.writers.netcdf import DEPTH_NAMES, netcdf_writer

        with netcdf_writer(path, work.scene.grid, None, DEPTH_NAMES, work.tags()) as write_step:
            yield partial(write_step, 0)
    else:
        with cog_writer(path, work.scene.grid, _BAND_UNITS, work.tags()) as write:
            yield write


def _in_memory(work: SceneAnswerer, fill: Callable[..., tuple[Any, list[str]]]) -> "xr.Dataset":
    if not find_spec("xarray"):
        raise MissingExtraError("A map with no file", "xarray")
    from snowdepth.scenes.writers.xarray import answers_dataset, grid_coordinates

    grid = work.scene.grid
    arrays = {
        name: np.empty((grid.height, grid.width), np.float32 if unit else np.uint8)
        for name, unit in _BAND_UNITS.items()
    }

    def write(bands: Array, window: Window) -> None:
        for array, band in zip(arrays.values(), bands, strict=True):
            array[window.toslices()] = band

    _, withheld = fill(work, write)
    return answers_dataset(arrays, ("y", "x"), grid_coordinates(grid), work.tags(withheld))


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
