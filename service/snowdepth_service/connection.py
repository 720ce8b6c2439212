"""Uvicorn's HTTP connection, with the bounds that it lacks on callers who stall or never finish."""

import asyncio
from typing import Any

import httptools
from starlette.types import Scope
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from snowdepth_service.calls import Reply, new_request_id
from snowdepth_service.refusals import Refusal, error_body

MAX_HEAD_BYTES = 65_536
# Requests sent without waiting for an answer, each of which takes memory.
MAX_PIPELINED = 256
# While draining, an idle connection may have a request on its way.
_LAST_CALL_SECONDS = 0.5


class Connection(HttpToolsProtocol):
    def __init__(self, *args: Any, stall_seconds: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._stall_seconds = stall_seconds
        # Bytes received since the parser last got anywhere: a request's head, or its trailers.
        self._unparsed = 0
        self._in_head = False
        self._stalled_at: tuple[int, int, int] | None = None
        self._requests = 0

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
        self._in_head = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._in_head = False
        self._unparsed = 0
        self._requests += 1
        if len(self.pipeline) >= MAX_PIPELINED:
            raise OverflowError  # the parser stops, and the caller gets a 400
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        # Says that the body needs no timer, and where the reply can be sent at once.
        self.scope["arrived_on"] = self  # type: ignore[typeddict-unknown-key]
        super().on_message_complete()

    def reply_at_once(self, scope: Scope, reply: Reply, request_id: bytes) -> bool:
        """Send a short reply in one write, or say that it must go through ASGI, which takes two.

        The second system call would be a sixth of a lone row's whole cost.
        """
        cycle = self.cycle
        is_next = cycle.scope is scope and cycle.keep_alive  # type: ignore[comparison-overlap]
        if not is_next or cycle.disconnected or self.flow.write_paused or len(reply.body) > 65_536:
            return False
        lines = map(b": ".join, (*cycle.default_headers, *reply.raw_headers))
        self.transport.write(
            b"%b%b\r\nx-request-id: %b\r\n\r\n%b"
            % (STATUS_LINE[reply.status_code], b"\r\n".join(lines), request_id, reply.body)
        )
        cycle.response_started = cycle.response_complete = True
        self.on_response_complete()
        return True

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
        if not self._is_answering():
            self.loop.call_later(_LAST_CALL_SECONDS, self._close_if_idle)
        else:
            self.cycle.keep_alive = False

    def _close_if_idle(self) -> None:
        if not (self._in_head or self._is_answering()):
            self.transport.close()

    def _is_answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _watch(self) -> None:
        """Drop a caller who has kept us waiting, at one spot, since the last look.

        An upload that the app is reading has its own timer, and an idle connection has Uvicorn's.
        """
        self._watchdog = self.loop.call_later(self._stall_seconds, self._watch)
        unsent = self.transport.get_write_buffer_size()
        waiting = unsent or not (self._is_answering() or self.timeout_keep_alive_task)
        spot = (self._requests, self.cycle.expected_content_length if self.cycle else 0, unsent)
        if waiting and spot == self._stalled_at:
            if self._in_head and not unsent:
                self._refuse(408, "timeout", "The request's headers did not arrive in time.")
            else:
                self.transport.abort()
        self._stalled_at = spot if waiting else None

    def _refuse(self, status: int, code: str, message: str) -> None:
        if not self.transport.is_closing():
            body = error_body(Refusal(status, code, message), new_request_id())
            head = b"content-type: application/json\r\nconnection: close\r\ncontent-length: %d"
            self.transport.write(STATUS_LINE[status] + head % len(body) + b"\r\n\r\n" + body)
            self.transport.close()
