"""The quantities that snowdepth knows: their names, units and physically possible values."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from snowdepth.errors import FeatureError, MissingFeaturesError
from snowdepth.features.units import ANGLES, LENGTHS, unit_symbol, words_of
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
    # The symbols of the units that it may come in, and the factor from each to `unit`.
    units: Mapping[str, float] = field(default_factory=dict)
    mistake: Mistake | None = None
    # Names from the field's standards. They give way to a column with one of the names above.
    codes: tuple[str, ...] = ()


_PLAIN = {"1": 1.0}
# A kilogram of water on a square metre is a millimetre deep.
_WATER = {**LENGTHS, "kgm2": 0.001}

_KNOWN = (
    Quantity(
        "amplitude",
        "linear",
        ("amp",),
        low=0,
        units=_PLAIN,
        mistake=Mistake(-100, 0, "decibels", "convert to linear amplitude with 10 ** (dB / 20)"),
    ),
    Quantity(
        "coherence",
        "0 to 1",
        ("cor", "corr"),
        low=0,
        high=1,
        units={**_PLAIN, "percent": 0.01},
        mistake=Mistake(1, 255, "a percentage or a byte scale", "rescale to between 0 and 1"),
    ),
    Quantity("unwrapped_phase", "rad", ("phase", "unw"), units=ANGLES),
    # Local incidence passes pi/2 on slopes that face away from the radar.
    Quantity(
        "incidence_angle",
        "rad",
        ("inc_ang", "inc"),
        low=0,
        high=math.pi,
        units=ANGLES,
        mistake=Mistake(math.pi, 180, "degrees", "give radians, or name it incidence_angle_deg"),
    ),
    Quantity(
        "elevation",
        "m",
        ("bare_earth_dem", "dem"),
        low=-500,
        high=9000,
        units=LENGTHS,
        mistake=Mistake(9000, 30000, "feet", "give metres, or name it elevation_ft"),
    ),
    # A canopy model is a difference of two surfaces, so it can dip a little below zero.
    Quantity("vegetation_height", "m", ("vegetation_ht",), low=-10, high=150, units=LENGTHS),
    Quantity(
        TARGET,
        "m",
        ("depth",),
        low=0,
        high=30,
        units=LENGTHS,
        codes=("hs", "snwd", "snow_height", "height_of_snow"),
        mistake=Mistake(30, 3000, "centimetres", "give metres, or name it snow_depth_cm"),
    ),
    # These have no bounds, as a stored model may have a feature of the same name in any unit.
    Quantity("swe", "m", ("snow_water_equivalent",), units=_WATER, codes=("wteq",)),
    Quantity(
        "swe_change",
        "m",
        ("delta_swe", "dswe", "change_in_swe", "change_in_snow_water_equivalent"),
        units=_WATER,
    ),
    *(Quantity(name, units={"m": 1.0}) for name in ("x", "y", "easting", "northing")),
    Quantity("longitude", "degrees", ("lon",), low=-180, high=360, units={"deg": 1.0}),
    Quantity("latitude", "degrees", ("lat",), low=-90, high=90, units={"deg": 1.0}),
)
QUANTITIES = {known.name: known for known in _KNOWN}


def quantity(name: str) -> Quantity:
    """The quantity of a canonical name. A user's own feature has no unit and no bounds."""
    return QUANTITIES.get(name) or Quantity(name)


def _key(name: str) -> str:
    return "".join(words_of(name))


# NRCS adds when a value was read, as in "SNWD.I-1 (in)" and "Snow Depth (in) Start of Day Values".
_READING = re.compile(r"(?<=wteq|snwd) [idh] \d\b| (start|end) of (day|month|period)( values?)?$")
_STEMS = {
    _key(stem): (known, stem in known.codes)
    for known in _KNOWN
    for stem in (known.name, *known.aliases, *known.codes)
}
_STEM = re.compile(f"({'|'.join(sorted(_STEMS, key=len, reverse=True))})(.*)")


def plain_words(name: str) -> list[str]:
    return _READING.sub("", " ".join(words_of(name))).split()


class Spelling(NamedTuple):
    """What a name says: a known quantity, and the symbol of its unit or nothing."""

    quantity: Quantity
    unit: str
    is_code: bool


def spelling_of(name: str) -> Spelling | None:
    words = plain_words(name)
    if not (found := _STEM.match("".join(words))):
        return None
    (known, is_code), rest = _STEMS[found[1]], found[2]
    if not rest:
        return Spelling(known, "", is_code)
    # The unit as its own words, or run on as in DepthCm. "Depth in cm" has a word between.
    tails = (" ".join(words[at:]) for at in range(max(0, len(words) - 4), len(words)))
    unit = next((tail for tail in tails if tail.replace(" ", "") == rest), rest)
    symbol = unit_symbol(re.sub(r"^in (?=.)", "", unit))
    # amplitude_1 is one of several amplitudes.
    if symbol in known.units and (rest != "1" or name.rstrip().endswith((")", "]"))):
        return Spelling(known, symbol, is_code)
    return None


def identify(column: str) -> tuple[str, float]:
    """A column's canonical name, and the factor from the unit that the name gives it."""
    if spelling := spelling_of(column):
        return spelling.quantity.name, spelling.quantity.units.get(spelling.unit, 1.0)
    return "_".join(words_of(column)), 1.0


def count_known(names: Iterable[str]) -> int:
    """How many known quantities there are among some text that may be a table's names."""
    return len({identify(name[:100])[0] for name in names} & QUANTITIES.keys())


class Match(NamedTuple):
    """Where a feature is among a table's columns, and the factor to its canonical unit."""

    column: int
    factor: float


def find_column(columns: Sequence[str], feature: str) -> Match | None:
    """The one column that holds a canonical feature, or None."""
    if feature in QUANTITIES:
        spelt = {
            Match(position, spelling.quantity.units.get(spelling.unit, 1.0)): spelling.is_code
            for position, spelling in enumerate(map(spelling_of, columns))
            if spelling and spelling.quantity.name == feature
        }
        found = [match for match, is_code in spelt.items() if not is_code] or list(spelt)
    else:
        wanted = _key(feature)
        found = [Match(at, 1.0) for at, name in enumerate(columns) if _key(name) == wanted]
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
            f"Missing {', '.join(map(_with_aliases, absent))}. The columns given are: {given}."
            + "".join(_near_miss(columns, feature) for feature in absent),
            absent,
            columns,
        )
    return tuple(match for match in matches.values() if match is not None)


_remembered_match = lru_cache(maxsize=256)(_match)


def _near_miss(columns: Sequence[str], feature: str) -> str:
    for column in columns[:1000]:
        stem, *brackets = re.split(r"[(\[]", column, maxsplit=1)
        if brackets and feature in QUANTITIES and identify(stem)[0] == feature:
            units = ", ".join(QUANTITIES[feature].units)
            return f" {column[:60]!r} does not end in a unit of {feature}: {units}."
    return ""


def _with_aliases(feature: str) -> str:
    aliases = quantity(feature).aliases
    return f"{feature} (or {', '.join(aliases)})" if aliases else feature
