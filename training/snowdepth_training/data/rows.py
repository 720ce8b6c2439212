"""From a table to the rows that can be learnt from, with a count of those that cannot."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd
import pooch

from snowdepth.addresses import local_path
from snowdepth.arrays import Array, Floats, Values
from snowdepth.errors import TableError
from snowdepth.features.checks import check_columns, limits_of
from snowdepth.features.provenance import Provenance
from snowdepth.features.quantities import LARGEST, NODATA, TARGET, match_features
from snowdepth.inference.manifest import TrainingData
from snowdepth.inference.origin import TrainedPair
from snowdepth.tables.coordinates import DEGREES, coordinate_columns
from snowdepth.tables.dataframes import frame_table
from snowdepth.tables.output_columns import OBSERVED, without_answers
from snowdepth.tables.provenance import table_provenance
from snowdepth.tables.read import read_file
from snowdepth.tables.table import Table
from snowdepth.tables.values import read_column, read_values, stated_factors
from snowdepth_training.data import datasets
from snowdepth_training.data.blocks import local_metres
from snowdepth_training.data.columns import choose_features, named_features, read_target
from snowdepth_training.data.folds import twin_groups
from snowdepth_training.data.pairs import Interferometry
from snowdepth_training.data.phase import choose_phase
from snowdepth_training.errors import TrainingError

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

FEWEST_ROWS = 20
_FILL_VALUES = (-999999, -99999, -32768, -32767, -999, 9999, 32767, 65535, 99999)
# x and y come last, as nothing says that they are metres.
_PLACES = (("easting", "northing"), DEGREES, ("x", "y"))


@dataclass(frozen=True)
class Rows:
    features: tuple[str, ...]
    values: Values
    depth: Floats
    data: TrainingData
    scene: Provenance
    target_column: str
    left_out: dict[str, str] = field(default_factory=dict)  # columns, and why
    coordinates: Floats | None = None
    coordinate_names: tuple[str, str] = ("x", "y")
    pairs: list[TrainedPair] = field(default_factory=list)

    def metres(self) -> Floats | None:
        """Where each row is on the ground."""
        return _metres(self.coordinates, self.coordinate_names)


def _metres(coordinates: Floats | None, names: tuple[str, str]) -> Floats | None:
    if coordinates is not None and names == DEGREES:
        return local_metres(*coordinates)
    return coordinates


def read_rows(
    source: Source,
    target: str | None = None,
    features: Sequence[str] = (),
    coordinate_names: Sequence[str] = (),
) -> Rows:
    """`source` is a DataFrame, a table's path, or the name of a public table."""
    table, name, sha256 = _open(source)
    if not table.rows:
        raise TrainingError(f"{name} has no rows.")
    if target != OBSERVED:
        table = without_answers(table)
    depth_at, depth = read_target(table, target)
    left_out: dict[str, str] = {}
    if features:
        chosen = named_features(table.names, features, depth_at)
    else:
        chosen, left_out = choose_features(table, depth_at, depth, coordinate_names)
    coordinates, pair = _coordinates(table, coordinate_names)
    interferometry = Interferometry.read(table)
    if not features:
        metres = _metres(coordinates, pair)
        chosen, unused = choose_phase(table, chosen, interferometry, depth, metres)
        left_out |= unused
    values = read_values(table, chosen)
    check_columns(values, chosen, stated_factors(table, chosen))

    positions = [match.column for match in match_features(table.names, chosen)]
    limits = limits_of((*chosen, TARGET))
    every = np.vstack([values, depth])
    faults = {
        "-9999": _nodata(table, [*positions, depth_at], np.isnan(every)),
        "missing": np.isnan(every).any(axis=0),
        "another fill value": np.any([_is_fill(column) for column in values], axis=0),
        "negative depth": (depth < 0) & (depth >= -LARGEST),
        "impossible": ((every < limits[:, :1]) | (every > limits[:, 1:])).any(axis=0),
    }
    if coordinates is not None:
        faults["no coordinates"] = np.isnan(coordinates).any(axis=0)
    kept, dropped = np.ones(table.rows, bool), {}
    for reason, faulty in faults.items():
        if count := int(np.count_nonzero(kept & faulty)):
            dropped[reason] = count
        kept &= ~faulty
    values, depth = values.compress(kept, axis=1), depth[kept]
    _check_enough(values, depth, dropped)
    pairs = interferometry[kept].pairs(chosen)

    sha256 = sha256 or hashlib.sha256(values.tobytes() + depth.tobytes()).hexdigest()
    is_public = datasets.is_public(sha256)
    credit = datasets.CREDIT if is_public else None
    if coordinates is not None:
        coordinates = coordinates.compress(kept, axis=1)
    return Rows(
        chosen,
        values,
        depth,
        TrainingData(name=name, sha256=sha256, rows=len(depth), dropped=dropped, credit=credit),
        datasets.SCENE if is_public else table_provenance(table),
        table.names[depth_at],
        left_out,
        coordinates,
        pair,
        [] if is_public else pairs,
    )


