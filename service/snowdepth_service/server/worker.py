"""One process that answers requests: its start, its chores, and its last seconds."""

import asyncio
import logging
import math
import multiprocessing
import os
import signal
import socket
from contextlib import suppress
from functools import partial

import uvicorn

from snowdepth_service import process_tuning as interpreter
from snowdepth_service.app import create_app
from snowdepth_service.http.middleware import Front
from snowdepth_service.monitoring.logs import log
from snowdepth_service.monitoring.shared_counts import Ledger
from snowdepth_service.scheduling.batching import LoneRows
from snowdepth_service.server.connection_limits import Connection
from snowdepth_service.server.supervisor import BACKLOG
from snowdepth_service.service import Service
from snowdepth_service.settings import Settings

# Longer than a proxy keeps an idle connection (Caddy: 2 minutes), or it would reuse a closing one.
_KEEP_ALIVE_SECONDS = 130


def work(settings: Settings, listener: socket.socket, ledger: Ledger) -> None:
    """Serve until told to stop, then end the process."""
    server = _Server(Service(settings, ledger), listener)
    # Uvicorn raises the signal again once it has drained, which must not count as a failure.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, server.handle_exit)
    server.run([listener.dup()])
    log("stopped")
    # A thread cannot be interrupted, and an ordinary exit would wait for it past the bound.
    os._exit(0)


def _exit_if_failed(chores: asyncio.Task[None]) -> None:
    """Better to be restarted than to stay up and never be ready."""
    if not chores.cancelled() and (error := chores.exception()):
        log("worker failed", logging.ERROR, error)
        os._exit(1)


class _Server(uvicorn.Server):
    def __init__(self, service: Service, listener: socket.socket) -> None:
        self._service = service
        self._listener = listener
        self._connect = partial(
            Connection, lone_rows=LoneRows(service), stall_seconds=service.settings.stall_seconds
        )
        config = uvicorn.Config(
            Front(service, create_app()),
            http=self._connect,  # type: ignore[arg-type]
            interface="asgi3",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            backlog=BACKLOG,
            workers=service.settings.workers,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=service.settings.drain_seconds,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        replacement = self._service.was_warm()
        self._chores = asyncio.create_task(self._do_chores())
        self._chores.add_done_callback(_exit_if_failed)
        if replacement:
            # The others carry on meanwhile, so no caller need wait for this one.
            await self._service.catalog.warm.wait()
        await super().startup(sockets)

    async def _do_chores(self) -> None:
        interpreter.settle()
        await self._service.warm_up()
        interpreter.settle()  # again, as compiling leaves much garbage
        supervisor = multiprocessing.parent_process()
        while supervisor is None or supervisor.is_alive():
            await asyncio.sleep(0.5)
            await self._service.keep_up()
            self._share_out_connections()
        self.should_exit = True

    def _share_out_connections(self) -> None:
        """One worker often accepts all of a burst, such as a proxy's whole pool.

        Those past its share close after their next reply, and reopen where there is less to do.
        """
        ledger, connections = self._service.ledger, self.server_state.connections
        ledger.sheet("connections", 1)[0] = len(connections)
        share = ledger.totals("connections", 1)[""][0] / self._service.settings.workers
        for connection in list(connections)[math.ceil(share * 1.1) :]:
            connection.retire(within=0)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log("draining", requests=len(self.server_state.tasks))
        self.server_state.lame_duck = True
        for server in self.servers:
            server.close()
        # Callers in the kernel's queue have connected, and closing the socket would reset them.
        queued = []
        self._listener.setblocking(False)
        with self._listener, suppress(OSError):
            while True:
                queued.append(self._listener.accept()[0])
        connect = partial(self._connect, self.config, self.server_state, {})
        for caller in queued:
            with suppress(OSError):
                await asyncio.get_running_loop().connect_accepted_socket(connect, caller)
        await super().shutdown(sockets)
