"""One interferogram with its stations: the passes, the radar under each station, and any window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import BaseModel, Field
from rasterio.windows import Window

from snowdepth.arrays import Array, Floats
from snowdepth.features.derivations import COMPONENT
from snowdepth.retrieval.method import REASON_NAMES, Method, Reason, RetrievalError, Samples
from snowdepth.retrieval.referencing import (
    MELT_LOSS,
    MOST_CHANGE,
    Change,
    LeftOut,
    Reference,
    reference_to,
)
from snowdepth.retrieval.stations import (
    NEAR_HOURS,
    KnownChange,
    Station,
    at_noon_if_only_days,
)
from snowdepth.scenes.grid import WGS84
from snowdepth.scenes.scene import Scene
from snowdepth.scenes.terrain import with_local_incidence
from snowdepth.wording import option, quoted

Anchor = Station | KnownChange
_NEEDED = ("unwrapped_phase", "incidence_angle")
_EXAMPLE_DATES = ["2021-02-03", "2021-02-10"]
# A station's phase is the median of the pixels this near, m. Further off, the snow is not its own.
_REACH, _MOST_PIXELS = 20, 2


class StationUse(BaseModel):
    name: str
    used: bool = Field(description="Whether it helps to fix an offset")
    reason: str | None = Field(description="Why it does not")
    measured: float | None = Field(description="Its change in SWE, m")
    left_out: float | None = Field(description="What the radar and the other stations give, m")


@dataclass
class Pair:
    """From the earlier pass to the later, whichever the product takes as its reference."""

    scene: Scene
    start: np.datetime64
    end: np.datetime64
    sign: int

    @classmethod
    def of(cls, scene: Scene, dates: Sequence[str] | None, *, needs_dates: bool = True) -> "Pair":
        if dates:
            known, told = (
                scene.provenance,
                scene.provenance.model_copy(update={"dates": tuple(dates)}),
            )
            if known.dates and told.differs_from(known):
                raise RetrievalError(
                    f"{scene.grid_source.file} is of {' and '.join(known.dates)}. "
                    f"Leave out {option('dates')}."
                )
            scene = replace(scene, provenance=told if not known.dates else known)
        scene = with_local_incidence(scene)
        scene.check([*_NEEDED, *({"coherence"} & scene.layers.keys())])
        if scene.passes:
            times = np.array([each.replace(tzinfo=None) for each in scene.passes], "datetime64[s]")
        elif needs_dates or dates:
            raise RetrievalError(
                f"{scene.grid_source.file} does not give the dates of its two passes. Give them in "
                f"its tag scene_dates, or for one pair as {option('dates', _EXAMPLE_DATES)}."
            )
        else:
            times = np.zeros(2, "datetime64[s]")
        start, end = np.sort(at_noon_if_only_days(times))
        return cls(scene, start, end, -1 if times[1] < times[0] else 1)

    @property
    def label(self) -> str:
        days = np.datetime_as_string([self.start, self.end], "D")
        return " to ".join(days) if self.scene.passes else "the pair"

    def wavelength(self, given: float | None) -> float:
        own, file = self.scene.provenance.wavelength, self.scene.grid_source.file
        if own and given and abs(given / own - 1) > 0.01:
            raise RetrievalError(
                f"{file} has a wavelength of {own:g} m. Leave out {option('wavelength')}."
            )
        if (wavelength := own or given) is None:
            raise RetrievalError(
                f"{file} does not give its wavelength. For UAVSAR or NISAR's L-band, give "
                f"{option('wavelength', 0.2384)}; Sentinel-1's is 0.05547."
            )
        return wavelength

    def samples(self, window: Window) -> Samples:
        scene, size = self.scene, window.width * window.height
        optional = {"coherence": np.nan, COMPONENT: 1.0}
        names = [*_NEEDED, *(x for x in optional if x in scene.layers or x in scene.auxiliary)]
        pixels: Array = scene.read(names, window).reshape(-1, size).astype(np.float32)
        read = dict(zip(names, pixels, strict=True))
        if "coherence" in read:  # where a product has no coherence, nothing vouches for its phase
            read["unwrapped_phase"][np.isnan(read["coherence"])] = np.nan
        coherence, component = (
            read[x] if x in read else np.full(size, usual, np.float32)
            for x, usual in optional.items()
        )
        (across, down), (rows, columns) = scene.grid.pixel_size(), window.toranges()
        x = np.tile((np.arange(*columns, dtype=np.float32) + 0.5) * across, window.height)
        y = np.repeat((np.arange(*rows, dtype=np.float32) + 0.5) * down, window.width)
        return Samples(
            self.sign * read["unwrapped_phase"], read["incidence_angle"], coherence, component, x, y
        )


@dataclass
class ReferencedPair:
    """It can be pickled, and gives the change in any window."""

    pair: Pair
    reference: Reference
    stations: list[StationUse]
    # Of the same stations, with NaN for those that are not on the scene or have no readings.
    measured: Floats
    left_out: LeftOut
    notes: list[str]

    def change(self, window: Window) -> Change:
        return self.reference.change(self.pair.samples(window))


def refer(pair: Pair, anchors: Sequence[Anchor], method: Method) -> ReferencedPair:
    grid = pair.scene.grid
    degrees = np.array([[each.longitude, each.latitude] for each in anchors]).T
    columns, rows = grid.positions(degrees[0], degrees[1], WGS84)
    measured, loss = np.array([each.between(pair.start, pair.end) for each in anchors]).T
    unused = np.select(
        [np.isnan(degrees).any(axis=0), ~grid.holds(columns, rows), np.isnan(measured)],
        ["no coordinates", "outside the scene", f"no reading within {NEAR_HOURS} hours of a pass"],
        "",
    ).astype(object)
    measured[unused != ""] = loss[unused != ""] = np.nan
    if np.isnan(measured).all():
        raise RetrievalError(
            f"No station can fix the offset of {pair.label}, whose scene lies "
            f"{grid.whereabouts()}. {' '.join(_named(anchors, unused))} Add stations or their "
            f"list of coordinates, or give a place of known change as {option('references')}."
        )
    if abs(measured[most := int(np.nanargmax(np.abs(measured)))]) > MOST_CHANGE:
        raise RetrievalError(
            f"{anchors[most].name!r} changes by {measured[most]:g} m of SWE in {pair.label}. SWE "
            "is in metres unless its column's name says otherwise, as swe_in does."
        )
    reach = min(int(_REACH / grid.spacing), _MOST_PIXELS)
    under = np.full((len(Samples._fields), len(anchors)), np.nan)
    for at in np.flatnonzero(unused == ""):
        under[:, at] = _radar_at(pair, method, int(columns[at]), int(rows[at]), reach)
    pixels = max(1, (2 * reach + 1) ** 2 * 2 / np.pi)  # a median is as good as a mean of fewer
    reference, left_out = reference_to(method, Samples(*under), measured, loss, pixels)
    reasons = left_out.change.reasons
    # A component's only station is used, though it cannot be answered from others.
    refused = (unused == "") & ~np.isin(reasons, (Reason.ANSWERED, Reason.NO_STATION))
    unused[refused] = [_STATION_FAULTS.get(x, REASON_NAMES[x]) for x in reasons[refused]]
    notes = _named(anchors, unused)
    melting = [each.name for each, lost in zip(anchors, loss, strict=True) if lost > MELT_LOSS]
    if melting:
        losing = f"{quoted(melting)} lost over {MELT_LOSS * 1000:g} mm of SWE"
        melt = f"MELT: {losing}, and the method holds only for dry snow, so all is withheld."
        notes = (
            [melt, *notes] if reference.melt else [*notes, f"{losing}: the snow there may be wet."]
        )
    stations = [
        StationUse(
            name=each.name,
            used=not why,
            reason=why or None,
            measured=_number(own),
            left_out=_number(others),
        )
        for each, why, own, others in zip(
            anchors, unused, measured, left_out.change.swe, strict=True
        )
    ]
    return ReferencedPair(pair, reference, stations, measured, left_out, notes)


_STATION_FAULTS: dict[int, str] = {
    Reason.MISSING_VALUE: "no radar there",
    Reason.LOST_CYCLE: "a whole cycle off from the others",
}


def _radar_at(pair: Pair, method: Method, column: int, row: int, reach: int) -> Floats:
    """The medians of the usable pixels round a station, in the component that has most of them."""
    around = Window(column - reach, row - reach, 2 * reach + 1, 2 * reach + 1)
    samples = pair.samples(around.intersection(pair.scene.grid.whole))
    usable = method.screen(samples) == Reason.ANSWERED
    if not (usable.any() or reach):
        return _radar_at(pair, method, column, row, 1)
    if not usable.any():
        return np.array(samples.take(np.array(len(usable) // 2)))
    labels, counts = np.unique(samples.component[usable], return_counts=True)
    chosen = samples.take(usable & (samples.component == labels[counts.argmax()]))
    medians: Floats = np.median(chosen, axis=1)
    return medians


def _named(anchors: Sequence[Anchor], unused: Array) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for each, reason in zip(anchors, unused, strict=True):
        by_reason.setdefault(reason, []).append(each.name)
    return [
        f"{len(names):,} not used ({reason}): {quoted(names)}{', ...' * (len(names) > 20)}."
        for reason, names in by_reason.items()
        if reason and reason != REASON_NAMES[Reason.MELT]
    ]


def _number(metres: float) -> float | None:
    return None if np.isnan(metres) else round(metres, 6)
