"""Dividing rows for validation, so that a row's neighbours and twins are held out with it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field
from sklearn.model_selection import train_test_split

from snowdepth.arrays import Array, Floats, Values
from snowdepth.wording import option
from snowdepth_training.data.blocks import block_numbers, choose_block_size
from snowdepth_training.errors import TrainingError

FOLDS = 10
# Past this, half as many folds measure a model as well, in half the time.
_MANY_ROWS = 50_000
_FEWEST_FOLDS = 3


class Split(BaseModel):
    """A random split. The two methods are those of the two tutorials."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    method: Literal["scikit-learn", "pandas"] = "scikit-learn"
    test_share: float = Field(0.2, ge=0.05, le=0.5)
    seed: int = Field(0, ge=0, lt=2**31)

    def divide(self, rows: int) -> tuple[Array, Array]:
        """The training rows, in shuffled order, and the test rows."""
        every = np.arange(rows)
        if self.method == "pandas":
            drawn = pd.Series(every).sample(frac=1 - self.test_share, random_state=self.seed)
            return drawn.to_numpy(), np.setdiff1d(every, drawn)
        training, test = train_test_split(every, test_size=self.test_share, random_state=self.seed)
        return training, test


@dataclass(frozen=True)
class Folds:
    of_row: Array  # 0 to count - 1
    description: str
    block_size: float | None = None  # m; None for consecutive rows

    @property
    def count(self) -> int:
        return int(self.of_row.max()) + 1


def twin_groups(values: Values) -> Array:
    """A number for each distinct row of features, in order of first appearance."""
    frame = pd.DataFrame(values.T + 0.0)  # adding zero turns -0.0 into 0.0
    groups: Array = frame.groupby(list(frame.columns), sort=False).ngroup().to_numpy()
    return groups


def make_folds(
    values: Values, depth: Floats, metres: Floats | None, block_size: float | None = None
) -> Folds:
    """Spatial blocks if `metres` places the rows, otherwise runs of consecutive rows."""
    twins = twin_groups(values)
    wanted = FOLDS if len(depth) <= _MANY_ROWS else FOLDS // 2
    if metres is None:
        if block_size is not None:
            raise TrainingError(
                f"{option('block_size')} needs coordinates that vary: columns x and y, easting and "
                "northing, or longitude and latitude."
            )
        sizes = np.bincount(twins)
        # A few rows with very many twins must not leave the other folds empty.
        sizes = np.minimum(sizes, max(np.sort(sizes)[-wanted:].min(), len(twins) // (4 * wanted)))
        runs = (np.cumsum(sizes) - sizes) * wanted // sizes.sum()
        of_row = np.unique(runs, return_inverse=True)[1][twins]
        return Folds(of_row, f"{of_row.max() + 1} folds of consecutive rows")

    # Twins in different blocks all go with the first of them.
    anchors = metres[:, np.unique(twins, return_index=True)[1]]
    size = choose_block_size(metres, depth, anchors) if block_size is None else block_size
    if not 1e-3 <= size < 1e9:
        raise TrainingError(
            f"{option('block_size')} must be a length in metres above 0, not {size:g}."
        )
    block = block_numbers(anchors, size)[twins]
    sizes = np.bincount(block)
    if len(sizes) < _FEWEST_FOLDS:
        raise TrainingError(
            f"Blocks of {size:g} m are too large: the rows span {np.ptp(metres[0]):,.0f} by "
            f"{np.ptp(metres[1]):,.0f} m, and must fall in {_FEWEST_FOLDS} blocks or more."
        )
    of_row = _deal(sizes, min(wanted, len(sizes)))[block]
    description = f"{of_row.max() + 1} folds of {len(sizes):,} spatial blocks, {size:g} m wide"
    return Folds(of_row, description, size)


def _deal(sizes: Array, folds: int) -> Array:
    """Each block's fold: the blocks, in a fixed random order, go to the fold with fewest rows."""
    loads, fold_of = [0] * folds, np.empty(len(sizes), np.intp)
    for block in np.random.default_rng(0).permutation(len(sizes)):
        fold_of[block] = lightest = loads.index(min(loads))
        loads[lightest] += int(sizes[block])
    return fold_of


def merge_folds(of_row: Array, count: int) -> Array:
    """Join adjacent folds into at most `count`, numbered from 0, for validation within a fold."""
    present, rank = np.unique(of_row, return_inverse=True)
    merged: Array = rank * min(count, len(present)) // len(present)
    return merged
