"""Units as rasters and field sheets state them, or fail to."""

import re

import numpy as np

from snowdepth.arrays import Floats
from snowdepth.checks import check_columns, describe_fault
from snowdepth.errors import FeatureError
from snowdepth.features import TARGET, quantity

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


def check_depths(depth: Floats) -> None:
    """Shallow snow in centimetres is mostly below 30, so the usual check of a column passes it."""
    known = quantity(TARGET)
    check_columns(depth[None], (TARGET,))
    snow = depth[(depth > 0) & (depth < 900)]  # 999 and the like are fill values
    if len(snow) >= 5 and (np.mean(snow > known.high) > 0.1 or np.median(snow) > 10):
        if snow.max() > known.high:
            raise FeatureError(describe_fault(known, float(snow.max())), [TARGET])
        raise FeatureError(
            f"Half of the depths are above {np.median(snow):g} m, which looks like centimetres: "
            "give metres, or name it snow_depth_cm.",
            [TARGET],
        )
