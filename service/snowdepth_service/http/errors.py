"""The one shape of every error, and the one table from exceptions to statuses."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException

from snowdepth import errors
from snowdepth.errors import SnowdepthError


class UnauthorizedError(SnowdepthError):
    """No key, or one that is not known."""


class RequestError(SnowdepthError):
    """A parameter or a tensor that is unknown, repeated or malformed."""


class UnreadableError(SnowdepthError):
    """A body in an encoding or a wrapping that is not supported."""


class UnacceptableError(SnowdepthError):
    """An Accept header that allows none of the formats."""


class StalledError(SnowdepthError):
    """An upload that stopped part way."""


class BusyError(SnowdepthError):
    """Too much work in flight to take this request as well."""


class NotReadyError(SnowdepthError):
    """The service, or a model, has no version that it can answer with."""


class WrongModelError(errors.MissingFeaturesError):
    """The input lacks this model's features, and `models` are those that would accept it."""

    def __init__(self, error: errors.FeatureError, model: str, models: list[str]) -> None:
        advice = f" Ask for a model that would accept it: {', '.join(models)}." if models else ""
        super().__init__(f"{model} cannot answer. {error}{advice}", error.features)
        self.models = models


_STATUSES: dict[type, tuple[int, str]] = {
    UnauthorizedError: (401, "unauthorized"),
    errors.UnknownModelError: (404, "unknown_model"),
    UnacceptableError: (406, "not_acceptable"),
    StalledError: (408, "timeout"),
    errors.DamagedModelError: (409, "damaged_model"),
    errors.LimitError: (413, "too_large"),
    UnreadableError: (415, "unsupported_body"),
    errors.MissingFeaturesError: (422, "missing_features"),
    errors.FeatureError: (422, "bad_feature"),
    errors.TableError: (422, "bad_table"),
    errors.ModelFolderError: (422, "no_default_model"),
    SnowdepthError: (422, "bad_request"),
    BusyError: (503, "busy"),
    MemoryError: (503, "busy"),
    NotReadyError: (503, "not_ready"),
    BaseException: (500, "internal_error"),
}
_HEADERS = {
    401: {"www-authenticate": "Bearer"},
    408: {"connection": "close"},
    503: {"retry-after": "2"},
}
_UNEXPECTED = {
    500: "The service failed. Its log has the cause, under this request_id.",
    503: "The service is short of memory. Try again, or send fewer rows.",
}


class Error(BaseModel):
    error: str = Field(description="The cause and, where it is known, the fix")
    code: str = Field(description="A fixed word for programs, such as missing_features")
    features: list[str] | None = Field(None, description="The features at fault")
    models: list[str] | None = Field(None, description="Models that would accept the input")
    request_id: str = Field(description="Also in the X-Request-ID header and in the log")


class Refusal:
    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        headers: Mapping[str, str] | None = None,
        **details: Any,
    ) -> None:
        self.status, self.code, self.details = status, code, details
        # Messages quote callers, whose text can hold half of a surrogate pair.
        self.message = message.encode(errors="replace").decode()
        self.headers = {**_HEADERS.get(status, {}), **(headers or {})}


def malformed(error: RequestValidationError | ValidationError) -> RequestError:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))[:200] or "the request"
    return RequestError(f"In {place}: {first['msg']}.")


def refusal_for(error: BaseException) -> Refusal:
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        message = f"{error.detail}. The routes are listed at /docs."
        return Refusal(error.status_code, code, message, error.headers)
    if isinstance(error, RequestValidationError):
        error = malformed(error)
    status, code = next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)
    if not isinstance(error, SnowdepthError):
        return Refusal(status, code, _UNEXPECTED[status])
    features, models = getattr(error, "features", None), getattr(error, "models", None)
    return Refusal(status, code, str(error), features=features, models=models)


def error_body(refusal: Refusal, request_id: bytes) -> bytes:
    error = Error(
        error=refusal.message, code=refusal.code, request_id=request_id.decode(), **refusal.details
    )
    return error.model_dump_json(exclude_none=True).encode()


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that can refuse with these statuses."""
    return {status: {"model": Error} for status in statuses}
