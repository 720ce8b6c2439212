"""Which of a table's columns is the depth, which are features, and why the others are not."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from snowdepth.arrays import Floats
from snowdepth.errors import FeatureError, MissingFeaturesError
from snowdepth.features import (
    COORDINATE_PAIRS,
    LARGEST,
    QUANTITIES,
    TARGET,
    Match,
    find_column,
    identify,
    match_features,
)
from snowdepth.provenance import PREFIX
from snowdepth.tables.answered import OBSERVED
from snowdepth.tables.table import Table
from snowdepth.tables.values import read_column
from snowdepth_training.sampling import sample_rows

_DEPTH_UNITS = QUANTITIES[TARGET].suffixes
_COORDINATES = {name for pair in COORDINATE_PAIRS for name in pair}
# Matched against a name's words, joined by underscores.
_NOT_FEATURES = {
    "an id or an index": r"(.*_)?(id|fid|oid|uid|objectid|key|no|nr|num|number|fold|split)"
    r"|id_.*|(unnamed|index|idx|level_\d|point|pixel|sample|site|station|record)(_?\d+)?|"
    r"|(row|system|point|pixel|sample)_(index|idx)|index_level_\d+",
    "a coordinate": r"((point|pixel|map|geo|grid|centre|center|centroid)_)?[xy](_?(coord|utm).*)?"
    r"|(.*_)?(lon|long|lat|longitude|latitude|easting|northing)"
    r"|(utm|coord|lon|lat|longitude|latitude|easting|northing)(_.*)?|utm[enxy]"
    r"|row|col|column|line|zone|epsg|crs",
    "a date or a time": r"(.*_)?(date|time|datetime|timestamp|year|month|day|doy|dowy|hour)"
    r"|(date|datetime|timestamp|time)_.*",
    "from an earlier prediction": r"(observed_|input_)?(lower|upper|status|version)(_\d+)?"
    r"|(.*_)?(pred|predicted|prediction|residuals?)(_.*)?|error",
}
_DEPTH_LIKE = re.compile(
    r".*(depth|thickness|snow_?height).*|(.*_)?(swe|hs)(_.*)?|(sd|lidar|probe)(_c?m)?"
)


def find_target(names: Sequence[str], target: str | None) -> Match:
    """The depth's column, and the factor from the unit that its name states to metres."""
    if target is None:
        if observed := find_column(names, OBSERVED):
            return observed
        if all(find_column(names, name) for name in (TARGET, "lower", "upper", "status")):
            raise FeatureError(
                f"This table's {TARGET} is a model's prediction, as lower, upper and status are "
                "beside it. Name the column of measured depths with --target."
            )
    if target is not None and list(names).count(target) == 1:
        position = names.index(target)
    elif found := find_column(names, identify(target or TARGET)[0]):
        position = found.column
    else:
        raise MissingFeaturesError(
            f"There is no column {target or TARGET!r}. Name the column of depths with --target. "
            f"The columns are: {', '.join(repr(name[:60]) for name in names[:40])}."
        )
    name, factor = identify(names[position])
    return Match(position, _DEPTH_UNITS.get(name.rpartition("_")[2], factor))


def named_features(names: Sequence[str], asked: Sequence[str], target: int) -> tuple[str, ...]:
    features = tuple(dict.fromkeys(identify(name)[0] for name in asked))
    matches = match_features(tuple(names), features)
    for feature, match in zip(features, matches, strict=True):
        if match.column == target:
            raise FeatureError(f"{names[target]!r} is the target, so it cannot be a feature.")
        if feature in (TARGET, ""):
            raise FeatureError(f"To use {names[match.column]!r} as a feature, rename it.")
    return features


def choose_features(
    table: Table, target: int, depth: Floats
) -> tuple[tuple[str, ...], dict[str, str]]:
    """The canonical features, and the reason that each other column is left out."""
    features, left_out = [], {}
    for position, column in enumerate(table.names):
        if position == target:
            continue
        name = identify(column)[0]
        reason = _reason_in_name(column) or _reason_in_values(
            name, read_column(table, position, refuse_ambiguous=False), depth
        )
        if reason:
            left_out[column] = reason
        else:
            features.append(name)
    if not features:
        reasons = "; ".join(f"{name!r} is {why}" for name, why in list(left_out.items())[:20])
        raise FeatureError(
            f"No column can be a feature: {reasons or 'there is only the depth'}. "
            "Add some, or name them with --features."
        )
    return tuple(dict.fromkeys(features)), left_out


def _reason_in_name(column: str) -> str | None:
    name = identify(column)[0]
    if name.startswith(PREFIX):
        return "the scene's provenance"
    if name in (TARGET, OBSERVED):
        return "another depth"
    if name in QUANTITIES and name not in _COORDINATES:
        return None
    words = identify(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", column))[0]  # SiteID is site_id
    return next((why for why, form in _NOT_FEATURES.items() if re.fullmatch(form, words)), None)


def _reason_in_values(name: str, values: Floats, depth: Floats) -> str | None:
    usable = np.abs(values) <= LARGEST
    if name in QUANTITIES:
        return "empty" if np.isnan(values).all() else None
    if np.isinf(values).sum() > usable.sum():
        return "not numbers"
    if usable.sum() < np.isfinite(depth).sum() / 2:
        return "mostly empty"
    steps = np.diff(values[usable])
    whole = (values[usable] % 1 == 0).all()
    counts_up = np.ptp(values[usable]) == len(steps) == len(np.unique(values[usable])) - 1
    if whole and len(steps) and ((steps > 0).all() or counts_up):
        return "a row number"
    both = np.flatnonzero(usable & (np.abs(depth) <= LARGEST))
    both = both[sample_rows(20_000, len(both))]
    return "a measure of the depth itself" if _leaks(name, values[both], depth[both]) else None


def _leaks(name: str, values: Floats, depth: Floats) -> bool:
    """A name alone does not decide: a poor retrieval of depth from another sensor is a feature."""
    if len(depth) < 3 or not (np.ptp(values) and np.ptp(depth)):
        return False
    if _DEPTH_LIKE.fullmatch(name):
        return bool(abs(pd.Series(values).corr(pd.Series(depth), "spearman")) > 0.5)
    gaps = (np.quantile(np.abs(values * factor - depth), 0.8) for factor in _DEPTH_UNITS.values())
    quartiles = np.quantile(depth, [0.25, 0.75])
    return bool(min(gaps) < 0.1 * np.ptp(quartiles))
