"""The worker processes that share the listening socket.

Uvicorn's own supervisor keeps the socket open while its workers drain, and they close it on the
callers in its queue, so both sets of callers would be reset. Nor does it give a replacement the
counts of the worker that died.
"""

import logging
import multiprocessing
import os
import signal
import socket
import time
from collections.abc import Sequence
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from snowdepth.threads import allowed_cores
from snowdepth_service import process_tuning
from snowdepth_service.monitoring.logs import log, start_logging
from snowdepth_service.monitoring.shared_counts import BLOCK_BYTES, SharedCounts
from snowdepth_service.server.listening import url_of
from snowdepth_service.settings import Settings

# What a worker gets, beyond the time for draining, before it is killed.
_EXIT_SECONDS = 1.5


def run(settings: Settings, listener: socket.socket, workers: int, drain_seconds: int) -> None:
    """Serve until SIGTERM or Ctrl-C. A single worker is this process itself."""
    threads = max(1, allowed_cores() // workers)
    start_logging(everything=settings.access_log)
    log(
        "listening",
        url=url_of(listener),
        models_dir=str(settings.models_dir or Path("models").absolute()),
        workers=workers,
        needs_key=bool(settings.api_keys),
    )
    if workers == 1:
        _work(settings, listener, drain_seconds)
    else:
        os.environ["SNOWDEPTH_THREADS"] = str(threads)
        _supervise(settings, listener, workers, drain_seconds)


def _work(
    settings: Settings,
    listener: socket.socket,
    drain_seconds: int,
    memory: Sequence[Any] = (),
    number: int = 0,
) -> None:
    if memory:
        # Ctrl-C reaches the whole group, and it is the supervisor's to act on.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        start_logging(everything=settings.access_log)
    process_tuning.prepare()
    from snowdepth_service.server.worker import work

    work(settings, listener, drain_seconds, SharedCounts(memory, number))


def _supervise(settings: Settings, listener: socket.socket, count: int, drain_seconds: int) -> None:
    spawning = multiprocessing.get_context("spawn")
    memory = [spawning.RawArray("B", BLOCK_BYTES) for _ in range(count)]

    def start(number: int) -> BaseProcess:
        arguments = (settings, listener, drain_seconds, memory, number)
        process = spawning.Process(target=_work, args=arguments)
        process.start()
        return process

    signals: list[int] = []
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda received, _: signals.append(received))
    workers = [start(number) for number in range(count)]
    try:
        while not signals:
            wait([worker.sentinel for worker in workers], timeout=0.1)
            for number, worker in enumerate(workers):
                if not (worker.is_alive() or signals):
                    log("replacing a worker", logging.ERROR, old=worker.pid, exit=worker.exitcode)
                    workers[number] = start(number)
                    time.sleep(0.5)  # one that dies at once must not be restarted in a tight loop
    finally:
        # While any process holds the socket, callers can connect to a queue that nobody reads.
        listener.close()
        for worker in workers:
            worker.terminate()
        deadline = time.monotonic() + drain_seconds + _EXIT_SECONDS
        for worker in workers:
            worker.join(max(0, deadline - time.monotonic()))
            worker.kill()
