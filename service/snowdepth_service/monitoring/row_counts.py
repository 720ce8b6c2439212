"""Counts of the rows that a model was asked about: by status, and by each feature's bin."""

import time
import zlib

import numpy as np

from snowdepth.answers import Status, by_status
from snowdepth.arrays import Array, Floats, Values
from snowdepth.inference.manifest import Manifest
from snowdepth.kernels.jit import kernel
from snowdepth_service.monitoring.shared_counts import SharedCounts

# The window moves in this many steps. Each is a line of the sheet: its number, then the counts.
_STEPS = 12
_STATUSES, _OUTSIDE = len(Status), int(Status.OUTSIDE)


class RowCounts:
    """Counts are one array: the four statuses, then a run of bins for each feature."""

    def __init__(self, manifest: Manifest, shared: SharedCounts, window_seconds: float) -> None:
        edges = [feature.histogram.edges for feature in manifest.features]
        self._edges = np.full((len(edges), max(map(len, edges))), np.inf)
        for padded, given in zip(self._edges, edges, strict=True):
            padded[: len(given)] = given
        self._width = 1 + _STATUSES + self._edges.size + len(edges)
        self._shared = shared
        self._name = manifest.name
        # A version that is deleted and trained again keeps its number but not its bins.
        contents = zlib.crc32(manifest.model_dump_json().encode())
        self._sheet = f"recent {manifest.name}@{manifest.version} {contents:08x}"
        self._step_seconds = window_seconds / _STEPS
        self._step = -1.0

    def count(self, values: Values, status: Array) -> Floats:
        """Safe on any thread."""
        return _count(values, status, self._edges)

    def add(self, counts: Floats) -> None:
        """Only on the event loop."""
        if (step := time.monotonic() // self._step_seconds) != self._step:
            self._begin(step)
        _add(counts, self._line, self._rows)

    def _begin(self, step: float) -> None:
        self._drop_expired()
        sheet = self._shared.sheet(self._sheet, _STEPS * self._width)
        line = sheet.reshape(_STEPS, -1)[int(step) % _STEPS]
        if line[0] != step:
            line[1:] = 0
            line[0] = step
        self._step, self._line = step, line[1:]
        self._rows = self._shared.sheet(f"rows {self._name}", _STATUSES)

    def _drop_expired(self) -> None:
        """Of any version, to make room."""
        for name, sheet in self._shared.own("recent ").items():
            if not _in_window(sheet.reshape(_STEPS, -1), self._step_seconds).any():
                self._shared.drop(name)

    def recent(self) -> tuple[Floats, Floats]:
        """All workers' counts within the window: by status, and by feature and bin."""
        copies = self._shared.copies(self._sheet, _STEPS * self._width).get("", [])
        lines = np.reshape(copies, (-1, self._width))
        total = lines[_in_window(lines, self._step_seconds), 1:].sum(axis=0)
        return total[:_STATUSES], total[_STATUSES:].reshape(len(self._edges), -1)


def warm_up() -> None:
    """Compile or load the kernels now, so that no caller waits for them."""
    counts = _count(np.empty((1, 0)), np.empty(0, np.uint8), np.zeros((1, 1)))
    _add(counts, np.zeros_like(counts), np.zeros(_STATUSES))


def rows_by_model(shared: SharedCounts) -> dict[str, dict[str, int]]:
    """Since the service started, over all of a name's versions."""
    return {name: by_status(counts) for name, counts in shared.totals("rows ", _STATUSES).items()}


def _in_window(lines: Floats, step_seconds: float) -> Array:
    return lines[:, 0] > time.monotonic() // step_seconds - _STEPS


@kernel
def _count(values: Values, status: Array, edges: Floats) -> Floats:
    features, bounds = edges.shape
    counts = np.zeros(_STATUSES + features * (bounds + 1))
    usable = 0
    for code in range(_STATUSES):
        rows = 0
        for row in range(len(status)):
            rows += status[row] == code
        counts[code] = rows
        usable += rows * (code <= _OUTSIDE)
    # Counting the rows above each edge has no branch and no scattered write, so it vectorises.
    for feature in range(features):
        first, column = _STATUSES + feature * (bounds + 1), values[feature]
        counts[first] = usable
        for bound in range(bounds):
            edge, above = edges[feature, bound], 0
            for row in range(len(status)):
                above += (column[row] > edge) & (status[row] <= _OUTSIDE)
            counts[first + bound] -= above
            counts[first + bound + 1] = above
    return counts


@kernel
def _add(counts: Floats, recent: Floats, rows: Floats) -> None:
    for index in range(len(counts)):
        recent[index] += counts[index]
    for code in range(_STATUSES):
        rows[code] += counts[code]
