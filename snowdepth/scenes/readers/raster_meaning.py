"""What a band's numbers are: in which unit, and whether amounts, directions or classes."""

import math
import re

import numpy as np
from rasterio.enums import ColorInterp

from snowdepth.errors import FeatureError
from snowdepth.features.derivations import COMPONENT
from snowdepth.features.quantities import QUANTITIES, identify, quantity, spelling_of
from snowdepth.features.stated_units import unit_factor, units_in_name
from snowdepth.features.units import ANGLES, is_unit, unit_symbol
from snowdepth.scenes.layer import WRAPPED_PHASE, is_wrapped, without_fill
from snowdepth.scenes.readers.raster_source import Band

# Each is matched against the words of a layer's name.
_DIRECTION = re.compile(r"\w*(aspect|azimuth|heading|bearing|direction)|asp|az|(w|wind)?dir|phi")
# The sine of an aspect, or the slope in its direction, is an amount.
_OF_DIRECTION = re.compile(r"(sin|cos)\w*|northness|eastness|slope|ratio|index|std|diff\w*")
_CLASSES = re.compile(
    r"\w*(class|classes|classification|type|mask)|categor\w+|(land|world)(cover|use)|landforms?"
    r"|lulc|lc|nlcd\d*|corine|zones?|ids?|codes?|labels?|flags?"
)
_AMOUNT = re.compile(
    r"percent\w*|pct|frac\w*|share|density|cover|canopy|tcc|height|ht|chm|depth|slope|distance"
    r"|index|count|days|dtm|dsm|elev|ndvi|ndsi|lai|tpi|temp\w*|precip\w*|speed"
)


def factor_to_unit(band: Band, name: str, given_name: str) -> float:
    """The factor to the canonical unit of `name`, from every place that states the band's."""
    is_angle = name == WRAPPED_PHASE and "complex" not in band.dataset.dtypes[band.number - 1]
    feature = "unwrapped_phase" if is_angle else name
    try:
        return unit_factor(feature, given_name, _stated_units(band, feature))
    except FeatureError as error:
        raise FeatureError(f"In {band.file}, {error}", error.features) from None


def _stated_units(band: Band, feature: str) -> list[tuple[str, str]]:
    dataset, fitting = band.dataset, quantity(feature).units
    stated = [("its band's unit", dataset.units[band.number - 1] or "")]
    stated += [("its band's units tag", unit) for unit in _unit_tags(dataset.tags(band.number))]
    if spelling_of(band.label) or re.search(r"[(\[]", band.label):
        named = (unit for unit in units_in_name(band.label)[0] if unit_symbol(unit) in fitting)
        stated += [("its band's name", unit) for unit in named]
    # An HDF5 file's own attributes are not those of each array in it.
    shared = [] if "HDF5" in dataset.name.partition(":")[0] else _unit_tags(dataset.tags())
    for unit in shared:
        # rioxarray writes a unit for each band as the text of a tuple.
        if len(each := re.findall(r"'([^']*)'|(?<=[( ])None(?=[,)])", unit)) == dataset.count:
            stated.append(("its units tag", each[band.number - 1]))
        # One tag for several bands speaks only for those that it can, and that have no other.
        elif dataset.count == 1 or not (
            any(text for _, text in stated) or (is_unit(unit) and unit_symbol(unit) not in fitting)
        ):
            stated.append(("its units tag", unit))
    return stated


def _unit_tags(tags: dict[str, str]) -> list[str]:
    return [text for tag, text in tags.items() if tag.casefold() in ("unit", "units")]


def circle_of(band: Band, name: str, fills: tuple[float, ...]) -> tuple[float, float] | None:
    """For a direction: 0 to 360 or -180 to 180, in degrees or radians, as its values are."""
    words = name.split("_")
    if is_wrapped(name) or not _has(_DIRECTION, words) or _has(_OF_DIRECTION, words):
        return None
    dataset, at = band.dataset, band.number - 1
    shape = min(dataset.height, 1024), min(dataset.width, 1024)
    values = without_fill(dataset.read(band.number, out_shape=shape), fills)
    values = values[~np.isnan(values)] * dataset.scales[at] + dataset.offsets[at]
    units = (*words, *(unit for _, unit in _stated_units(band, name)))
    stated = next((symbol for symbol in map(unit_symbol, units) if symbol in ANGLES), None)
    is_small = np.abs(values).max(initial=0) < math.tau + 0.01 and (values % 1).any()
    turn = math.tau if stated == "rad" or (stated is None and is_small) else 360.0
    # ArcGIS gives level ground an aspect of -1.
    return (-turn / 2, turn / 2) if ((values < 0) & (values != -1)).any() else (0.0, turn)


def holds_classes(band: Band, name: str) -> bool:
    """By its name, its legend, or its being whole numbers that nothing marks as an amount.

    In doubt they are classes: the mode of amounts is only rough, but the mean of codes is wrong.
    """
    dataset, at = band.dataset, band.number - 1
    words = name.replace("land_cover", "landcover").replace("land_use", "landuse").split("_")
    if name in QUANTITIES or name == COMPONENT or is_wrapped(name):
        return name == COMPONENT
    if _has(_AMOUNT, words[-1:]):
        return False
    if _has(_CLASSES, words) or "flag_values" in dataset.tags() | dataset.tags(band.number):
        return True
    is_amount = (
        _has(_AMOUNT, words)
        or _has(_DIRECTION, words)
        or any(identify(word)[0] in QUANTITIES or is_unit(word) for word in words)
        or any(is_unit(unit) for _, unit in _stated_units(band, name))
        or dataset.scales[at] != 1
    )
    has_legend = dataset.colorinterp[at] == ColorInterp.palette
    return (has_legend or "int" in dataset.dtypes[at]) and not is_amount


def _has(pattern: re.Pattern[str], words: list[str]) -> bool:
    return any(map(pattern.fullmatch, words))
