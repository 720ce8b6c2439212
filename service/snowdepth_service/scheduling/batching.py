"""Small requests that arrive together share one call to the model.

No timer runs: a batch is whatever was read in one turn of the event loop.
"""

import asyncio

import numpy as np

from snowdepth.answers import Answers
from snowdepth.arrays import Values
from snowdepth_service.models.cache import ServedModel


class _Batch:
    __slots__ = ("answers", "parts", "rows")

    def __init__(self) -> None:
        self.parts: list[Values] = []
        self.rows = 0
        self.answers: Answers | None = None


class Batcher:
    def __init__(self) -> None:
        self._open: dict[object, _Batch] = {}

    async def answer(self, served: ServedModel, values: Values, extrapolate: bool) -> Answers:
        key = (served, extrapolate, asyncio.get_running_loop())
        batch = self._open.get(key) or self._open.setdefault(key, _Batch())
        start = batch.rows
        batch.rows = stop = start + values.shape[1]
        batch.parts.append(values)
        await asyncio.sleep(0)
        alone = len(batch.parts) == 1
        if batch.answers is None:  # the first to wake answers for all
            if self._open.get(key) is batch:
                del self._open[key]
            values = values if alone else np.concatenate(batch.parts, axis=1)
            batch.answers = served.model.answer(values, extrapolate=extrapolate)
            served.counts.add(served.counts.count(values, batch.answers.status))
        return batch.answers if alone else batch.answers.rows(start, stop)
