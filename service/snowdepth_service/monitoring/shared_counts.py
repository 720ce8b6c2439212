"""Counts that add up over the workers, and outlive any one of them.

A sheet is a named array. Each worker writes only its own copy, and only from its event loop, so
nothing is locked. Copies are files mapped into memory, which a replacement worker carries on.
"""

import logging
import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from snowdepth.arrays import Floats
from snowdepth_service.monitoring.logs import log


class Ledger:
    def __init__(self, folder: Path | None, worker: int) -> None:
        """With no folder there is one worker, and its sheets are plain memory."""
        self._folder = folder
        self._worker = worker
        self._sheets: dict[str, Floats] = {}

    def sheet(self, name: str, size: int) -> Floats:
        """This worker's copy, which starts at zero. A name always has the same size."""
        if name not in self._sheets:
            self._sheets[name] = np.zeros(size)
            if path := self._path(name):
                try:
                    # Written out in full, as touching a hole in a full disk would be a crash.
                    with path.open("ab") as file:
                        file.write(bytes(8 * size - file.tell()))
                    self._sheets[name] = np.asarray(np.memmap(path, np.float64, "r+"))
                except OSError as error:
                    log("counts cannot be shared", logging.ERROR, sheet=name, error=str(error))
        return self._sheets[name]

    def own(self, prefix: str) -> dict[str, Floats]:
        return {name: sheet for name, sheet in self._sheets.items() if name.startswith(prefix)}

    def copies(self, prefix: str, size: int) -> dict[str, list[Floats]]:
        """Every worker's copy of each sheet whose name starts so, by the rest of its name."""
        found = {name: [sheet] for name, sheet in self.own(prefix).items()}
        for path in self._folder.glob(f"{quote(prefix, safe='')}*") if self._folder else ():
            name = unquote(path.stem)
            if name not in self._sheets or path != self._path(name):
                # Its owner may be making it or dropping it just now.
                with suppress(FileNotFoundError):
                    if len(content := path.read_bytes()) == 8 * size:
                        found.setdefault(name, []).append(np.frombuffer(content))
        return {name.removeprefix(prefix): found[name] for name in sorted(found)}

    def totals(self, prefix: str, size: int) -> dict[str, Floats]:
        return {name: np.sum(each, axis=0) for name, each in self.copies(prefix, size).items()}

    def drop(self, name: str) -> None:
        del self._sheets[name]
        if path := self._path(name):
            path.unlink(missing_ok=True)

    def touch(self) -> None:
        """Systems delete temporary files that look unused, and mapped writes leave no date."""
        for path in filter(None, map(self._path, self._sheets)):
            with suppress(OSError):
                os.utime(path)

    def _path(self, name: str) -> Path | None:
        return self._folder and self._folder / f"{quote(name, safe='')}.{self._worker}"
