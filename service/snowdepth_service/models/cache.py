"""The versions that are in memory, and those that would not load."""

import itertools
import logging
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from snowdepth.arrays import Values
from snowdepth.errors import DamagedModelError
from snowdepth.inference.manifest import Manifest
from snowdepth.inference.model import Model
from snowdepth.store.folder import ModelFolder, open_version
from snowdepth_service.monitoring.logs import log
from snowdepth_service.monitoring.row_counts import RowCounts
from snowdepth_service.monitoring.row_counts import warm_up as warm_up_counts

# Versions kept beyond the current ones, for callers who ask for NAME@VERSION.
SPARE_VERSIONS = 4
# A model that takes longer over one row is never run on the event loop.
_QUICK_SECONDS = 0.0005
# A failure may have been the machine's, such as a lack of file handles, and not the version's.
_RETRY_SECONDS = 60

Stamp = frozenset[tuple[str, int, int]]
uses = itertools.count()


class ServedModel:
    """A warm model. A request keeps the one that it started with, whatever is swapped meanwhile."""

    def __init__(self, model: Model, counts: RowCounts, stamp: Stamp) -> None:
        self.model, self.counts, self.stamp = model, counts, stamp
        self.reference = model.manifest.reference
        self.headers = [
            (b"x-model", model.name.encode()),
            (b"x-model-version", b"%d" % model.version),
        ]
        self.last_use = next(uses)
        model.warm_up()
        warm_up_counts()
        self.example = model.example()
        row = np.array([[value] for value in self.example.values()])
        self.quick = any(self._seconds_for(row) < _QUICK_SECONDS for _ in range(10))

    def _seconds_for(self, row: Values) -> float:
        started = time.perf_counter()
        self.model.answer(row)
        return time.perf_counter() - started


class _Fault(NamedTuple):
    message: str
    stamp: Stamp
    time: float


class ModelCache:
    """For one thread only. Both tables are keyed by a version's folder."""

    def __init__(self, folder: ModelFolder, new_counts: Callable[[Manifest], RowCounts]) -> None:
        self._folder = folder
        self._new_counts = new_counts
        self.served: dict[Path, ServedModel] = {}
        self._faults: dict[Path, _Fault] = {}

    def open(self, name: str, version: int) -> ServedModel:
        """Reads the files only if they changed: a version copied in by hand arrives bit by bit."""
        path = self._folder.model_path(name) / str(version)
        stamp, served, fault = _stamp(path), self.served.get(path), self._faults.get(path)
        if served and served.stamp == stamp:
            return served
        if fault and fault.stamp == stamp and time.monotonic() < fault.time + _RETRY_SECONDS:
            raise DamagedModelError(fault.message)
        try:
            model = open_version(path)
            served = self.served[path] = ServedModel(model, self._new_counts(model.manifest), stamp)
        except Exception as error:  # an imported pickle can raise anything
            known = isinstance(error, DamagedModelError)
            message = str(error) if known else f"{name}@{version} failed to load. See the log."
            if not (fault and fault.message == message):
                log("damaged version", logging.ERROR, None if known else error, error=message)
            self._faults[path] = _Fault(message, stamp, time.monotonic())
            raise DamagedModelError(message) from error
        self._faults.pop(path, None)
        return served

    def damaged(self) -> dict[str, str]:
        return {f"{at.parent.name}@{at.name}": fault.message for at, fault in self._faults.items()}

    def prune(self, current: Collection[ServedModel]) -> None:
        """Forget what has left the disk, and the spare versions that were used longest ago."""
        self._faults = {path: fault for path, fault in self._faults.items() if path.exists()}
        spare = [path for path, served in self.served.items() if served not in current]
        spare.sort(key=lambda path: -self.served[path].last_use)
        for rank, path in enumerate(spare):
            if rank >= SPARE_VERSIONS or self.served[path].stamp != _stamp(path):
                del self.served[path]


def _stamp(path: Path) -> Stamp:
    try:
        files = {file.name: file.stat() for file in path.iterdir()}
    except OSError:
        return frozenset()
    return frozenset((name, file.st_size, file.st_ctime_ns) for name, file in files.items())
