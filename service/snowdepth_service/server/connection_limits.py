"""What Uvicorn's connections lack: bounds on heads, pipelines and stalls, and a lossless close."""

import asyncio
import time
from collections import deque
from socket import SO_ERROR, SOL_SOCKET
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import (
    STATUS_LINE,
    HttpToolsProtocol,
    RequestResponseCycle,
)

from snowdepth_service.http.context import request_id
from snowdepth_service.http.errors import error_body
from snowdepth_service.scheduling.thread_pools import SMALL_BYTES

MAX_HEAD_BYTES = 65_536
# Requests sent without waiting for an answer, each of which takes memory.
MAX_PIPELINED = 256
# While draining, an idle connection may have a request on its way.
_LAST_CALL_SECONDS = 0.5
# Closing with input unread resets the connection, and the caller loses what it has yet to read.
_LINGER_SECONDS = 2


class LimitedConnection(HttpToolsProtocol):
    def __init__(self, *args: Any, stall_seconds: int, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._stall_seconds = stall_seconds
        self._unanswered: deque[RequestResponseCycle] = deque()
        self._requests = 0
        # Bytes received since the parser last got anywhere: a request's head, or its trailers.
        self._unparsed = 0
        # Once no more input is wanted: what to send after the answers that are owed.
        self._last_words: bytes | None = None
        self._caller_done = False
        self._spot: tuple[object, ...] = ()
        self._spot_time = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch()
        if self.server_state.lame_duck:
            self.shutdown()

    def connection_lost(self, exc: Exception | None) -> None:
        self._watchdog.cancel()
        for cycle in self._unanswered:  # Uvicorn tells only the last of a pipeline
            cycle.disconnected = True
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._last_words is not None:
            return
        self._unparsed += len(data)
        self._unset_keepalive_if_required()
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            self._decline_upgrade(data[upgrade.args[0] :])
        except httptools.HttpParserError:
            self._refuse(400, "bad_request", "The request is not valid HTTP/1.1.")
        if self._unparsed > MAX_HEAD_BYTES:
            self._refuse(431, "headers_too_large", f"The headers pass {MAX_HEAD_BYTES:,} bytes.")

    def eof_received(self) -> bool:  # type: ignore[override]
        """A caller that has closed its own half may still be reading."""
        self._caller_done = True
        self._last_words = self._last_words or b""
        self._end_if_answered()
        if self._is_mapping() and not self.transport.is_closing():
            # A map is worth stopping, and only a write tells a caller that has gone altogether.
            self.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            self._drop_if_reset()
        return True

    def _is_mapping(self) -> bool:
        cycle = next(iter(self._unanswered), None)
        if cycle is None or cycle.response_started:
            return False
        return cycle.scope["path"] == "/map" and cycle.scope["http_version"] == "1.1"

    def _drop_if_reset(self) -> None:
        if self._is_mapping() and not self.transport.is_closing():
            if self.transport.get_extra_info("socket").getsockopt(SOL_SOCKET, SO_ERROR):
                self.transport.abort()
            self.loop.call_later(0.1, self._drop_if_reset)

    def on_headers_complete(self) -> None:
        if len(self.pipeline) >= MAX_PIPELINED:
            self._refuse(400, "bad_request", f"Over {MAX_PIPELINED} requests are pipelined.")
            raise OverflowError  # which stops the parser
        self._unparsed = 0
        self._requests += 1
        earlier = self.cycle
        super().on_headers_complete()
        if self.cycle is not earlier:
            self._unanswered.append(self.cycle)

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        self._unanswered.popleft()
        if self._last_words is not None:
            self._end_if_answered()
        super().on_response_complete()

    def _should_upgrade(self) -> bool:
        """So that Uvicorn leaves alone any request that offers one."""
        return self.parser.get_method() != b"CONNECT"

    def _decline_upgrade(self, rest: bytes) -> None:
        """Java and `curl --http2` offer HTTP/2, for which the parser would skip the body."""
        if self._should_upgrade():
            lines = [b"%b %b HTTP/1.1" % (self.parser.get_method(), self.url)]
            lines += [b": ".join(header) for header in self.headers if header[0] != b"upgrade"]
            self.parser = httptools.HttpRequestParser(self)
            self.data_received(b"\r\n".join([*lines, b"", rest]))

    def shutdown(self) -> None:
        self.retire(within=_LAST_CALL_SECONDS)
        if self._unanswered:
            self.cycle.keep_alive = False
        else:
            self.loop.call_later(_LAST_CALL_SECONDS, self._close_if_idle)

    def _close_if_idle(self) -> None:
        if not (self._is_receiving() or self._unanswered):
            self.transport.close()

    def _is_receiving(self) -> bool:
        """A head, or a small body. A larger one has read_body's timer."""
        if self._unanswered and (cycle := self._unanswered[0]).more_body:
            return 0 < int(dict(cycle.scope["headers"]).get(b"content-length", 0)) <= SMALL_BYTES
        return self.scope is not (self.cycle and self.cycle.scope)

    def _watch(self) -> None:
        """Drop a caller who keeps us waiting at one spot."""
        self._watchdog = self.loop.call_later(self._stall_seconds / 4, self._watch)
        unsent, now = self.transport.get_write_buffer_size(), time.monotonic()
        receiving, first = self._is_receiving(), next(iter(self._unanswered), None)
        spot = (self._requests, receiving, first, first and first.expected_content_length, unsent)
        working = first and not (unsent or (receiving and first.more_body))
        if spot != self._spot or working:
            self._spot, self._spot_time = spot, now
        idle = self._requests and not (receiving or unsent)
        if now - self._spot_time >= (self.timeout_keep_alive if idle else self._stall_seconds):
            if receiving and not unsent:
                self._refuse(408, "timeout", "The request did not arrive in time. Send it again.")
            else:
                self.transport.abort()

    def _refuse(self, status: int, code: str, message: str) -> None:
        if self._last_words is None:
            body = error_body(code, message, id := request_id())
            self._last_words = (
                b"%bconnection: close\r\nx-request-id: %b\r\ncontent-type: application/json\r\n"
                b"content-length: %d\r\n\r\n%b" % (STATUS_LINE[status], id, len(body), body)
            )
            self._end_if_answered()

    def _end_if_answered(self) -> None:
        """Every request that came whole gets its own answer first."""
        if self.transport.is_closing() or (self._unanswered and not self._unanswered[0].more_body):
            return
        self.pipeline.clear()
        for cycle in self._unanswered:  # the one whose body will never be whole
            cycle.disconnected = True
        if self._last_words:
            self.transport.write(self._last_words)
            self._last_words = b""
        if self._caller_done:
            self.transport.close()
        else:
            self.transport.write_eof()
            self.flow.resume_reading()
            self.loop.call_later(_LINGER_SECONDS, self.transport.close)
