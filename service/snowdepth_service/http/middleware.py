"""What happens to every request: an id, the check of access, the count and the log."""

import asyncio
import logging
from collections.abc import Awaitable
from time import perf_counter

from fastapi import Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from snowdepth_service.http.access import PROBES, check_access
from snowdepth_service.http.context import SCOPE_KEY, RequestContext
from snowdepth_service.http.errors import handle_error
from snowdepth_service.monitoring.logs import log
from snowdepth_service.service import Service


class RequestMiddleware:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, service = perf_counter(), self._service
        service.start()  # a mounted app is never told of a lifespan
        context = scope[SCOPE_KEY] = RequestContext(service, scope, receive)
        status, failure = 0, None

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if not status:
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", context.id)]
            return send(message)

        try:
            check_access(service.settings, scope, context.headers)
            await self._app(scope, receive, send_with_id)
        except (Exception, asyncio.CancelledError) as error:
            # Starlette would answer these outside this middleware, with no id and no count.
            reply = await handle_error(Request(scope), error)
            failure = error if reply.status_code == 500 else None
            if not status:
                await reply(scope, receive, send_with_id)
        finally:
            service.pools.hold(context, 0)
            del scope[SCOPE_KEY]  # a cycle, which only the garbage collector could free

        # Only a route's template is ever a label or in the log, never what the caller typed.
        route = found.path if isinstance(found := scope.get("route"), APIRoute) else "other"
        seconds = perf_counter() - started
        service.requests.record(route, status, seconds)
        if service.settings.access_log or (context.code and route not in PROBES):
            log(
                "request",
                logging.ERROR if failure else logging.WARNING if context.code else logging.INFO,
                failure,
                request_id=context.id.decode(),
                client=(client := scope.get("client")) and client[0],
                method=scope["method"],
                route=route,
                status=status,
                code=context.code,
                model=context.model,
                ms=round(seconds * 1000, 2),
            )
