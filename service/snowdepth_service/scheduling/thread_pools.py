"""Where a request's work runs, and how much of it may be in flight.

A few rows run on the event loop. Anything else goes to a thread: in the light pool if it fits that
pool's limits, else in the heavy one, so that small requests never queue behind large ones.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Protocol, TypeVar

from snowdepth.errors import LimitError
from snowdepth.tables.formats import Limits
from snowdepth.threads import allowed_cores
from snowdepth_service.errors import BusyError
from snowdepth_service.process_tuning import release_memory
from snowdepth_service.settings import MIB, Settings

Result = TypeVar("Result")

SMALL_BYTES, _SMALL_EXPANDED_BYTES, _SMALL_ROWS = 4096, MIB // 8, 1024
_LIGHT_BYTES, _LIGHT_EXPANDED_BYTES, _LIGHT_ROWS = MIB, 4 * MIB, 50_000
# The least that a waiting request counts as, which bounds how many can wait.
_LEAST_BYTES = MIB // 4
# What a small body counts as, once it is known to hold a large table.
_EXPANDING_BYTES = 16 * MIB


class Holder(Protocol):
    held: int  # bytes of the work in flight


class ThreadPools:
    def __init__(self, settings: Settings) -> None:
        self.limits = Limits(max_rows=settings.max_rows, max_bytes=settings.max_body_mib * MIB)
        self.small = self._within(_SMALL_ROWS, _SMALL_EXPANDED_BYTES)
        self._light_limits = self._within(_LIGHT_ROWS, _LIGHT_EXPANDED_BYTES)
        self._room = settings.max_work_mib * MIB
        self._held = 0
        self._untidy = False
        self._light = ThreadPoolExecutor(allowed_cores() + 1, thread_name_prefix="light")
        # Each of these already spreads its rows over all cores, and needs many times its body.
        self._heavy = ThreadPoolExecutor(min(2, allowed_cores()), thread_name_prefix="heavy")

    def _within(self, rows: int, size: int) -> Limits:
        rows, size = min(rows, self.limits.max_rows), min(size, self.limits.max_bytes)
        return replace(self.limits, max_rows=rows, max_bytes=size)

    def reserve(self, request: Holder, size: int) -> None:
        """Count a request as at least `size` bytes, or refuse it. One alone always fits."""
        size, others = max(size, _LEAST_BYTES, request.held), self._held - request.held
        if others and size > request.held and others + size > self._room:
            raise BusyError("The service has too much work in flight. Try again shortly.")
        self.hold(request, size)

    def hold(self, request: Holder, size: int) -> None:
        self._held += size - request.held
        request.held = size

    async def run(self, request: Holder, job: Callable[[Limits], Result], size: int) -> Result:
        """Run `job` on a thread. It must raise LimitError early if the body passes its limits."""
        self.reserve(request, size)
        on_thread = asyncio.get_running_loop().run_in_executor
        if size <= _LIGHT_BYTES:
            with suppress(LimitError):
                return await on_thread(self._light, job, self._light_limits)
            self.reserve(request, _EXPANDING_BYTES)
        try:
            return await on_thread(self._heavy, job, self.limits)
        finally:
            self._untidy = True

    def tidy(self) -> None:
        """Once large requests are over, give their memory back to the system."""
        if self._untidy and self._held < 4 * MIB:
            self._untidy = False
            release_memory()
