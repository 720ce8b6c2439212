"""Which version answers for each name. It follows the model folder while the service runs."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from snowdepth.errors import DamagedModelError, UnknownModelError
from snowdepth.store.folder import ModelFolder, unknown_model
from snowdepth_service.errors import NotReadyError
from snowdepth_service.models.cache import ModelCache, ServedModel, uses
from snowdepth_service.monitoring.logs import log

Result = TypeVar("Result")


@dataclass(frozen=True)
class Listing:
    """Replaced whole and never changed, so any thread can read it."""

    current: dict[str, ServedModel] = field(default_factory=dict)
    default: str | None = None
    versions: dict[str, list[int]] = field(default_factory=dict)
    damaged: dict[str, str] = field(default_factory=dict)
    # By whatever a caller may give: NAME, NAME@VERSION, or None for the default.
    by_reference: dict[str | None, ServedModel] = field(default_factory=dict)

    def versions_of(self, served: ServedModel) -> list[int]:
        return sorted({*self.versions.get(served.model.name, ()), served.model.version})


@dataclass(frozen=True)
class _FolderWithout(ModelFolder):
    """The folder as it would be without some versions, so that every worker falls back alike."""

    hidden: frozenset[int]

    def versions(self, name: str) -> list[int]:
        return [version for version in super().versions(name) if version not in self.hidden]


class Catalog:
    """The private methods all run on one thread, which does every load and every swap."""

    def __init__(self, folder: ModelFolder, cache: ModelCache) -> None:
        self.listing = Listing()
        self._folder = folder
        self._cache = cache
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="catalog")
        self._current: dict[str, ServedModel] = {}
        self._default: str | None = None
        self._default_basis: object = None
        self._versions: dict[str, list[int]] = {}
        self._unusable: dict[str, str] = {}

    async def find(self, reference: str | None) -> ServedModel:
        """Looks on the disk too, for an old version or a model that is only a moment old."""
        served = self.listing.by_reference.get(reference)
        served = served or await self.on_thread(self._fetch, reference)
        served.last_use = next(uses)
        return served

    def refresh(self) -> None:
        # One name at a time, so that a caller who waits for a model need not wait for them all.
        for name in self._thread.submit(self._names).result():
            self._thread.submit(self._follow, name).result()
        self._thread.submit(self._settle).result()

    async def on_thread(self, step: Callable[..., Result], *arguments: Any) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, step, *arguments)

    def _names(self) -> list[str]:
        if not self._folder.path.is_dir():
            return []  # a volume that has come unmounted takes no model with it
        names = {*self._folder.names(), *self._versions}
        default = self._folder.chosen_default()
        return sorted(names, key=lambda name: (name != default, name))

    def _fetch(self, reference: str | None) -> ServedModel:
        name, at, _ = (reference or self._default or self._folder.resolve()[0]).partition("@")
        # Some disks ignore case, and each spelling would be loaded as a model of its own.
        if name not in (names := {*self._folder.names(), *self._current}):
            if not reference:
                raise NotReadyError(
                    f"The default model, {name}, is not in the folder. Name another, or run: "
                    "snowdepth models default NAME"
                )
            raise unknown_model(name, names)
        if at:
            served = self._cache.open(*self._folder.resolve(reference))
        else:
            self._follow(name)
            if name not in self._current:
                raise NotReadyError(self._unusable.get(name, f"{name} has just been removed."))
            served = self._current[name]
        self._settle()
        return served

    def _follow(self, name: str) -> None:
        before = self._current.get(name)
        try:
            served = self._best_version(name, before)
        except UnknownModelError:
            for table in (self._current, self._versions, self._unusable):
                table.pop(name, None)
            if before:
                log("model removed", model=before.reference)
            return
        except (DamagedModelError, OSError) as error:
            known = isinstance(error, DamagedModelError)
            message = str(error) if known else f"The folder of {name} cannot be read."
            if self._unusable.get(name) != message:
                log("no version to change to", logging.ERROR, model=name, error=str(error))
            self._unusable[name] = message
            return
        self._unusable.pop(name, None)
        self._current[name] = served
        if served is not before:
            log("serving", model=served.reference)

    def _best_version(self, name: str, before: ServedModel | None) -> ServedModel:
        """The current version or, if that is damaged, the last good one before it."""
        if known := self._folder.versions(name):
            self._versions[name] = known
        version, hidden, faults = self._folder.current(name), set(), []
        while True:
            try:
                return self._cache.open(name, version)
            except DamagedModelError as error:
                faults.append(error)
            if before and before.model.version == version:
                return before  # its files were spoilt after it was loaded
            hidden.add(version)
            if hidden >= set(known):
                raise faults[0]
            home = self._folder.model_path(name).parent
            version = _FolderWithout(home, frozenset(hidden)).current(name)
            if version > max(hidden):
                raise faults[0]  # a version that was rolled back from is not a good one

    def _settle(self) -> None:
        current = dict(sorted(self._current.items()))
        if self._folder.path.is_dir():
            self._cache.prune(current.values())
            self._follow_default([served.reference for served in current.values()])
        by_reference: dict[str | None, ServedModel] = {
            served.reference: served for served in (*self._cache.served.values(), *current.values())
        }
        by_reference.update(current.items())
        if self._default in current:
            by_reference[None] = current[self._default]
        damaged = self._cache.damaged()
        damaged |= {
            name: why for name, why in self._unusable.items() if why not in damaged.values()
        }
        self.listing = Listing(current, self._default, dict(self._versions), damaged, by_reference)

    def _follow_default(self, references: list[str]) -> None:
        # With none chosen, finding the default reads every manifest.
        if (basis := (self._folder.chosen_default(), references)) == self._default_basis:
            return
        self._default_basis = basis
        wanted = self._folder.default()
        # A default that cannot be used does not displace one that can.
        if wanted in self._current or self._default not in self._current:
            if wanted != self._default:
                log("default", model=wanted)
            self._default = wanted
        if self._default and self._default not in self._current:
            log("the default cannot be used", logging.ERROR, model=self._default)
