"""Which scene a table or a model comes from.

Tables carry it as constant columns, and rasters as tags, both named `scene_*`. Columns survive any
format and any spreadsheet, where a file beside the table would be left behind.
"""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress

from pydantic import BaseModel, ConfigDict

PREFIX = "scene_"
# The screens that can be subtracted from a product's phase.
CORRECTIONS = ("ionosphere", "troposphere", "tides")


class Provenance(BaseModel):
    """Whatever is known of the grid and the interferogram."""

    model_config = ConfigDict(frozen=True)

    grid_spacing: float | None = None  # m
    sensor: str | None = None
    wavelength: float | None = None  # m
    polarization: str | None = None
    dates: tuple[str, ...] = ()  # ISO 8601; a month, such as 2017-02, where the day is not known
    corrections: tuple[str, ...] = ()  # what was subtracted from the phase; empty for nothing
    simulated: bool = False

    def labels(self) -> dict[str, str]:
        """What is known, as the text of columns or tags."""
        known = self.model_dump() | {
            "dates": "/".join(self.dates),
            "corrections": "/".join(self.corrections),
            "simulated": "true" if self.simulated else None,
        }
        return {PREFIX + field: str(value) for field, value in known.items() if value}

    def interferogram(self) -> str:
        wavelength = f"{100 * self.wavelength:.1f} cm" if self.wavelength else None
        less = f"less {' and '.join(self.corrections)}" if self.corrections else None
        parts = (self.sensor, self.polarization, wavelength, " to ".join(self.dates), less)
        return ", ".join(filter(None, parts)) or "unknown"

    def differs_from(self, model: "Provenance") -> bool:
        """Whether this is known not to be the interferogram that a model was trained on."""
        names = ((self.sensor, model.sensor), (self.polarization, model.polarization))
        if any(ours and its and ours.casefold() != its.casefold() for ours, its in names):
            return True
        if self.sensor and model.sensor and set(self.corrections) != set(model.corrections):
            return True
        if (
            self.wavelength
            and model.wavelength
            and abs(self.wavelength / model.wavelength - 1) > 0.01
        ):
            return True
        if len(self.dates) == len(model.dates):
            # In order, since swapping the passes changes the sign of the phase.
            return not all(map(_same_time, self.dates, model.dates))
        return bool(model.dates) and not all(
            any(_same_time(ours, its) for its in model.dates) for ours in self.dates
        )


def _same_time(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


def read_labels(labels: Mapping[str, Collection[str]]) -> Provenance:
    """From the distinct values of each label. Where they disagree, nothing is claimed."""

    def only(field: str) -> str | None:
        values = labels.get(PREFIX + field, ())
        return next(iter(values)) if len(values) == 1 else None

    def length(field: str) -> float | None:
        with suppress(ValueError):
            # A spreadsheet may have saved it with a decimal comma.
            if 0 < (metres := float((only(field) or "").replace(",", "."))) < math.inf:
                return metres
        return None

    pairs = sorted(labels.get(PREFIX + "dates", ()))
    marks = {mark.casefold() for mark in labels.get(PREFIX + "simulated", ())}
    return Provenance(
        grid_spacing=length("grid_spacing"),
        sensor=only("sensor"),
        wavelength=length("wavelength"),
        polarization=only("polarization"),
        dates=tuple(date.strip() for pair in pairs for date in pair.split("/")),
        corrections=tuple((only("corrections") or "").replace("/", " ").split()),
        simulated=bool(marks - {"false", "no", "0", "0.0"}),
    )
