"""The quantities that snowdepth knows: their names, units and physically possible values."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from snowdepth.errors import FeatureError, MissingFeaturesError
from snowdepth.features.units import unit_symbol
from snowdepth.wording import quoted

TARGET = "snow_depth"
NODATA = -9999.0
# Larger magnitudes are fill values such as -3.4e38, and would overflow the float32 kernels.
LARGEST = 1e30
COORDINATE_PAIRS = (("x", "y"), ("easting", "northing"), ("longitude", "latitude"))


class Mistake(NamedTuple):
    """A common wrong unit, and the range in which it puts a quantity's values."""

    low: float
    high: float
    cause: str
    fix: str


@dataclass(frozen=True)
class Quantity:
    name: str
    unit: str = ""
    aliases: tuple[str, ...] = ()
    low: float = -LARGEST
    high: float = LARGEST
    # Units that a column's name may end in, and the factor from each to `unit`.
    suffixes: Mapping[str, float] = field(default_factory=dict)
    mistake: Mistake | None = None


_METRES = {"m": 1.0, "metres": 1.0, "meters": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048}
_RADIANS = {"rad": 1.0, "radians": 1.0, "deg": math.pi / 180, "degrees": math.pi / 180}

_KNOWN = (
    Quantity(
        "amplitude",
        "linear",
        ("amp",),
        low=0,
        suffixes={"linear": 1.0},
        mistake=Mistake(-100, 0, "decibels", "convert to linear amplitude with 10 ** (dB / 20)"),
    ),
    Quantity(
        "coherence",
        "0 to 1",
        ("cor", "corr"),
        low=0,
        high=1,
        suffixes={"percent": 0.01},
        mistake=Mistake(1, 255, "a percentage or a byte scale", "rescale to between 0 and 1"),
    ),
    Quantity("unwrapped_phase", "rad", ("phase", "unw"), suffixes=_RADIANS),
    # Local incidence passes pi/2 on slopes that face away from the radar.
    Quantity(
        "incidence_angle",
        "rad",
        ("inc_ang", "inc"),
        low=0,
        high=math.pi,
        suffixes=_RADIANS,
        mistake=Mistake(math.pi, 180, "degrees", "give radians, or name it incidence_angle_deg"),
    ),
    Quantity(
        "elevation",
        "m",
        ("bare_earth_dem", "dem"),
        low=-500,
        high=9000,
        suffixes=_METRES,
        mistake=Mistake(9000, 30000, "feet", "give metres, or name it elevation_ft"),
    ),
    # A canopy model is a difference of two surfaces, so it can dip a little below zero.
    Quantity("vegetation_height", "m", ("vegetation_ht",), low=-10, high=150, suffixes=_METRES),
    Quantity(
        TARGET,
        "m",
        ("depth",),
        low=0,
        high=30,
        suffixes={**_METRES, "in": 0.0254, "inches": 0.0254},
        mistake=Mistake(30, 3000, "centimetres", "give metres, or name it snow_depth_cm"),
    ),
    *(Quantity(name, suffixes={"m": 1.0}) for name in ("x", "y", "easting", "northing")),
    Quantity("longitude", "degrees", ("lon",), low=-180, high=360, suffixes={"deg": 1.0}),
    Quantity("latitude", "degrees", ("lat",), low=-90, high=90, suffixes={"deg": 1.0}),
)
QUANTITIES = {known.name: known for known in _KNOWN}


def quantity(name: str) -> Quantity:
    """The quantity of a canonical name. A user's own feature has no unit and no bounds."""
    return QUANTITIES.get(name) or Quantity(name)


def _words(name: str) -> list[str]:
    spelt_out = name.casefold().replace("%", " percent").replace("°", " deg")
    return re.findall(r"[^\W_]+", spelt_out)


def _key(name: str) -> str:
    return "".join(_words(name))


_SPELLINGS = {
    _key(spelling) + suffix: (known.name, factor)
    for known in _KNOWN
    for spelling in (known.name, *known.aliases)
    for suffix, factor in {"": 1.0, **known.suffixes}.items()
}


def identify(column: str) -> tuple[str, float]:
    """A column's canonical name, and the factor that brings its values to the canonical unit."""
    words = _words(column)
    key = "".join([*words[:-1], *map(unit_symbol, words[-1:])])
    return _SPELLINGS.get(key) or ("_".join(words), 1.0)


class Match(NamedTuple):
    """Where a feature is among a table's columns, and the factor to its canonical unit."""

    column: int
    factor: float


def find_column(columns: Sequence[str], feature: str) -> Match | None:
    """The one column that holds a canonical feature, or None."""
    wanted = _key(feature)
    found = [
        Match(position, factor)
        for position, (name, factor) in enumerate(map(identify, columns))
        if _key(name) == wanted
    ]
    if len(found) > 1:
        given = " and ".join(repr(columns[match.column]) for match in found[:5])
        raise FeatureError(f"{feature} is given twice, as {given}. Keep one.", [feature])
    return found[0] if found else None


def match_features(columns: tuple[str, ...], features: tuple[str, ...]) -> tuple[Match, ...]:
    """The column of each feature, by name and never by position."""
    # Headers come from callers, so only small ones may stay in memory.
    small = sum(map(len, columns)) + len(columns) < 2000
    return (_remembered_match if small else _match)(columns, features)


def _match(columns: tuple[str, ...], features: tuple[str, ...]) -> tuple[Match, ...]:
    matches = {feature: find_column(columns, feature) for feature in features}
    if absent := [feature for feature, match in matches.items() if match is None]:
        given = quoted(columns) or "none"
        raise MissingFeaturesError(
            f"Missing {', '.join(map(_with_aliases, absent))}. The columns given are: {given}.",
            absent,
            columns,
        )
    return tuple(match for match in matches.values() if match is not None)


_remembered_match = lru_cache(maxsize=256)(_match)


def _with_aliases(feature: str) -> str:
    aliases = quantity(feature).aliases
    return f"{feature} (or {', '.join(aliases)})" if aliases else feature
