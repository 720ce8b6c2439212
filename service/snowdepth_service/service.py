"""The app's state: its models, counts and threads, and the chores that keep them current."""

import asyncio
import logging
import threading
from concurrent.futures import Future
from functools import partial

from snowdepth.store.folder import find_folder
from snowdepth.tables.warm_up import warm_up as warm_up_tables
from snowdepth_service.errors import NotReadyError
from snowdepth_service.models.cache import ModelCache, ServedModel
from snowdepth_service.models.catalog import Catalog
from snowdepth_service.models.store_follower import StoreFollower
from snowdepth_service.monitoring.drift import Drift, judge_drift
from snowdepth_service.monitoring.logs import log, log_unless_configured
from snowdepth_service.monitoring.request_counts import RequestCounts
from snowdepth_service.monitoring.row_counts import RowCounts
from snowdepth_service.monitoring.shared_counts import SharedCounts
from snowdepth_service.scheduling.batching import Batcher
from snowdepth_service.scheduling.thread_pools import ThreadPools
from snowdepth_service.settings import Settings

_CHORE_SECONDS = 0.5


class Service:
    """It belongs to no event loop, as TestClient may make a new one for each request."""

    def __init__(self, settings: Settings, shared: SharedCounts | None = None) -> None:
        self.settings = settings
        self.shared = shared = shared or SharedCounts()
        self.folder = find_folder(settings.models_dir, may_be_stale=True)
        self.store = StoreFollower(self.folder.mirror) if self.folder.mirror else None
        self.requests = RequestCounts(shared)
        self.pools = ThreadPools(settings)
        self.batcher = Batcher()
        self.map_places = threading.Semaphore(settings.max_maps)
        new_counts = partial(RowCounts, shared=shared, window_seconds=settings.drift_seconds)
        self.catalog = Catalog(self.folder, ModelCache(self.folder, new_counts))
        self.warm = False
        self.warming: Future[None] = Future()
        self.warming.set_running_or_notify_cancel()  # so that a caller who leaves cannot cancel it
        self._warmed = shared.sheet("warmed", 1)
        self._stopping: threading.Event | None = None
        self._last_failure = ""

    def start(self) -> None:
        """Warm up and follow the model folder, unless that is under way."""
        if not self._stopping:
            log_unless_configured(everything=self.settings.access_log)
            self._stopping = threading.Event()
            for task in (self._do_chores, *([self.store.follow] if self.store else [])):
                threading.Thread(target=task, args=[self._stopping], daemon=True).start()

    def stop(self) -> None:
        if self._stopping:
            self._stopping.set()
            self._stopping = None

    async def until_warm(self) -> None:
        await asyncio.wrap_future(self.warming)

    def was_warm(self) -> bool:
        """Whether this worker, or one whose place it takes, has finished warming up."""
        return bool(self._warmed[0])

    def require_ready(self) -> None:
        # A probe reaches any one worker, and speaks for them all. It needs no key, so no name.
        if self.shared.totals("warmed", 1)[""][0] < self.shared.workers:
            raise NotReadyError("The service is warming up.")
        listing = self.catalog.listing
        if not listing.current:
            raise NotReadyError("No model can be used. /models and the log say why.")
        if listing.default and listing.default not in listing.current:
            raise NotReadyError("The default model cannot be used. /predict and the log say why.")

    def drift(self, served: ServedModel) -> Drift:
        statuses, bins = served.counts.recent()
        return judge_drift(served.model.manifest, statuses, bins, self.settings.drift_seconds)

    def _do_chores(self, stopping: threading.Event) -> None:
        if not self.warming.done():
            self._warm_up()
        while not stopping.wait(_CHORE_SECONDS) and threading.main_thread().is_alive():
            self._keep_up()

    def _warm_up(self) -> None:
        try:
            self._keep_up()
            warm_up_tables()
        except Exception as error:
            log("cannot warm up", logging.ERROR, error)
            self.warming.set_exception(error)
            return
        self.warm, self._warmed[0] = True, 1
        self.warming.set_result(None)
        log("warm", models=len(self.catalog.listing.current))

    def _keep_up(self) -> None:
        """Whatever goes wrong here, requests go on being answered."""
        try:
            self.catalog.refresh()
            self.pools.tidy()
            self._last_failure = ""
        except Exception as error:
            if repr(error) != self._last_failure and not _program_ends():
                log("cannot follow the model folder", logging.ERROR, error)
            self._last_failure = repr(error)


def _program_ends() -> bool:
    """As Python exits, it shuts the catalog's executor a moment before the main thread ends."""
    main = threading.main_thread()
    main.join(_CHORE_SECONDS)
    return not main.is_alive()
