"""Keeps the mirror of a bucket current, on a thread of its own so that no request waits for it."""

import logging
import threading
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from snowdepth_service.monitoring.logs import log

if TYPE_CHECKING:
    from snowdepth.store.mirror import Mirror

_POLL_SECONDS = 3
_STALE_SECONDS = 15


class StoreHealth(BaseModel):
    up: bool = Field(description="False while the object store fails or is slow")
    sync_age_seconds: float | None = Field(description="Since the models last matched the store")


class StoreFollower:
    def __init__(self, mirror: "Mirror") -> None:
        self._mirror = mirror
        self._failing = False

    def health(self) -> StoreHealth:
        age = self._mirror.age()
        up = not self._failing and age is not None and age < _STALE_SECONDS
        return StoreHealth(up=up, sync_age_seconds=age)

    def follow(self, stopping: threading.Event) -> None:
        while not stopping.is_set() and threading.main_thread().is_alive():
            try:
                self._mirror.sync()
            except Exception as error:  # whatever goes wrong, the next try may not
                if not self._failing:
                    log("cannot follow the store", logging.ERROR, error=str(error))
                self._failing = True
            else:
                if self._failing:
                    log("following the store again")
                self._failing = False
            stopping.wait(_POLL_SECONDS)
