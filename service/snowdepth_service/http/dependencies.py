"""What the routes behind the key share."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Request
from fastapi.security import HTTPBearer

from snowdepth.tables.formats import Format
from snowdepth_service.http.calls import read_query
from snowdepth_service.http.errors import documented

# Front checks the key. This puts it in the schema, and the Authorize button in /docs.
_BEARER = HTTPBearer(auto_error=False, scheme_name="key", description="If the service has keys")

Reference = Annotated[str, Path(description="NAME or NAME@VERSION")]
MODEL_REFUSALS = documented(404, 409, 503)
BODY_REFUSALS = MODEL_REFUSALS | documented(408, 413, 415)
BINARY = {"schema": {"type": "string", "format": "binary"}}


def _rows(cell: dict[str, Any]) -> dict[str, Any]:
    row = {"type": "object", "additionalProperties": cell}
    columns = {"type": "object", "additionalProperties": {"type": "array", "items": cell}}
    return {"anyOf": [row, {"type": "array", "items": row}, columns]}


TABLE_BODY = {
    "requestBody": {
        "required": True,
        "description": "One object, a list of objects, an object of lists, or a table's bytes. "
        "Features are matched by name, and other columns are allowed.",
        "content": {
            Format.JSON.value: {"schema": _rows({"type": ["number", "string", "null"]})},
            Format.CSV.value: {"schema": {"type": "string"}},
            Format.ARROW.value: BINARY,
            Format.PARQUET.value: BINARY,
        },
    }
}


async def _refuse_unknown_parameters(request: Request) -> None:
    known = [parameter.alias for parameter in request.scope["route"].dependant.query_params]
    read_query(request.scope["query_string"], known)


def guarded_router(tag: str) -> APIRouter:
    return APIRouter(
        tags=[tag],
        dependencies=[Depends(_BEARER), Depends(_refuse_unknown_parameters)],
        responses=documented(401, 422),
    )
