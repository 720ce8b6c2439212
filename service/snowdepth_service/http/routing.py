"""Routers for the routes behind the key, and a lean route class for the busiest."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any, get_type_hints
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Request
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ValidationError
from starlette.types import Receive, Scope, Send

from snowdepth_service.errors import RequestError
from snowdepth_service.http.context import SCOPE_KEY
from snowdepth_service.http.errors import documented, malformed

# The middleware checks the key. This puts it in the schema, and the Authorize button in /docs.
_BEARER = HTTPBearer(auto_error=False, scheme_name="key", description="If the service has keys")


def guarded_router(tag: str, route_class: type[APIRoute] = APIRoute) -> APIRouter:
    return APIRouter(
        tags=[tag],
        dependencies=[Depends(_BEARER), Depends(_refuse_unknown_parameters)],
        responses=documented(401, 403, 422),
        route_class=route_class,
    )


class LeanRoute(APIRoute):
    """For an endpoint `(context, query)` whose query is one frozen pydantic model.

    It is in the schema like any other, but skips the dependency solver, which costs more than a
    prediction. A query that was seen before is not parsed again.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._query_model: type[BaseModel] = get_type_hints(self.endpoint)["query"]
        self._remembered = lru_cache(maxsize=256)(self._parse)

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] not in (self.methods or ()):
            await super().handle(scope, receive, send)
            return
        given = scope["query_string"]
        # Queries come from callers, so only short ones may stay in memory.
        query = self._remembered(given) if len(given) < 200 else self._parse(given)
        response = await self.endpoint(scope[SCOPE_KEY], query)
        await response(scope, receive, send)

    def _parse(self, query: bytes) -> BaseModel:
        try:
            return self._query_model(**_read_query(query, self._query_model.model_fields))
        except ValidationError as error:
            raise malformed(error) from None


async def _refuse_unknown_parameters(request: Request) -> None:
    known = [parameter.alias for parameter in request.scope["route"].dependant.query_params]
    _read_query(request.scope["query_string"], known)


def _read_query(query: bytes, known: Collection[str]) -> dict[str, str]:
    """A misspelt `model` would otherwise get the default's answer, with no sign of the mistake."""
    given: dict[str, str] = {}
    for name, value in parse_qsl(query.decode(errors="replace"), keep_blank_values=True):
        if name not in known:
            takes = ", ".join(known) or "none"
            raise RequestError(f"Unknown query parameter {name[:40]!r}. This route takes {takes}.")
        if name in given:
            raise RequestError(f"The query parameter {name} is given twice. Keep one.")
        given[name] = value
    return given
