"""Uvicorn's HTTP connection, with a short way for lone rows and bounds on callers who stall."""

import asyncio
import time
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from snowdepth_service.http.calls import request_id
from snowdepth_service.http.errors import Refusal, error_body
from snowdepth_service.scheduling.batching import LoneRows
from snowdepth_service.scheduling.thread_pools import SMALL_BYTES

MAX_HEAD_BYTES = 65_536
# Requests sent without waiting for an answer, each of which takes memory.
MAX_PIPELINED = 256
# While draining, an idle connection may have a request on its way.
_LAST_CALL_SECONDS = 0.5


class Connection(HttpToolsProtocol):
    def __init__(self, *args: Any, lone_rows: LoneRows, stall_seconds: int, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._lone_rows = lone_rows
        self._stall_seconds = stall_seconds
        self._requests = 0
        # Bytes received since the parser last got anywhere: a request's head, or its trailers.
        self._unparsed = 0
        # A request has begun, and neither Uvicorn nor LoneRows has been given it yet.
        self._receiving = False
        # The headers and body of a short POST, which Uvicorn gets only if LoneRows declines it.
        self._held_headers: dict[bytes, bytes] | None = None
        self._held_body = b""
        self._owed_an_answer = False
        self._spot: tuple[object, ...] = ()
        self._spot_time = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch()
        if self.server_state.lame_duck:
            self.shutdown()

    def connection_lost(self, exc: Exception | None) -> None:
        self._watchdog.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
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

    def on_message_begin(self) -> None:
        if self._owed_an_answer:
            self._lone_rows.answer()  # answers go out in the order of their requests
        self._receiving = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._unparsed = 0
        self._requests += 1
        headers = dict(self.headers)
        if (
            0 < int(headers.get(b"content-length", 0)) <= SMALL_BYTES
            and self.parser.get_method() == b"POST"
            and not (self.expect_100_continue or b"upgrade" in headers or self._is_answering())
        ):
            self._held_headers, self._held_body = headers, b""
        else:
            self._start_request()

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        if self._held_headers:
            self._held_body += body
        else:
            super().on_body(body)

    def on_message_complete(self) -> None:
        if headers := self._held_headers:
            self._held_headers = None
            stays_open = self.parser.should_keep_alive() and time.monotonic() < self.deadline
            if (
                stays_open
                and not self.flow.write_paused
                and self.parser.get_http_version() == "1.1"
                and self._lone_rows.take(self.url, headers, self._held_body, self._respond)
            ):
                self._receiving, self._owed_an_answer = False, True
                return
            self._start_request()
            super().on_body(self._held_body)
        super().on_message_complete()

    def _start_request(self) -> None:
        if len(self.pipeline) >= MAX_PIPELINED:
            raise OverflowError  # the parser stops, and the caller gets a 400
        self._receiving = False
        super().on_headers_complete()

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
        if self._is_answering():
            self.cycle.keep_alive = False
        else:
            self.loop.call_later(_LAST_CALL_SECONDS, self._close_if_idle)

    def _close_if_idle(self) -> None:
        if not (self._receiving or self._is_answering()):
            self.transport.close()

    def _is_answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _watch(self) -> None:
        """Drop a caller who keeps us waiting at one spot. A long upload has read_body's timer."""
        self._watchdog = self.loop.call_later(self._stall_seconds / 4, self._watch)
        unsent, now = self.transport.get_write_buffer_size(), time.monotonic()
        left = self.cycle.expected_content_length if self.cycle else 0
        spot = (self._requests, self._receiving, self._is_answering(), left, unsent)
        if spot != self._spot or (self._is_answering() and not unsent):
            self._spot, self._spot_time = spot, now
        idle = self._requests and not (self._receiving or unsent)
        if now - self._spot_time >= (self.timeout_keep_alive if idle else self._stall_seconds):
            if self._receiving and not unsent:
                self._refuse(408, "timeout", "The request did not arrive in time. Send it again.")
            else:
                self.transport.abort()

    def _respond(self, status: int, lines: bytes, body: bytes) -> None:
        """In one write, where ASGI takes two."""
        self._owed_an_answer = False
        if not self.transport.is_closing():
            for header in self.server_state.default_headers:
                lines += b"%b: %b\r\n" % header
            self.transport.write(
                b"%b%bcontent-type: application/json\r\ncontent-length: %d\r\n\r\n%b"
                % (STATUS_LINE[status], lines, len(body), body)
            )

    def _refuse(self, status: int, code: str, message: str) -> None:
        id = request_id({})
        lines = b"connection: close\r\nx-request-id: %b\r\n" % id
        self._respond(status, lines, error_body(Refusal(status, code, message), id))
        self.transport.close()
