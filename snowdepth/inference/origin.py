"""The manifest's summaries of where a model's rows lay, and which interferograms they came from."""

import base64
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, model_validator

from snowdepth.arrays import Array
from snowdepth.features.provenance import Provenance
from snowdepth.wording import describe_place

_Side = Annotated[int, Field(ge=2, le=256)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class TrainingGround(Record):
    """The cells of a coarse grid that held training rows, in the table's own coordinates."""

    axes: tuple[str, str]
    corner: tuple[float, float] = Field(description="South-west")
    step: tuple[PositiveFloat, PositiveFloat] = Field(description="A cell's sides, along the axes")
    cell_size: PositiveFloat = Field(description="m")
    shape: tuple[_Side, _Side] = Field(description="Rows from the south, and columns")
    cells: str = Field(description="One bit for each, in Base64")
    growth: float = Field(
        0, ge=0, description="m2 added to an interval's squared half-width for each km from them"
    )

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.mask().any():
            raise ValueError("needs a cell")
        return self

    @staticmethod
    def pack(mask: Array) -> str:
        return base64.b64encode(np.packbits(mask).tobytes()).decode()

    def mask(self) -> Array:
        bits = np.unpackbits(np.frombuffer(base64.b64decode(self.cells), np.uint8))
        return bits[: self.shape[0] * self.shape[1]].reshape(self.shape).astype(bool)

    @property
    def middle(self) -> tuple[float, float]:
        (west, south), (across, up), (rows, columns) = self.corner, self.step, self.shape
        return west + across * columns / 2, south + up * rows / 2

    def describe(self) -> str:
        (x, y), (rows, columns) = self.middle, self.shape
        place = f"near {self.axes[0]} {x:,.0f}, {self.axes[1]} {y:,.0f}"
        if self.axes[0] == "longitude":
            place = describe_place((x + 180) % 360 - 180, y)
        wide, tall = (count * self.cell_size / 1000 for count in (columns, rows))
        return f"{wide:.3g} by {tall:.3g} km {place}"


class Fingerprint(Record):
    """Gaussian means of phase over the training ground. Another interferogram has others."""

    metres: int = Field(gt=0, description="The Gaussian's standard deviation")
    tolerance: PositiveFloat = Field(description="rad")
    means: list[tuple[float, float, float]] = Field(description="Longitude, latitude and rad")


class TrainedPair(Record):
    scene: Provenance
    components: list[int] = Field([], description="The connected components that held rows")
    fingerprint: Fingerprint | None = None
