"""One process that answers requests: its start, its share of connections, and its last seconds."""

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

from snowdepth_service import process_tuning
from snowdepth_service.app import app_for
from snowdepth_service.monitoring.logs import log
from snowdepth_service.monitoring.shared_counts import SharedCounts
from snowdepth_service.server.connection_limits import LimitedConnection
from snowdepth_service.server.listening import BACKLOG
from snowdepth_service.service import Service
from snowdepth_service.settings import Settings

# Longer than a proxy keeps an idle connection (Caddy: 2 minutes), or it would reuse a closing one.
_KEEP_ALIVE_SECONDS = 130


def work(
    settings: Settings, listener: socket.socket, drain_seconds: int, shared: SharedCounts
) -> None:
    """Serve until told to stop, then end the process."""
    server = _Server(Service(settings, shared), listener, drain_seconds)
    # Uvicorn raises the signal again once it has drained, which must not count as a failure.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, server.handle_exit)
    server.run([listener.dup()])
    log("stopped")
    logging.shutdown()
    # A thread cannot be interrupted, and an ordinary exit would wait for it past the bound.
    os._exit(0)


class _Server(uvicorn.Server):
    def __init__(self, service: Service, listener: socket.socket, drain_seconds: int) -> None:
        self._service = service
        self._listener = listener
        self._connect = partial(LimitedConnection, stall_seconds=service.settings.stall_seconds)
        self._connections = service.shared.sheet("connections", 1)
        self._settled = False
        config = uvicorn.Config(
            app_for(service),
            http=self._connect,  # type: ignore[arg-type]
            ws="none",
            lifespan="off",  # it would hold back the probes until the models are warm
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            backlog=BACKLOG,
            workers=service.shared.workers,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=drain_seconds,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        replacement = self._service.was_warm()
        process_tuning.settle()
        self._service.start()
        if replacement:
            # The others carry on meanwhile, so no caller need wait for this one.
            await self._service.until_warm()
        await super().startup(sockets)

    async def on_tick(self, counter: int) -> bool:
        if not self._settled and self._service.warming.done():
            self._service.warming.result()  # better to fail than to stay up and never be ready
            process_tuning.settle()  # again, as compiling leaves much garbage
            self._settled = True
        if counter % 5 == 0 and (supervisor := multiprocessing.parent_process()):
            self._share_out_connections()
            self.should_exit |= not supervisor.is_alive()
        return await super().on_tick(counter)

    def _share_out_connections(self) -> None:
        """One worker often accepts all of a burst, such as a proxy's whole pool.

        Those past its share close after their next reply, and reopen where there is less to do.
        """
        shared, connections = self._service.shared, self.server_state.connections
        self._connections[0] = len(connections)
        share = shared.totals("connections", 1)[""][0] / shared.workers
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
