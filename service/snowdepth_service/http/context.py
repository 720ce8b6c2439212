"""What is known of one request on its way through."""

import itertools
import re
import secrets
from typing import Annotated

from fastapi import Depends, Request
from starlette.types import Receive, Scope

from snowdepth_service.service import Service

SCOPE_KEY = "snowdepth.context"
_PROCESS = secrets.token_hex(4).encode()
_numbers = itertools.count(1)
# A caller's own id goes into a header and the log, so only a plain one is kept.
_PLAIN_ID = re.compile(rb"[\w.:=/+-]{1,128}")


def request_id(given: bytes | None = None) -> bytes:
    return given if given and _PLAIN_ID.fullmatch(given) else b"%b-%d" % (_PROCESS, next(_numbers))


class RequestContext:
    __slots__ = ("code", "headers", "held", "id", "model", "receive", "service")

    def __init__(self, service: Service, scope: Scope, receive: Receive) -> None:
        self.service, self.receive = service, receive
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        self.id = request_id(self.headers.get(b"x-request-id"))
        # This request's bytes of the work in flight.
        self.held = 0
        # For the log: NAME@VERSION, and the code of the error if it was refused.
        self.model: str | None = None
        self.code: str | None = None


async def _context(request: Request) -> RequestContext:
    context: RequestContext = request.scope[SCOPE_KEY]
    return context


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


CurrentContext = Annotated[RequestContext, Depends(_context)]
CurrentService = Annotated[Service, Depends(_service)]
