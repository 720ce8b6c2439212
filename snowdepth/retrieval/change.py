"""A map of the change in SWE over one pair."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field
from rasterio.windows import Window

from snowdepth.answers import ANSWER_TAGS, by_status
from snowdepth.arrays import Array
from snowdepth.display import Displayed
from snowdepth.features.dry_snow import Formula
from snowdepth.progress import Progress, no_progress
from snowdepth.retrieval.defaults import MIN_COHERENCE
from snowdepth.retrieval.method import Method, Reason, RetrievalError, by_reason
from snowdepth.retrieval.pair import Anchor, Pair, ReferencedPair, StationUse, refer
from snowdepth.retrieval.referencing import answer_bands
from snowdepth.retrieval.skill import Skill
from snowdepth.retrieval.stations import KnownChange, read_stations
from snowdepth.scenes.grid import WGS84, Grid, reproject_points
from snowdepth.scenes.layer import File
from snowdepth.scenes.scene import Scene
from snowdepth.scenes.windows import over_windows
from snowdepth.scenes.writers.geotiff import cog_writer
from snowdepth.scenes.writers.outputs import GEOTIFF, map_files
from snowdepth.scenes.writers.quick_look import Marks, QuickLook
from snowdepth.wording import option

SIMULATED = "The inputs are SIMULATED, so this says nothing about real snow."
_STEPS_A_METRE = 2**20
_NISAR_LOOKS = 104.0  # half of the nominal 208 at 80 m


class ChangeSummary(Displayed):
    map: Path
    quick_look: Path
    pixels: dict[str, int] = Field(description="By status")
    withheld: dict[str, int] = Field(description="Pixels, by reason")
    stations: list[StationUse]
    skill: Skill
    notes: list[str]


@dataclass(frozen=True)
class Retrieval:
    """What `change` and `season` are told besides their pairs."""

    stations: Any = ()  # a file or a DataFrame, or several
    references: Sequence[Sequence[float]] = ()
    wavelength: float | None = None
    formula: Formula = "leinss"
    density: float | None = None
    min_coherence: float = MIN_COHERENCE

    def __post_init__(self) -> None:
        if any(np.shape(each) not in ((2,), (3,)) for each in self.references):
            raise RetrievalError(
                f"Give {option('references')} as a list of places, each a longitude, a latitude "
                "and perhaps a change in metres, such as [(-108.05, 39.03)]."
            )

    @cached_property
    def anchors(self) -> list[Anchor]:
        are_several = isinstance(self.stations, list | tuple | Iterator)
        tables = list(self.stations) if are_several else [self.stations]
        anchors: list[Anchor] = [*read_stations(tables)] if tables else []
        if not (anchors := anchors + [KnownChange(*each) for each in self.references]):
            raise RetrievalError(
                f"Phase has an arbitrary offset. To fix it, give {option('stations')}, or a place "
                f"of known change as {option('references')}."
            )
        return anchors

    def refer(self, pair: Pair) -> ReferencedPair:
        looks = {"looks": _NISAR_LOOKS} if pair.scene.provenance.sensor == "NISAR" else {}
        wavelength = pair.wavelength(self.wavelength)
        method = Method(wavelength, self.formula, self.density, self.min_coherence, **looks)
        return refer(pair, self.anchors, method)

    def is_simulated(self, scene: Scene) -> bool:
        return scene.provenance.simulated or any(each.simulated for each in self.anchors)

    def marks(self, grid: Grid, used: Array) -> list[Marks]:
        degrees = np.array([[each.longitude, each.latitude] for each in self.anchors]).T
        x, y = reproject_points(WGS84, grid.crs, *degrees)
        names, inside = (
            np.array([x.name for x in self.anchors]),
            grid.holds(*grid.positions(x, y, grid.crs)),
        )
        kinds = (("station", "^", used), ("station, not used", "X", inside & ~used))
        return [
            Marks(label, x[which], y[which], names[which][:30].tolist(), marker)
            for label, marker, which in kinds
            if which.any()
        ]

    def tags(self, skill: Skill, notes: Sequence[str]) -> dict[str, str]:
        return {
            "formula": self.formula,
            **({"density_kg_m3": f"{self.density:g}"} if self.density else {}),
            **ANSWER_TAGS,
            "verdict": skill.verdict,
            "notes": " ".join(notes),
        }


def map_change(
    scene: Scene,
    output: File,
    *,
    dates: Sequence[str] | None = None,
    overwrite: bool = False,
    scheduler: str | None = None,
    window_size: int = 512,
    progress: Progress = no_progress,
    **settings: Any,
) -> ChangeSummary:
    """Write `output` as a Cloud Optimized GeoTIFF, and a quick-look PNG beside it.

    `settings` are the fields of Retrieval.
    """
    retrieval, grid = Retrieval(**settings), scene.grid
    with map_files(output, [GEOTIFF], scene.files, overwrite=overwrite) as files:
        needs_dates = len(retrieval.anchors) > len(retrieval.references)
        referenced = retrieval.refer(pair := Pair.of(scene, dates, needs_dates=needs_dates))
        skill = referenced.left_out.skill(referenced.measured)
        simulated = retrieval.is_simulated(scene)
        notes = [skill.summary, *referenced.notes, *pair.scene.notes, *[SIMULATED] * simulated]
        provenance = pair.scene.provenance.model_copy(update={"simulated": simulated})
        tags = {"units": "m", **retrieval.tags(skill, notes), **provenance.labels()}
        units = {"swe_change": "m", "lower": "m", "upper": "m", "status": ""}
        units |= {"depth_change": "m"} if retrieval.density else {}
        look, reasons = QuickLook(grid), np.zeros(len(Reason), np.int64)
        with cog_writer(files.draft, grid, units, tags) as write:
            with over_windows(
                partial(_bands, referenced),
                grid,
                (pair.scene.layers | pair.scene.auxiliary).values(),
                size=window_size,
                scheduler=scheduler,
                progress=progress,
            ) as results:
                for window, (bands, counts) in results:
                    write(bands, window)
                    look.add(bands, window)
                    reasons += counts
            progress("Compressing", 0, 1)
            title = f"{'SIMULATED change' if simulated else 'Change'} in SWE, {pair.label}"
            marks = retrieval.marks(grid, np.array([each.used for each in referenced.stations]))
            files.draw(
                look.save, title, "change in SWE (m)", signed=True, cautions=notes, marks=marks
            )
        progress("Compressing", 1, 1)
    return ChangeSummary(
        map=files.map,
        quick_look=files.picture,
        pixels=by_status(look.counts),
        withheld=by_reason(reasons),
        stations=referenced.stations,
        skill=skill,
        notes=notes,
    )


def _bands(referenced: ReferencedPair, window: Window) -> tuple[Array, Array]:
    change, reference = referenced.change(window), referenced.reference
    bands = answer_bands(change, reference.freedom, reference.method.density)
    counts = np.bincount(change.reasons, minlength=len(Reason))
    return as_planes(bands, window), counts


def as_planes(bands: Sequence[Array], window: Window) -> Array:
    """Rounded to about a micrometre, in binary, as bits of noise are slow to compress."""
    planes = np.array(bands, np.float32).reshape(-1, window.height, window.width)
    planes *= _STEPS_A_METRE
    np.rint(planes, planes)
    planes /= _STEPS_A_METRE
    return planes
