"""The unit of a column or a layer, from every place that may state it."""

import re
from collections.abc import Iterable

from snowdepth.errors import FeatureError
from snowdepth.features.quantities import QUANTITIES, Quantity, plain_words, spelling_of
from snowdepth.features.units import is_unit, unit_symbol

_BRACKETS = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")


def unit_factor(feature: str, name: str, stated: Iterable[tuple[str, str]] = ()) -> float:
    """The factor that brings the column or layer called `name` to the unit of `feature`.

    `stated` has each other place that gives a unit, with its text: ("its units tag", "feet").
    Two units that disagree are an error, and so is one that the feature cannot be in. A feature of
    the user's own has no unit to convert to.
    """
    if (known := QUANTITIES.get(feature)) is None:
        return 1.0
    sure, doubtful = units_in_name(name)
    given = [*(("its name", unit) for unit in sure), *stated]
    given = [(place, unit) for place, unit in given if unit_symbol(unit)]
    if not given and doubtful:
        raise FeatureError(
            f"Cannot tell whether {doubtful[0][:60]!r} in {name[:100]!r} is a unit. End the name "
            f"in one of {', '.join(known.units)}, as in {name[:100] + ' (m)'!r}.",
            [feature],
        )
    factors = {_factor(known, name, place, unit): (place, unit) for place, unit in given}
    if len(factors) > 1:
        both = " but ".join(f"{unit!r} by {place}" for place, unit in list(factors.values())[:2])
        raise FeatureError(
            f"{name[:100]!r} is in {both}. Correct the one that is wrong.", [feature]
        )
    return next(iter(factors), 1.0)


def units_in_name(name: str) -> tuple[list[str], list[str]]:
    """The units that a name states, and the parts of it that may or may not be one."""
    if spelling := spelling_of(name):
        return [spelling.unit] if spelling.unit else [], []
    bracketed = [text for text in _BRACKETS.findall(name) if re.search(r"[^\W\d]|[%°\"']", text)]
    sure = [text for text in bracketed if is_unit(text)]
    doubtful = [text for text in bracketed if not is_unit(text)]
    words = plain_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _BRACKETS.sub(" ", name)))
    for at, word in enumerate(words):
        is_last = at == len(words) - 1 and not sure
        # The 50 m of "depth 50 m grid" is a size.
        is_size = at and re.fullmatch(r"\d{1,3}", words[at - 1]) and not is_last
        if word == "in" and not is_last:
            doubtful.append(word)
        elif is_unit(word) and not is_size:
            sure.append(word)
    return sure, doubtful


def _factor(known: Quantity, name: str, place: str, unit: str) -> float:
    symbol = unit_symbol(unit)
    if symbol in known.units:
        return known.units[symbol]
    advice = f"Give it in one of: {', '.join(known.units)}."
    if (known.name, symbol) == ("amplitude", "db"):
        advice = (
            "Convert decibels to linear amplitude with 10 ** (dB / 20), or name it amplitude_db, "
            "as a feature of your own."
        )
    raise FeatureError(
        f"{name[:100]!r} is in {unit[:60]!r} by {place}, which is not a unit of {known.name} that "
        f"snowdepth knows. {advice}",
        [known.name],
    )
