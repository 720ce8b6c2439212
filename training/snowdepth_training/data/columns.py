"""Which of a table's columns is the depth, which are features, and why the others are not."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from snowdepth.arrays import Array, Floats
from snowdepth.errors import FeatureError
from snowdepth.features.provenance import PREFIX
from snowdepth.features.quantities import (
    LARGEST,
    QUANTITIES,
    TARGET,
    find_column,
    identify,
    match_features,
)
from snowdepth.features.units import LENGTHS
from snowdepth.tables.coordinates import COORDINATES
from snowdepth.tables.named_columns import named_column, read_depths
from snowdepth.tables.output_columns import OBSERVED
from snowdepth.tables.table import Table
from snowdepth.tables.values import read_column
from snowdepth.wording import option
from snowdepth_training.data.subsample import sample_rows

_DEPTH_UNITS = [LENGTHS[unit] for unit in ("m", "cm", "mm", "ft", "in")]
# Known quantities that are features whatever their values are.
_MEASURED = QUANTITIES.keys() - COORDINATES - {"swe", "swe_change"}
# Matched against a name's words, joined by underscores.
_NOT_FEATURES = {
    "an id or an index": r"(.*_)?(id|fid|oid|uid|objectid|key|no|nr|num|number|fold|split)"
    r"|id_.*|(unnamed|index|idx|level_\d|point|pixel|sample|site|station|record)(_?\d+)?|"
    r"|(row|system|point|pixel|sample)_(index|idx)|index_level_\d+",
    "a coordinate": r"((point|pixel|map|geo|grid|centre|center|centroid)_)?[xy](_?(coord|utm).*)?"
    r"|(.*_)?(lon|long|lng|lat|longitude|latitude|easting|northing)"
    r"|(utm|coord|(gps_)?(lon|lng|lat|longitude|latitude)|easting|northing)(_.*)?|utm[enxy]"
    r"|(gps_)?long_(dd|decimal|deg|wgs).*"
    r"|row|col|column|line|zone|epsg|crs",
    "a date or a time": r"(.*_)?(date|time|datetime|timestamp|year|month|day|doy|dowy|hour)"
    r"|(date|datetime|timestamp|time)_.*",
    "from an earlier prediction": r"(observed_|input_)?(lower|upper|status|version)(_\d+)?"
    r"|(.*_)?(pred|predicted|prediction|residuals?)(_.*)?|error",
}
_DEPTH_LIKE = re.compile(
    r".*(depth|thickness|snow_?height).*|(.*_)?(swe|wteq|hs|snwd)(_.*)?|(sd|lidar|probe)(_c?m)?"
)


def read_target(table: Table, target: str | None) -> tuple[int, Floats]:
    """The depth's column, and its values in metres."""
    if target is None and (observed := find_column(table.names, OBSERVED)):
        target = table.names[observed.column]
    answers = (TARGET, "lower", "upper", "status")
    if target is None and all(find_column(table.names, name) for name in answers):
        raise FeatureError(
            f"This table's {TARGET} is a model's prediction, as lower, upper and status are "
            f"beside it. Name the column of measured depths with {option('target')}."
        )
    return read_depths(table, target, option("target"))


def named_features(names: Sequence[str], asked: Sequence[str], target: int) -> tuple[str, ...]:
    features = tuple(dict.fromkeys(identify(name)[0] for name in asked))
    matches = match_features(tuple(names), features)
    for feature, match in zip(features, matches, strict=True):
        if match.column == target:
            raise FeatureError(f"{names[target]!r} is the target, so it cannot be a feature.")
        if feature in (TARGET, ""):
            raise FeatureError(f"To use {names[match.column]!r} as a feature, rename it.")
    for name in asked:
        feature, factor = identify(name)
        column = names[matches[features.index(feature)].column]
        # A model keeps no record of a flag, so `predict` would read the same column another way.
        if factor not in (1, identify(column)[1]):
            raise FeatureError(
                f"{name!r} states a unit that the column {column!r} does not. Put the right unit "
                "in the column's name, where predict will find it too."
            )
    return features


def choose_features(
    table: Table, target: int, depth: Floats, coordinates: Sequence[str] = ()
) -> tuple[tuple[str, ...], dict[str, str]]:
    """The canonical features, and the reason that each other column is left out."""
    features = {}
    placing = [
        named_column(table.names, name, option("coordinate_columns")) for name in coordinates
    ]
    left_out = {table.names[position]: "a coordinate" for position in placing}
    for position, column in enumerate(table.names):
        if position == target or position in placing:
            continue
        name = identify(column)[0]
        reason = _reason_in_name(column) or _reason_in_values(
            name, read_column(table, position, refuse_ambiguous=False), depth
        )
        if reason:
            left_out[column] = reason
        else:
            features[position] = name
    for position, other in _snow_surfaces(table, features, depth).items():
        left_out[table.names[position]] = f"apart from {table.names[other]!r} by the depth itself"
        del features[position]
    if not features:
        reasons = "; ".join(f"{name!r} is {why}" for name, why in list(left_out.items())[:20])
        raise FeatureError(
            f"No column can be a feature: {reasons or 'there is only the depth'}. "
            f"Add some, or name them with {option('features')}."
        )
    return tuple(dict.fromkeys(features.values())), left_out


def _reason_in_name(column: str) -> str | None:
    name = identify(column)[0]
    if name.startswith(PREFIX):
        return "the scene's provenance"
    if name in (TARGET, OBSERVED):
        return "another depth"
    if name in _MEASURED:
        return None
    words = identify(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", column))[0]  # SiteID is site_id
    return next((why for why, form in _NOT_FEATURES.items() if re.fullmatch(form, words)), None)


def _reason_in_values(name: str, values: Floats, depth: Floats) -> str | None:
    usable = np.abs(values) <= LARGEST
    if name in _MEASURED:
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
    # The depth's logarithm or standard score has its ranks, and no measurement comes that near.
    most = 0.5 if _DEPTH_LIKE.fullmatch(name) else 0.99
    if abs(pd.Series(values).corr(pd.Series(depth), "spearman")) > most:
        return True
    return bool(_equal_depth(np.outer(_DEPTH_UNITS, values), depth).any())


def _snow_surfaces(table: Table, features: dict[int, str], depth: Floats) -> dict[int, int]:
    """Lidar depth is one surface less another. Each column to drop, and the other of its pair."""
    rows = np.flatnonzero(np.abs(depth) <= LARGEST)
    rows, at = rows[sample_rows(200, len(rows))], list(features)
    if not (len(rows) and at):
        return {}
    columns = np.array([read_column(table, each, refuse_ambiguous=False)[rows] for each in at])
    columns[np.abs(columns) > LARGEST] = np.nan
    found = {}
    for top, surface in zip(at, columns, strict=True):
        for ground in np.compress(_equal_depth(surface - columns, depth[rows]), at).tolist():
            if features[top] not in QUANTITIES:
                found[top] = ground
            elif features[ground] not in QUANTITIES:
                found[ground] = top
    return found


def _equal_depth(candidates: Floats, depth: Floats) -> Array:
    """For each row of `candidates`, whether most of it is far nearer the depth than chance."""
    near = np.abs(candidates - depth) < 0.1 * np.ptp(np.quantile(depth, [0.25, 0.75]))
    return np.asarray(near.mean(axis=1) >= 0.8)
