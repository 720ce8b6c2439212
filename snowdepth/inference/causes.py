"""Why rows get no depth, and a summary of that for a whole table or map."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from snowdepth.arrays import Array
from snowdepth.features.derivations import is_phase
from snowdepth.inference.manifest import ColumnSummary
from snowdepth.wording import option

# A summary names the commonest causes until they cover this share of the rows, but only so many.
_MOST_ROWS, _MOST_CAUSES = 0.8, 3


class Cause(IntEnum):
    NONE = 0
    # Of one feature.
    MISSING = 1
    INVALID = 2
    BEYOND_RANGE = 3
    RARE = 4
    COMBINATION = 5
    # Of the whole row.
    EMPTY = 6
    OTHER_PAIR = 7
    OTHER_COMPONENT = 8
    PHASE_JUMP = 9
    FAR = 10


_CLAUSES = {
    Cause.MISSING: "{name} is missing",
    Cause.INVALID: "{name} has an impossible value",
    Cause.BEYOND_RANGE: "{name} is beyond its training range of {range}",
    Cause.RARE: "{name} has a value that is rare in the training data",
    Cause.COMBINATION: "only the combination of values is new, with {name} the least usual",
    Cause.EMPTY: "every feature is missing",
    Cause.OTHER_PAIR: "the scene_* columns name another pair than the model's",
    Cause.OTHER_COMPONENT: "the connected component held no training rows",
    Cause.PHASE_JUMP: "the phase jumps nearby, as between connected components",
    Cause.FAR: "the place is too far from the training ground",
}
_UNLIKE = (Cause.BEYOND_RANGE, Cause.RARE, Cause.COMBINATION)


def with_unit(number: float, feature: ColumnSummary, digits: int = 4) -> str:
    unit = f" {feature.unit}" if feature.unit in ("m", "rad") else ""
    return f"{number:.{digits}g}{unit}"


def training_range(feature: ColumnSummary, digits: int = 4) -> str:
    return f"{feature.min:.{digits}g} to {with_unit(feature.max, feature, digits)}"


def clause(cause: Cause, feature: ColumnSummary) -> str:
    return _CLAUSES[cause].format(name=feature.name, range=training_range(feature))


def describe_withheld(
    counts: Array, features: Sequence[ColumnSummary], total: int, noun: str = "row"
) -> str:
    """What caused most of it, and what to do. `counts` is (causes, features), or 0 for none."""
    if not (withheld := int(np.sum(counts))):
        return ""
    clauses, advice, covered = [], [], 0
    for at in np.argsort(-counts, axis=None, kind="stable")[:_MOST_CAUSES].tolist():
        cause, feature = Cause(at // len(features)), features[at % len(features)]
        count = int(counts.flat[at])
        share = "" if count == withheld else f" ({_percent(count / withheld)} of them)"
        clauses.append(clause(cause, feature) + share)
        advice.append(_advice(cause, feature.name))
        if (covered := covered + count) >= _MOST_ROWS * withheld:
            break
    if counts[[*_UNLIKE, *range(Cause.OTHER_PAIR, len(Cause))]].any():
        advice.append(f"{option('extrapolate', True)} gives numbers anyway, which may be wrong.")
    which = f"{withheld:,} of {total:,} {noun}s" if total > 1 else f"this {noun}"
    return f"No depth for {which}: {'; '.join(clauses)}. {' '.join(dict.fromkeys(advice))}"


def _percent(share: float) -> str:
    return f"{min(max(share, 0.01), 0.99):.0%}"


def _advice(cause: Cause, name: str) -> str:
    if cause is Cause.BEYOND_RANGE and is_phase(name):
        return "Each interferogram's phase has its own offset, so train a model on this one."
    if cause in _UNLIKE:
        return "Check the units, or train on data that covers such values."
    return {
        Cause.MISSING: "Fill the gaps, or use a model that does without what is missing.",
        Cause.EMPTY: "Fill the gaps, or use a model that does without what is missing.",
        Cause.INVALID: "Check the units and fill values, and that nothing is swapped.",
        Cause.OTHER_PAIR: "Train a model on that pair.",
        Cause.PHASE_JUMP: f"Pass {option('layers', {'connected_component': 'FILE'})}.",
    }.get(cause, "Train with measured depths from there.")
