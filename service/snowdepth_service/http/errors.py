"""The one shape of every error, and the one table from exceptions to statuses."""

import asyncio
from http import HTTPStatus
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException

from snowdepth import errors as library
from snowdepth.errors import SnowdepthError
from snowdepth.scenes.errors import SceneError, TransferError
from snowdepth_service import errors
from snowdepth_service.http.context import SCOPE_KEY
from snowdepth_service.http.replies import JSON_TYPE, Reply

EXPECTED = (SnowdepthError, HTTPException, RequestValidationError, MemoryError)

_STATUSES: dict[type, tuple[int, str]] = {
    errors.UnauthorizedError: (401, "unauthorized"),
    errors.ForbiddenError: (403, "forbidden"),
    library.UnknownModelError: (404, "unknown_model"),
    errors.UnacceptableError: (406, "not_acceptable"),
    errors.StalledError: (408, "timeout"),
    library.DamagedModelError: (409, "damaged_model"),
    library.LimitError: (413, "too_large"),
    errors.UnreadableError: (415, "unsupported_body"),
    library.MissingFeaturesError: (422, "missing_features"),
    library.FeatureError: (422, "bad_feature"),
    library.TableError: (422, "bad_table"),
    library.ModelFolderError: (422, "no_default_model"),
    TransferError: (422, "other_interferogram"),
    SceneError: (422, "bad_scene"),
    SnowdepthError: (422, "bad_request"),
    errors.BusyError: (503, "busy"),
    MemoryError: (503, "busy"),
    errors.NotReadyError: (503, "not_ready"),
    asyncio.CancelledError: (503, "not_ready"),
    BaseException: (500, "internal_error"),
}
_HEADERS = {
    401: {"www-authenticate": "Bearer"},
    408: {"connection": "close"},
    503: {"retry-after": "2"},
}
# For exceptions that are not ours, whose own words are not for callers.
_MESSAGES = {
    "internal_error": "The service failed. Its log has the cause, under this request_id.",
    "busy": "The service is short of memory. Try again, or send fewer rows.",
    "not_ready": "The service is stopping.",
}


class Error(BaseModel):
    error: str = Field(description="The cause and, where it is known, the fix")
    code: str = Field(description="A fixed word for programs, such as missing_features")
    features: list[str] | None = Field(None, description="The features at fault")
    models: list[str] | None = Field(None, description="Models that would accept the input")
    request_id: str = Field(description="Also in the X-Request-ID header and in the log")


async def handle_error(request: Request, error: BaseException) -> Reply:
    context = request.scope[SCOPE_KEY]
    if isinstance(error, RequestValidationError):
        error = malformed(error)
    if isinstance(error, HTTPException):
        status, code = error.status_code, HTTPStatus(error.status_code).name.lower()
        message, headers = f"{error.detail}. The routes are listed at /docs.", error.headers
    else:
        status, code = next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)
        message = str(error) if isinstance(error, SnowdepthError) else _MESSAGES[code]
        headers = _HEADERS.get(status)
    context.code = code
    details = vars(error) if isinstance(error, library.FeatureError) else {}
    encoded = [(name.lower().encode(), value.encode()) for name, value in (headers or {}).items()]
    return Reply(error_body(code, message, context.id, **details), [JSON_TYPE, *encoded], status)


def error_body(code: str, message: str, request_id: bytes, **details: Any) -> bytes:
    # Messages quote callers, whose text can hold half of a surrogate pair.
    message = message.encode(errors="replace").decode()
    error = Error(error=message, code=code, request_id=request_id.decode(), **details)
    return error.model_dump_json(exclude_none=True).encode()


def malformed(error: RequestValidationError | ValidationError) -> errors.RequestError:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))[:200] or "the request"
    return errors.RequestError(f"In {place}: {first['msg']}.")


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that can refuse with these statuses."""
    return {status: {"model": Error} for status in statuses}
