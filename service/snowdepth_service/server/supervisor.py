"""The listening socket, and the worker processes that share it."""

import errno
import ipaddress
import logging
import multiprocessing
import os
import signal
import socket
import tempfile
import time
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from snowdepth.errors import SnowdepthError
from snowdepth.threads import allowed_cores
from snowdepth_service import process_tuning as interpreter
from snowdepth_service.monitoring.logs import log, start_logging
from snowdepth_service.settings import Settings

BACKLOG = 2048
# What a worker gets, beyond the time for draining, before it is killed.
_EXIT_SECONDS = 1.5


def listen(host: str, port: int) -> socket.socket:
    """Opened before the slow imports, so that early callers wait and are not refused."""
    host = host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    both = host == "::" and socket.has_dualstack_ipv6()
    try:
        return socket.create_server(
            (host, port), family=family, backlog=BACKLOG, dualstack_ipv6=both
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SnowdepthError(
                f"Port {port} is in use. Stop what is using it, or choose another with --port."
            ) from error
        raise SnowdepthError(f"Cannot listen on {host} port {port}: {error.strerror}.") from error


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def run(settings: Settings, listener: socket.socket) -> None:
    """Serve until SIGTERM or Ctrl-C. A single worker is this process itself."""
    threads = max(1, allowed_cores() // settings.workers)
    start_logging(everything=settings.access_log)
    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    log(
        "listening",
        url=url,
        models_dir=str(settings.folder.path),
        workers=settings.workers,
        needs_key=bool(settings.api_keys),
    )
    if settings.workers == 1:
        _work(settings, listener, None, 0)
        return
    os.environ["SNOWDEPTH_THREADS"] = str(threads)
    with tempfile.TemporaryDirectory(prefix="snowdepth-") as shared:
        _supervise(settings, listener, Path(shared))


def _work(settings: Settings, listener: socket.socket, shared: Path | None, number: int) -> None:
    if shared:
        # Ctrl-C reaches the whole group, and it is the supervisor's to act on.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        start_logging(everything=settings.access_log)
    interpreter.prepare()
    from snowdepth_service.monitoring.shared_counts import Ledger
    from snowdepth_service.server.worker import work

    work(settings, listener, Ledger(shared, number))


def _supervise(settings: Settings, listener: socket.socket, shared: Path) -> None:
    def start(number: int) -> BaseProcess:
        process = multiprocessing.get_context("spawn").Process(
            target=_work, args=(settings, listener, shared, number)
        )
        process.start()
        return process

    signals: list[int] = []
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda received, _: signals.append(received))
    workers = [start(number) for number in range(settings.workers)]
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
        deadline = time.monotonic() + settings.drain_seconds + _EXIT_SECONDS
        for worker in workers:
            worker.join(max(0, deadline - time.monotonic()))
            worker.kill()
