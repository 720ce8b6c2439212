"""Choose the form of phase to learn from: as it was delivered, or less its own trend.

Taking the trend away removes the offsets and most of the air, but also the snow's own broad
pattern. Least squares on the training rows shows which loss is the smaller.
"""

from collections.abc import Mapping

import numpy as np

from snowdepth.arrays import Array, Floats, Values
from snowdepth.features.checks import limits_of
from snowdepth.features.derivations import COMPONENT, LOCAL_PHASES, MOST_WITHOUT_LOCAL_PHASE, PHASE
from snowdepth.features.quantities import TARGET, identify
from snowdepth.tables.table import Table
from snowdepth.tables.values import read_values
from snowdepth_training.data.folds import make_folds
from snowdepth_training.data.pairs import PHASE_COLUMNS, Interferometry
from snowdepth_training.data.subsample import sample_rows

_FEWEST_ROWS, _MOST_ROWS = 20, 20_000
# A tilt in the errors costs little within a narrow strip, so it is judged this far beyond it.
_HORIZON = 4000  # m


def choose_phase(
    table: Table,
    features: tuple[str, ...],
    about: Interferometry,
    depth: Floats,
    metres: Floats | None,
) -> tuple[tuple[str, ...], dict[str, str]]:
    """The features with one form of phase, and why each other column about phase is left out."""
    if PHASE not in features:
        return features, {}
    local = [
        each.name
        for each in LOCAL_PHASES
        if each.name in features
        and np.isnan(about.columns[each.name]).mean() <= MOST_WITHOUT_LOCAL_PHASE
    ]
    # Wrapped phase would bring the offset and the air back in.
    others = tuple(name for name in features if name not in (*PHASE_COLUMNS, "wrapped_phase"))
    has_one_offset = len(about.scenes) == 1 and len(about.components) <= 1
    forms = (PHASE, *local) if has_one_offset or not local else tuple(local)
    best = forms[0]
    if len(forms) > 1:
        every = np.vstack([read_values(table, (*forms, *others)), depth])
        limits = limits_of((*forms, *others, TARGET))
        usable = ((every >= limits[:, :1]) & (every <= limits[:, 1:])).all(axis=0)
        rows = np.flatnonzero(usable if metres is None else usable & ~np.isnan(metres[0]))
        if len(rows := rows[sample_rows(_MOST_ROWS, len(rows))]) >= _FEWEST_ROWS:
            phases = dict(zip(forms, every[:, rows], strict=False))
            places = None if metres is None else metres[:, rows]
            best = _best_form(phases, every[len(forms) : -1, rows], depth[rows], places)
    kept = {PHASE, *others, *(["wrapped_phase"] if best == PHASE else [])}
    chosen = tuple(best if name == PHASE else name for name in features if name in kept)
    return chosen, {
        column: "not a measurement" if name == COMPONENT else f"the phase is taken as {best}"
        for column in table.names
        if (name := identify(column)[0]) in features and name not in chosen
    }


def _best_form(
    phases: Mapping[str, Floats], others: Values, depth: Floats, places: Floats | None
) -> str:
    """The raw phase must beat the best local phase, also when the tilt of its errors is counted."""
    values = {name: np.vstack([phase, others]) for name, phase in phases.items()}
    fold = make_folds(next(iter(values.values())), depth, places).of_row
    errors = {name: _held_out_errors(each, depth, fold) for name, each in values.items()}
    local = min((name for name in errors if name != PHASE), key=lambda n: np.mean(errors[n] ** 2))
    if PHASE not in phases or places is None:
        return local

    def far_error(name: str) -> float:
        tilt = _least_squares(places, errors[name])[:2]
        return float(np.mean(errors[name] ** 2) + _HORIZON**2 * (tilt @ tilt))

    is_better = np.mean(errors[PHASE] ** 2) < np.mean(errors[local] ** 2)
    return PHASE if is_better and far_error(PHASE) < far_error(local) else local


def _held_out_errors(values: Values, depth: Floats, fold: Array) -> Floats:
    errors = np.empty(len(depth))
    for held in (fold == each for each in range(fold.max() + 1)):
        weights = _least_squares(values[:, ~held], depth[~held])
        errors[held] = weights[:-1] @ values[:, held] + weights[-1] - depth[held]
    return errors


def _least_squares(values: Values, target: Floats) -> Floats:
    """A weight for each feature, and then the constant."""
    centre = values.mean(axis=1)
    weights = np.linalg.lstsq(values.T - centre, target - target.mean())[0]
    return np.append(weights, target.mean() - weights @ centre)
