"""The parts of one worker, put together."""

import logging
import time
from functools import partial

from snowdepth.tables.warm_up import warm_up as warm_up_tables
from snowdepth_service.http.api_keys import Keys
from snowdepth_service.http.errors import NotReadyError
from snowdepth_service.models.cache import Loaded, Served
from snowdepth_service.models.catalog import Catalog
from snowdepth_service.monitoring.drift import Drift, judge_drift
from snowdepth_service.monitoring.logs import log
from snowdepth_service.monitoring.request_counts import Traffic
from snowdepth_service.monitoring.row_counts import Tally, drop_expired
from snowdepth_service.monitoring.shared_counts import Ledger
from snowdepth_service.scheduling.thread_pools import Workload
from snowdepth_service.settings import Settings

_HOUSEKEEPING_SECONDS = 60


class Service:
    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self.settings = settings
        self.ledger = ledger
        self.keys = Keys(settings.api_keys)
        self.traffic = Traffic(ledger)
        self.workload = Workload(settings)
        new_tally = partial(Tally, ledger=ledger, window_seconds=settings.drift_seconds)
        self.catalog = Catalog(settings.folder, Loaded(settings.folder, new_tally))
        self._warmed = ledger.sheet("warmed", 1)
        self._all_warm = False
        self._housekept = time.monotonic()
        self._last_failure = ""

    def was_warm(self) -> bool:
        """Whether this worker, or one whose place it takes, has finished warming up."""
        return bool(self._warmed[0])

    async def warm_up(self) -> None:
        await self.keep_up()
        await self.catalog.on_thread(warm_up_tables)
        self.catalog.warm.set()
        self._warmed[0] = 1
        log("warm", models=len(self.catalog.listing.current))

    async def keep_up(self) -> None:
        """The chores. Whatever goes wrong in them, requests go on being answered."""
        try:
            await self.catalog.refresh()
            await self.workload.tidy()
            if time.monotonic() > self._housekept + _HOUSEKEEPING_SECONDS:
                self._housekept = time.monotonic()
                drop_expired(self.ledger, self.settings.drift_seconds)
                self.ledger.touch()
            self._last_failure = ""
        except Exception as error:
            if repr(error) != self._last_failure:
                log("cannot follow the model folder", logging.ERROR, error)
            self._last_failure = repr(error)

    def can_run_inline(self, served: Served) -> bool:
        """Until the service is warm, even a small job may have to wait for the compiler."""
        return served.quick and self.catalog.warm.is_set()

    def require_ready(self) -> None:
        # A probe reaches any one worker, and speaks for them all.
        if not self._all_warm:
            self._all_warm = self.ledger.totals("warmed", 1)[""][0] >= self.settings.workers
        if not self._all_warm:
            raise NotReadyError("The service is warming up.")
        if not self.catalog.listing.current:
            raise NotReadyError("No model can be used. /models and the log say why.")

    def drift(self, served: Served) -> Drift:
        statuses, bins = served.tally.recent()
        return judge_drift(served.model.manifest, statuses, bins, self.settings.drift_seconds)
