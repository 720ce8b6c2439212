"""Find values that are missing or physically impossible, and whole columns in the wrong unit."""

import math
from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np

from snowdepth.answers import Status
from snowdepth.arrays import Array, Floats, Values
from snowdepth.errors import FeatureError
from snowdepth.features.quantities import LARGEST, TARGET, Quantity, quantity
from snowdepth.features.units import LENGTHS
from snowdepth.kernels.jit import kernel

_MISSING, _INVALID = int(Status.MISSING), int(Status.INVALID)
_DEEP = 10  # m
# Each with the least depth, in metres, at which it is worth suggesting.
_SMALL_UNITS = {"cm": ("centimetres", 0.0), "in": ("inches", 0.0), "mm": ("millimetres", 0.2)}


def limits_of(features: Sequence[str]) -> Floats:
    """The lowest and highest possible value of each feature."""
    return np.array([(each.low, each.high) for each in map(quantity, features)], np.float64)


@kernel
def screen(values: Values, limits: Floats) -> tuple[Array, int]:
    """Each row's status, before any model is asked, and the count of rows that cannot be used."""
    rows = values.shape[1]
    status = np.zeros(rows, np.uint8)
    for feature in range(len(values)):
        low, high = limits[feature, 0], limits[feature, 1]
        for row in range(rows):
            value = values[feature, row]
            fault = _MISSING * np.isnan(value) + _INVALID * ((value < low) | (value > high))
            status[row] = max(status[row], fault)
    unusable = 0
    for row in range(rows):
        unusable += status[row] != 0
    return status, unusable


class ColumnCheck:
    """Tells a wrong column from a few bad rows. Feed it a table whole, or a block at a time."""

    def __init__(self, features: Sequence[str]) -> None:
        self._quantities = [quantity(name) for name in features]
        self._rows = 0
        # For each feature: values given, values impossible, and values that fit its usual mistake.
        self._counts = np.zeros((len(features), 3), np.int64)
        self._examples: dict[str, float] = {}

    def add(self, values: Values) -> None:
        self._rows += values.shape[1]
        for known, column, counts in zip(self._quantities, values, self._counts, strict=True):
            impossible = column[(column < known.low) | (column > known.high)]
            counts[0] += np.count_nonzero(column == column)
            counts[1] += len(impossible)
            if len(impossible):
                mistaken = impossible[_fits_mistake(known, impossible)]
                counts[2] += len(mistaken)
                self._examples.setdefault(known.name, (*mistaken[:1], impossible[0])[0])

    def merge(self, other: "ColumnCheck") -> None:
        self._rows += other._rows
        self._counts += other._counts
        self._examples = other._examples | self._examples

    def verify(self, factors: Sequence[float] = ()) -> None:
        """Refuse a column with no possible value, or with most values in its usual wrong unit.

        In degrees or decibels a few values still look possible, and would get a wrong depth.
        `factors` are those of the units that were stated, which are then not advised again.
        """
        faults = {}
        for known, (given, impossible, mistaken), factor in zip(
            self._quantities, self._counts.tolist(), chain(factors, repeat(1)), strict=False
        ):
            all_wrong = impossible == given and (impossible > 1 or impossible == self._rows == 1)
            if all_wrong or (mistaken >= 5 and mistaken > given / 2):
                share = f" ({impossible:,} of {given:,} values are impossible)" if given > 1 else ""
                faults[known.name] = describe_fault(
                    known, self._examples[known.name], share, factor
                )
        if faults:
            raise FeatureError(" ".join(faults.values()), list(faults))


def check_columns(values: Values, features: Sequence[str], factors: Sequence[float] = ()) -> None:
    check = ColumnCheck(features)
    check.add(values)
    check.verify(factors)


