"""What happens to a request: an id, the key, a route, errors, the count and the log."""

import asyncio
import logging
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from snowdepth_service.http.api_keys import PROBES, is_open
from snowdepth_service.http.calls import Call, Reply
from snowdepth_service.http.errors import (
    NotReadyError,
    Refusal,
    UnauthorizedError,
    error_body,
    refusal_for,
)
from snowdepth_service.monitoring.logs import log
from snowdepth_service.routes.predict import answer_call
from snowdepth_service.service import Service


class Front:
    """POST /predict goes straight to its handler: FastAPI's own steps cost more than the model."""

    def __init__(self, service: Service, app: ASGIApp) -> None:
        self._service = service
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = perf_counter()
        service, path = self._service, scope["path"]
        call = Call(service, scope, receive)
        status, refusal, failure = 0, None, None

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if not status:
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", call.id)]
            await send(message)

        try:
            if not (service.keys.admit(call.headers.get(b"authorization", b"")) or is_open(path)):
                raise UnauthorizedError("Send a valid key, in the header Authorization: Bearer KEY")
            if path == "/predict" and scope["method"] == "POST":
                reply = await answer_call(call)
                await reply(scope, receive, send_with_id)
            else:
                scope["call"] = call
                await self._app(scope, receive, send_with_id)
        except (Exception, asyncio.CancelledError) as error:
            cut_short = isinstance(error, asyncio.CancelledError)
            refusal = refusal_for(NotReadyError("The service is stopping.") if cut_short else error)
            failure = error if refusal.status == 500 else None
            if not status:
                await _reply_to(refusal, call)(scope, receive, send_with_id)
        finally:
            service.workload.hold(call, 0)
            scope.pop("call", None)  # a cycle, which only the garbage collector could free

        # Only a route's template is ever a label or in the log, never what the caller typed.
        route = path if path == "/predict" else getattr(scope.get("route"), "path", "other")
        seconds = perf_counter() - started
        service.traffic.record(route, status, seconds)
        if service.settings.access_log or (refusal and route not in PROBES):
            log(
                "request",
                logging.ERROR if failure else logging.WARNING if refusal else logging.INFO,
                failure,
                request_id=call.id.decode(),
                client=scope["client"] and scope["client"][0],
                method=scope["method"],
                route=route,
                status=status,
                code=refusal and refusal.code,
                model=call.model,
                ms=round(seconds * 1000, 2),
            )


def _reply_to(refusal: Refusal, call: Call) -> Reply:
    headers = {"content-type": "application/json", **refusal.headers}
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    return Reply(error_body(refusal, call.id), encoded, refusal.status)
