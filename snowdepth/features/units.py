"""Units as headers and rasters spell them."""

import math
import re

# The factor from each unit to metres, and to radians.
LENGTHS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "dm": 0.1, "km": 1000.0}
LENGTHS |= {"ft": 0.3048, "in": 0.0254, "yd": 0.9144}
ANGLES = {"rad": 1.0, "deg": math.pi / 180}

# GDAL gives a vertical CRS's unit as "metre", "foot" or "US survey foot", CF has "degrees_north",
# and NRCS and metloom have "unitless".
_SPELLINGS = {
    "m": r"m|met(er|re)s?|m ?a ?s ?l|m (a?msl|w ?e)",
    "cm": r"cms?|centimet(er|re)s?|cm w ?e",
    "mm": r"mm|millimet(er|re)s?|mm (w ?e|h2o)",
    "dm": r"dm|decimet(er|re)s?",
    "km": r"km|kilomet(er|re)s?",
    "ft": r"(us ?(survey )?|international )?(foot|feet|ft)( ?us| a?msl| asl)?",
    "in": r"in|inch(es)?",
    "yd": r"yds?|yards?",
    "rad": r"rads?|radians?",
    "deg": r"(decimal )?(degs?|degrees?)( ?(north|east|n|e))?",
    "db": r"db|decibels?",
    "percent": r"percent(age)?|pct",
    "kgm2": r"kg ?(per )?m ?[2²]",
    "kgm3": r"kg ?(per )?m ?[3³]",
    "1": r"1|0 (to )?1|unitless|dimensionless|fraction|linear",
    "": r"none|n ?a|nan|null|unknown|unspecified|",
}
_SYMBOLS = list(_SPELLINGS)
_ANY = re.compile("|".join(f"(?P<u{at}>{form})" for at, form in enumerate(_SPELLINGS.values())))


def words_of(text: str) -> list[str]:
    spelt_out = text.casefold().replace("%", " percent").replace("°", " deg")
    return re.findall(r"[^\W_]+", spelt_out)


def unit_symbol(unit: str) -> str:
    """One spelling of each unit: empty where none is stated, and as given where it is unknown."""
    marks = {'"': "in", "'": "ft"}
    found = _ANY.fullmatch(marks.get(unit.strip()) or " ".join(words_of(unit)))
    return _SYMBOLS[int(found.lastgroup[1:])] if found and found.lastgroup else unit.strip()


def is_unit(text: str) -> bool:
    """Whether this spells a unit that has a dimension."""
    return (symbol := unit_symbol(text)) in _SPELLINGS and symbol not in ("", "1")