def check_row(values: Values, features: Sequence[str], factors: Sequence[float] = ()) -> None:
    """Refuse a lone row that has a missing or impossible value, naming each one."""
    faults = {
        known.name: describe_fault(known, value, "", factor)
        for known, value, factor in zip(
            map(quantity, features), values[:, 0].tolist(), chain(factors, repeat(1)), strict=False
        )
        if not known.low <= value <= known.high
    }
    if faults:
        raise FeatureError(" ".join(faults.values()), list(faults))


def _fits_mistake(known: Quantity, values: Floats) -> Array:
    if known.mistake is None:
        return np.zeros(len(values), bool)
    return (values >= known.mistake.low) & (values <= known.mistake.high)


def describe_fault(known: Quantity, value: float, share: str = "", factor: float = 1) -> str:
    """`factor` is that of the unit in which the value was said to be."""
    if math.isnan(value):
        return f"{known.name} is missing (empty, null, NaN or -9999). Give it a number."
    if abs(value) > LARGEST:
        return f"{known.name} is not a finite number{share}. Give a plain one, such as 0.5."
    unit = f" {known.unit}" if known.unit in ("m", "rad") else ""
    allowed = (
        f"{known.low:g} to {known.high:g}" if known.high < LARGEST else f"{known.low:g} or more"
    )
    fault = f"{known.name} must be {allowed}{unit}, not {value:g}{share}."
    if known.name == TARGET and value > 0:
        return f"{fault} {_depth_advice(value, factor)}"
    if factor != 1:
        return f"{fault} {_as_stated(known, value, factor)} Check that unit, and the column."
    if known.mistake and _fits_mistake(known, np.array([value]))[0]:
        return f"{fault} It looks like {known.mistake.cause}: {known.mistake.fix}."
    return f"{fault} Check its unit, and that no columns are swapped."


def _as_stated(known: Quantity, value: float, factor: float) -> str:
    unit = next((symbol for symbol, each in known.units.items() if each == factor), "")
    return f"It was given as {value / factor:g} {unit}."


def _depth_advice(depth: float, factor: float) -> str:
    """Only units that are smaller than the stated one, and that would make it a likely depth."""
    stated = "" if factor == 1 else _as_stated(quantity(TARGET), depth, factor) + " "
    fitting = {
        unit: word
        for unit, (word, least) in _SMALL_UNITS.items()
        if LENGTHS[unit] < factor and least < depth / factor * LENGTHS[unit] <= _DEEP
    }
    if not fitting:
        return f"{stated}Check its unit, and that it is the depth."
    names = " or ".join(f"{TARGET}_{unit}" for unit in fitting)
    return (
        f"{stated}It looks like {' or '.join(fitting.values())}: give metres, or name it {names}."
    )


def check_depths(depth: Floats, factor: float = 1) -> None:
    """Shallow snow in centimetres is mostly below 30, so the usual check of a column passes it."""
    known = quantity(TARGET)
    _check_not_signed(depth[np.abs(depth) < 90])  # -99 and the like are fill values
    check_columns(depth[None], (TARGET,), (factor,))
    snow = depth[(depth > 0) & (depth < 900)]  # and so is 999
    if len(snow) >= 5 and (np.mean(snow > known.high) > 0.1 or np.median(snow) > _DEEP):
        if snow.max() > known.high:
            raise FeatureError(describe_fault(known, float(snow.max()), "", factor), [TARGET])
        middle = float(np.median(snow))
        raise FeatureError(
            f"Half of the depths are above {middle:g} m. {_depth_advice(middle, factor)}", [TARGET]
        )


def _check_not_signed(depth: Floats) -> None:
    """Lidar dips a little below zero on bare ground, and a fill value is one number."""
    below, above = -depth[depth < 0], depth[depth > 0]
    is_common = len(below) >= max(5, len(depth) / 5) and np.ptp(below) > 0
    if is_common and (not len(above) or np.median(below) > np.quantile(above, 0.9) / 5):
        raise FeatureError(
            f"{len(below) / len(depth):.0%} of the depths are negative, down to {-below.max():g} "
            "m, so this looks like a change and not a depth. Give the depth of snow on one date.",
            [TARGET],
        )
