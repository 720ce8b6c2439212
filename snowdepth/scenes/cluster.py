"""The same windows, on the workers of a Dask scheduler."""

import asyncio
import logging
import pickle
import secrets
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from rasterio.env import get_gdal_config, set_gdal_config
from rasterio.windows import Window

from snowdepth.errors import MissingExtraError
from snowdepth.scenes.errors import ClusterError, SceneError
from snowdepth.threads import Result, in_order
from snowdepth.wording import option

try:
    import distributed
except ImportError as error:
    raise MissingExtraError(f"Mapping with {option('scheduler')}", "dask") from error

_CONNECT_SECONDS = 10
# An autoscaling cluster needs a while to start its first worker.
_WORKER_SECONDS = 120
# A lost connection, or a worker whose snowdepth is absent or of another version.
_FAILURES = (OSError, CancelledError, distributed.KilledWorker, ImportError, AttributeError)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Dask logs a traceback when a client is closed while it looks for a lost scheduler."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


logging.getLogger("distributed.client").addFilter(_is_worth_logging)


class _Job(distributed.WorkerPlugin):
    """The scheduler sends a plugin to each worker once, also to one that joins later.

    Scattered data would be lost with the worker that held it.
    """

    def __init__(self, work: Callable[[Window], object]) -> None:
        # As bytes, so that the scheduler passes the model on without building it.
        self._pickled = pickle.dumps(work)
        self._cache_bytes = get_gdal_config("GDAL_CACHEMAX")

    def setup(self, worker: distributed.Worker) -> None:
        set_gdal_config("GDAL_CACHEMAX", self._cache_bytes)
        self.work = pickle.loads(self._pickled)


def _run(job: str, window: Window) -> Any:
    plugin: Any = distributed.get_worker().plugins[job]
    try:
        return plugin.work(window)
    except SceneError as error:
        message = f"On a Dask worker: {error}"
    # Raised out here, since GDAL's error, which it would carry along, cannot be pickled.
    raise ClusterError(message)


@contextmanager
def on_cluster(
    address: str, work: Callable[[Window], Result], windows: Sequence[Window]
) -> Iterator[Iterator[Result]]:
    """Dask runs a lost worker's windows again on the others."""
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    job = f"snowdepth-{secrets.token_hex(6)}"

    def results() -> Iterator[Result]:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            client.register_plugin(_Job(work), name=job)
            yield from in_order(
                lambda window: client.submit(_run, job, window, pure=False),
                windows,
                lambda: 3 * max(1, sum(client.nthreads().values())),
            )
        except _FAILURES as error:
            raise ClusterError(
                f"The Dask cluster at {address} could not make the map. It needs a live scheduler, "
                f"and workers with this version of snowdepth. Dask said: {error}"
            ) from error

    with client:
        try:
            yield results()
        finally:
            if client.status == "running":
                with suppress(OSError, ValueError):  # gone, or the job never reached it
                    client.unregister_worker_plugin(job)
