"""Features that are worked out from the ground around a pixel, and not read from a file."""

import re
from typing import Literal, TypeAlias, get_args

from pydantic import BaseModel, ConfigDict, Field

from snowdepth.features.quantities import quantity

PHASE = "unwrapped_phase"
# The number of the region in which a pixel's phase was unwrapped. Each has its own offset.
COMPONENT = "connected_component"
ELEVATION = "elevation"
# "mean" is a Gaussian mean, and "local" is the layer less that mean: of the elevation, that is
# topographic position. The others come from the elevation's gradient.
Kind: TypeAlias = Literal["mean", "local", "slope", "eastness", "northness", "incidence"]
GAUSSIAN_KINDS = ("mean", "local")
_NAME = re.compile(rf"(.+)_({'|'.join(get_args(Kind))})_([1-9][0-9]{{0,4}})m")


class Derivation(BaseModel):
    """Its column is named LAYER_KIND_METRESm, which is how a table carries it to `train`."""

    model_config = ConfigDict(frozen=True)

    layer: str
    kind: Kind
    metres: int = Field(
        gt=0,
        lt=100_000,
        description="A Gaussian's standard deviation, or the step between a gradient's heights",
    )

    @property
    def name(self) -> str:
        return f"{self.layer}_{self.kind}_{self.metres}m"

    @property
    def unit(self) -> str:
        if self.kind in GAUSSIAN_KINDS:
            return quantity(self.layer).unit
        return "rad" if self.kind in ("slope", "incidence") else "-1 to 1"


# The air's delay is smooth, so phase less its own trend is mostly snow. `train` picks the width.
LOCAL_PHASES = tuple(
    Derivation(layer=PHASE, kind="local", metres=metres) for metres in (125, 250, 500, 1000)
)
# A width is of no use if more than this share of the rows have too little ground around them.
MOST_WITHOUT_LOCAL_PHASE = 0.02


def derivation_named(name: str) -> Derivation | None:
    if not (parts := _NAME.fullmatch(name)):
        return None
    if parts[2] not in GAUSSIAN_KINDS and parts[1] != ELEVATION:
        return None
    return Derivation.model_validate(
        dict(zip(Derivation.model_fields, parts.groups(), strict=True))
    )


def is_phase(feature: str) -> bool:
    """Whether a canonical name is some form of phase, such as wrapped_phase or phase_vv."""
    return not {"phase", "unw", "wrapped", "unwrapped"}.isdisjoint(feature.split("_"))


def holds_offset(feature: str) -> bool:
    """Whether a feature holds the arbitrary offset of its pair and its connected component."""
    derivation = derivation_named(feature)
    return is_phase(feature) and not (derivation and derivation.kind == "local")
