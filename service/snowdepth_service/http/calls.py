"""One request on its way through, and the reply to it."""

import itertools
import re
import secrets
from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated
from urllib.parse import parse_qsl

from fastapi import Depends, Request, Response
from starlette.types import Receive, Scope, Send

from snowdepth_service.http.errors import RequestError

if TYPE_CHECKING:
    from snowdepth_service.service import Service

_PROCESS = secrets.token_hex(4).encode()
_numbers = itertools.count(1)
# A caller's own id goes into a header and the log, so only a plain one is kept.
_PLAIN_ID = re.compile(rb"[\w.:=/+-]{1,128}")
# Sent in pieces, a large reply is never copied whole into the socket's buffer.
_PIECE_BYTES = 2**20


def request_id(headers: dict[bytes, bytes]) -> bytes:
    given = headers.get(b"x-request-id")
    return given if given and _PLAIN_ID.fullmatch(given) else b"%b-%d" % (_PROCESS, next(_numbers))


class Call:
    __slots__ = ("headers", "held", "id", "model", "receive", "scope", "service")

    def __init__(self, service: "Service", scope: Scope, receive: Receive) -> None:
        self.service, self.scope, self.receive = service, scope, receive
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        self.id = request_id(self.headers)
        # This request's bytes of the work in flight.
        self.held = 0
        # NAME@VERSION, for the log.
        self.model: str | None = None


async def _current_call(request: Request) -> Call:
    call: Call = request.scope["call"]
    return call


CurrentCall = Annotated[Call, Depends(_current_call)]


class Reply(Response):
    """A response whose headers are bytes already."""

    def __init__(self, body: bytes, headers: list[tuple[bytes, bytes]], status: int = 200) -> None:
        headers.append((b"content-length", b"%d" % len(body)))
        self.body, self.raw_headers, self.status_code = body, headers, status
        self.background = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = {"status": self.status_code, "headers": self.raw_headers}
        await send({"type": "http.response.start", **start})
        rest = self.body
        while len(rest) > _PIECE_BYTES:
            rest = memoryview(rest)
            piece, rest = rest[:_PIECE_BYTES], rest[_PIECE_BYTES:]
            await send({"type": "http.response.body", "body": piece, "more_body": True})
        await send({"type": "http.response.body", "body": rest})


def read_query(query: bytes, known: Collection[str]) -> dict[str, str]:
    """A misspelt `model` would otherwise get the default's answer, with no sign of the mistake."""
    given: dict[str, str] = {}
    for name, value in parse_qsl(query.decode(errors="replace"), keep_blank_values=True):
        if name not in known:
            takes = " and ".join(known) or "none"
            raise RequestError(f"Unknown query parameter {name[:40]!r}. This route takes {takes}.")
        if name in given:
            raise RequestError(f"The query parameter {name} is given twice. Keep one.")
        given[name] = value
    return given