def describe_dropped(dropped: dict[str, int]) -> str:
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in dropped.items())
    return f"{sum(dropped.values()):,} dropped ({reasons})" if dropped else "none dropped"


def _open(source: Source) -> tuple[Table, str, str | None]:
    """The table, its name, and the checksum of its file."""
    if isinstance(source, pd.DataFrame):
        return frame_table(source), "table", None
    is_named = isinstance(source, str) and source in datasets.DATASETS
    path = datasets.fetch(str(source)) if is_named else local_path(source)
    if not path.exists() or path.is_dir():
        raise TableError(f"There is no file {path}. Give a table's path, or radar or terrain.")
    # A pipe can be read only once.
    sha256 = pooch.file_hash(path) if path.is_file() else None
    return read_file(path), str(source) if is_named else path.name, sha256


def _nodata(table: Table, positions: list[int], missing: Array) -> Array:
    found = np.zeros(table.rows, bool)
    for position, gaps in zip(positions, missing, strict=True):
        if gaps.any():
            found |= read_column(table, position, keep_nodata=True) == NODATA
    return found


def _is_fill(column: Floats) -> Array:
    """A feature with no physical bounds lets these through, and one is enough to ruin a fit."""
    suspect = np.isin(column, _FILL_VALUES)
    others = column[~suspect & (np.abs(column) <= LARGEST)]
    if not (suspect.any() and len(others)):
        return np.zeros(len(column), bool)
    far: Array = np.abs(column - np.median(others)) > 10 * np.ptp(others)
    return suspect & far


def _coordinates(table: Table, named: Sequence[str]) -> tuple[Floats | None, tuple[str, str]]:
    """The first pair of columns that puts most rows in three places or more; NaN for the rest."""
    for pair, places in coordinate_columns(table, _PLACES, named):
        limits = limits_of(pair)
        placed = ((places >= limits[:, :1]) & (places <= limits[:, 1:])).all(axis=0)
        if placed.mean() >= 0.5 and twin_groups(places[:, placed]).max() >= 2:
            names = DEGREES if _look_like_degrees(places[:, placed]) else pair
            return np.where(placed, places, np.nan), names
    return None, _PLACES[-1]


def _look_like_degrees(places: Floats) -> bool:
    """xarray calls a geographic grid's axes x and y too, and no survey is under 5 m across."""
    return bool((np.abs(places).max(axis=1) <= (360, 90)).all() and np.ptp(places, 1).max() < 5)


def _check_enough(values: Values, depth: Floats, dropped: dict[str, int]) -> None:
    distinct = int(twin_groups(values).max(initial=-1)) + 1
    if distinct < FEWEST_ROWS:
        raise TrainingError(
            f"Validation needs at least {FEWEST_ROWS} rows with different features, and there are "
            f"{distinct}: {len(depth):,} usable rows, {describe_dropped(dropped)}."
        )
    if np.ptp(depth) < 1e-6:
        raise TrainingError(f"Every depth is {depth[0]:g} m, so there is nothing to learn.")
