"""What training knows while it has the rows, for the figures to draw on."""

from dataclasses import dataclass, field
from typing import Any

from snowdepth.arrays import Array, Floats, Values
from snowdepth.inference.manifest import Manifest


@dataclass(frozen=True)
class FigureInputs:
    manifest: Manifest
    values: Values
    observed: Floats
    # Each row's depth and interval from a model that did not see it; NaN if it was never held out.
    held_out: Floats
    lower: Floats
    upper: Floats
    fold: Array
    # Shape (2, rows), and the names of the two columns, such as easting and northing.
    coordinates: Floats | None = None
    coordinate_names: tuple[str, str] = ("x", "y")
    # Curves by epoch or round, under "training" and "validation", and what they measure.
    losses: dict[str, list[float]] = field(default_factory=dict)
    loss_label: str = "loss"
    # Metres of depth for one standard deviation of each term of a linear or polynomial model.
    coefficients: dict[str, float] = field(default_factory=dict)
    # A tree model's stored arrays (snowdepth.predictors.trees), to draw the top of its first tree.
    trees: dict[str, Any] | None = None
