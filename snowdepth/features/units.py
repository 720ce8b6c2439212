"""Units as headers and rasters spell them."""

import re

# GDAL gives a vertical CRS's unit as "metre", "foot" or "US survey foot", and CF has "degree".
_SPELLINGS = {
    "m": r"met(er|re)s?",
    "cm": r"centimet(er|re)s?",
    "mm": r"millimet(er|re)s?",
    "ft": r"(us[ _-]?(survey[ _-])?)?(foot|feet|ft)([ _-]?us)?",
    "in": r"inch(es)?",
    "rad": r"radians?",
    "deg": r"degrees?",
    "db": r"decibels?",
}


def unit_symbol(unit: str) -> str:
    """The unit as a feature's name would end in it."""
    unit = unit.strip().casefold()
    return next((symbol for symbol, form in _SPELLINGS.items() if re.fullmatch(form, unit)), unit)
