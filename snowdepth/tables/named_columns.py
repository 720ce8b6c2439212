"""The column that a flag names, and the column of measured depths."""

import re
from collections.abc import Sequence
from dataclasses import replace

from snowdepth.arrays import Floats
from snowdepth.errors import FeatureError, MissingFeaturesError
from snowdepth.features.checks import check_depths
from snowdepth.features.quantities import QUANTITIES, TARGET, identify, match_features
from snowdepth.features.stated_units import units_in_name
from snowdepth.features.units import is_unit, words_of
from snowdepth.tables.output_columns import OBSERVED
from snowdepth.tables.table import Table
from snowdepth.tables.units import find_source
from snowdepth.tables.values import read_quantity
from snowdepth.wording import quoted

# Matched against a name's words, joined by underscores.
_NOT_DEPTH = re.compile(
    r"(.*_)?(d?swe|wteq|water_equivalent|snow_?water|density|change|delta|diff|difference"
    r"|anomaly|error|uncertainty|dz|dhs|temp|temperature|precip|precipitation)\d*(_.*)?"
)


def named_column(names: Sequence[str], asked: str, flag: str) -> int:
    """By its name, in any letter case or spelling, and perhaps with a unit added or left off."""
    stem = _without_unit(asked)
    for key, wanted in (
        (str, asked),
        (_key, _key(asked)),
        (_key, stem),
        (_without_unit, stem),
        (lambda name: identify(name)[0], identify(asked)[0]),
    ):
        found = [at for at, name in enumerate(names) if key(name) == wanted]
        if len(found) == 1:
            return found[0]
        if found:
            given = quoted([names[at] for at in found])
            raise FeatureError(f"{asked!r} could be any of {given}. Keep or name one.")
    raise MissingFeaturesError(
        f"There is no column {asked!r}. Give {flag} one of: {quoted(names, 40)}."
    )


def _key(name: str) -> str:
    return "".join(words_of(name))


def _without_unit(name: str) -> str:
    words = words_of(name)
    return "".join(words[:-1] if len(words) > 1 and is_unit(words[-1]) else words)


def read_depths(table: Table, asked: str | None, flag: str) -> tuple[int, Floats]:
    """The column that the option `flag` names, or else snow_depth, and its values in metres.

    The option may add a unit to the name, as "probe (cm)" does for a column called probe.
    """
    if asked == OBSERVED and OBSERVED not in table.names:
        asked = None  # it has been given its own name back
    if asked is not None:
        position = named_column(table.names, asked, flag)
    else:
        try:
            position = match_features(table.names, (TARGET,))[0].column
        except FeatureError as error:
            error.args = (f"{error} Name the column of depths with {flag}.",)
            raise
    name = table.names[position]
    _check_is_depth(name)
    if asked not in (None, name):
        sure, doubtful = units_in_name(asked)
        added = [*sure, *(each for each in doubtful if each not in name and not sure)]
        table = replace(table, units=(*table.units, *((name, flag, u) for u in added)))
    depth = read_quantity(table, position, TARGET)
    check_depths(depth, find_source(table.names, table.units, position, TARGET).factor)
    return position, depth


def _check_is_depth(name: str) -> None:
    words = "_".join(words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
    if identify(name)[0] in QUANTITIES.keys() - {TARGET} or _NOT_DEPTH.fullmatch(words):
        raise FeatureError(
            f"By its name, {name[:100]!r} is not a depth of snow, and every answer and score is "
            "one. Choose the column of depths; or, if this is it, rename it snow_depth.",
            [TARGET],
        )
