"""Counts that add up over the workers, and outlive any one of them.

A sheet is a named array. Each worker writes only its own copy, so nothing is locked. Its copies lie
in one block of shared memory, which has no name on any disk, and which its replacement carries on.
"""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from snowdepth.arrays import Floats
from snowdepth_service.monitoring.logs import log

# A version with four features takes 4 KiB, for as long as it has rows in the drift window.
BLOCK_BYTES = 8 * 2**20
_ENTRIES = 2048
_ENTRY = np.dtype([("name", "S136"), ("start", np.int64), ("stop", np.int64)])


class _Block:
    """An index, and then the sheets. An entry with no name is free."""

    def __init__(self, memory: Any) -> None:
        self.index = np.frombuffer(memory, _ENTRY, _ENTRIES)
        self.counts = np.frombuffer(memory, np.float64, offset=self.index.nbytes)

    def sheets(self, prefix: str) -> dict[str, Floats]:
        entries = self.index[np.strings.startswith(self.index["name"], prefix.encode())]
        return {name.decode(): self.counts[start:stop] for name, start, stop in entries.tolist()}

    def add(self, name: str, size: int) -> Floats | None:
        """A sheet of zeros in the first gap that holds it, if there is one."""
        free = self.index["name"] == b""
        used = np.sort(self.index[~free], order="start")
        starts = np.append(0, used["stop"])
        fitting = starts[np.append(used["start"], len(self.counts)) - starts >= size]
        if not (free.any() and len(fitting)):
            return None
        entry, start = self.index[free.argmax()], fitting[0]
        self.counts[start : start + size] = 0
        entry["start"], entry["stop"] = start, start + size
        entry["name"] = name.encode()  # last, as other workers may be reading
        return self.counts[start : start + size]


class SharedCounts:
    def __init__(self, memory: Sequence[Any] = (), worker: int = 0) -> None:
        """`memory` has BLOCK_BYTES for each worker. With none, this worker is the only one."""
        self._blocks = [_Block(each) for each in memory or [np.zeros(BLOCK_BYTES, np.uint8)]]
        self._own = self._blocks[worker]
        self.workers = len(self._blocks)

    def sheet(self, name: str, size: int) -> Floats:
        """This worker's copy, which starts at zero. A name always has the same size."""
        if (sheet := self.own(name).get(name)) is None:
            sheet = self._own.add(name, size)
        if sheet is None:
            log("no room for counts", logging.ERROR, sheet=name)
            return np.zeros(size)
        return sheet

    def own(self, prefix: str) -> dict[str, Floats]:
        return self._own.sheets(prefix)

    def copies(self, prefix: str, size: int) -> dict[str, list[Floats]]:
        """Every worker's copy of each sheet whose name starts so, by the rest of its name."""
        found: dict[str, list[Floats]] = {}
        for block in self._blocks:
            for name, sheet in block.sheets(prefix).items():
                if len(sheet) == size:  # its owner may be reusing the entry just now
                    found.setdefault(name.removeprefix(prefix), []).append(sheet)
        return dict(sorted(found.items()))

    def totals(self, prefix: str, size: int) -> dict[str, Floats]:
        return {name: np.sum(each, axis=0) for name, each in self.copies(prefix, size).items()}

    def drop(self, name: str) -> None:
        names = self._own.index["name"]
        names[names == name.encode()] = b""
