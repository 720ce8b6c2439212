"""Adding up a season's pairs: the pixels, the left-out stations, and what is known of the air."""

from collections.abc import Callable, Sequence
from typing import IO

import numpy as np

from snowdepth.arrays import Array
from snowdepth.retrieval.air import half_width, summed_freedom
from snowdepth.retrieval.method import Reason
from snowdepth.retrieval.pair import ReferencedPair
from snowdepth.retrieval.referencing import Change
from snowdepth.retrieval.season_picture import Curves
from snowdepth.retrieval.skill import Skill, judge_skill


def season_freedom(pairs: Sequence[ReferencedPair]) -> float:
    """Each pair's stations tell something new, but the prior is the same for all."""
    references = [each.reference for each in pairs if each.reference.components]
    least = min((each.freedom for each in references), default=1.0)
    if not (references and all(each.station_freedom for each in references)):
        return least
    variances = [each.typical_variance for each in references]
    return max(least, summed_freedom(variances, [each.station_freedom for each in references]))


def add_to_sum(scratch: IO[bytes], change: Change, lost: Array, *, is_first: bool) -> Change:
    """The sums so far are on disk, a window after a window, so that memory does not grow."""
    total, place = np.array(change, np.float32), scratch.tell()
    newly = change.reasons
    if not is_first:
        before = np.frombuffer(scratch.read(total.nbytes), np.float32).reshape(3, -1)
        newly = np.where(before[2] == 0, newly, 0)
        total[2] = newly
        total += before
    lost += np.bincount(newly, minlength=len(Reason))
    scratch.seek(place)
    scratch.write(total.data)
    return Change(total[0], total[1], total[2].astype(np.uint8))


def left_out_sums(pairs: list[ReferencedPair]) -> tuple[Curves, Skill, Array]:
    """And for each date, the variance that stations which always err one way give the offset."""

    def summed(part: Callable[[ReferencedPair], Array]) -> Array:
        return np.cumsum([part(each) for each in pairs], axis=0)

    measured, retrieved = summed(lambda x: x.measured), summed(lambda x: x.left_out.change.swe)
    freedoms = np.array([[season_freedom(pairs[: step + 1])] for step in range(len(pairs))])
    variance = summed(lambda each: each.left_out.change.variance)
    half, count = half_width(variance, freedoms), np.isfinite(retrieved).sum(axis=1)
    excess = np.nansum((retrieved - measured) ** 2 - 2 * variance, axis=1).clip(0)  # 2: chance
    no_radar = summed(lambda each: each.left_out.no_radar)
    last = (np.maximum(np.isfinite(retrieved).sum(axis=0) - 1, 0), np.arange(measured.shape[1]))
    times = np.array([pairs[0].pair.start, *(each.pair.end for each in pairs)])
    curves = Curves([each.name for each in pairs[0].stations], times, measured, retrieved, half)
    skill = judge_skill(measured[last], retrieved[last], half[last], no_radar[last])
    return curves, skill, excess / np.maximum(count, 1) ** 2
