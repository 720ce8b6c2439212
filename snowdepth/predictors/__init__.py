"""The numeric forms that a fitted pipeline is exported to: raw features in, metres out.

Each module has an `export` function that gives the arrays to store, and a class that runs them.
"""

from collections.abc import Callable
from typing import TypeAlias

from snowdepth.arrays import Floats, Stored, Values
from snowdepth.predictors.network import Network
from snowdepth.predictors.polynomial import Polynomial
from snowdepth.predictors.stored_arrays import require
from snowdepth.predictors.trees import Trees

Predictor: TypeAlias = Callable[[Values], Floats]

_KINDS: dict[str, Callable[[Stored, int], Predictor]] = {
    "trees": Trees,
    "network": Network,
    "polynomial": Polynomial,
}


def open_predictor(stored: Stored, features: int) -> Predictor:
    """Check an export and make it ready to run. It takes finite values, and may go below zero."""
    kind = str(stored.get("kind"))
    require(kind in _KINDS, f"its kind, {kind!r}, is not known")
    return _KINDS[kind](stored, features)
