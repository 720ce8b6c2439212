"""POST /predict"""

from functools import lru_cache
from typing import Annotated, Literal

from fastapi import Query
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from snowdepth.answers import Status
from snowdepth.arrays import Floats
from snowdepth.errors import MissingFeaturesError
from snowdepth.features.checks import check_row
from snowdepth.tables.formats import Format, Limits
from snowdepth.tables.values import read_values
from snowdepth.tables.write import media_type, write_answers
from snowdepth_service.http.calls import Call, CurrentCall, Reply, read_query
from snowdepth_service.http.dependencies import BINARY, BODY_REFUSALS, TABLE_BODY, guarded_router
from snowdepth_service.http.errors import RequestError, documented
from snowdepth_service.http.jobs import read_table, run_on_body, with_alternatives
from snowdepth_service.http.negotiation import accepted_format

router = guarded_router("predict")

Extrapolate = Annotated[bool, Query(description="Give numbers also where the status is `outside`")]
_MISSING = int(Status.MISSING)
_BOOLEAN = TypeAdapter(bool)


class Answer(BaseModel, extra="allow"):
    """For one object. Its fields that are not features come back too."""

    model: str
    version: int
    snow_depth: float | None = Field(description="m; null if the row is outside")
    lower: float | None = Field(description="Of the 90% interval, m")
    upper: float | None = Field(description="Of the 90% interval, m")
    status: Literal["ok", "outside"]


class AnswerLists(BaseModel, extra="allow"):
    """For a batch, in row order. Its columns that are not features come back too."""

    model: str
    version: int
    snow_depth: list[float | None]
    lower: list[float | None]
    upper: list[float | None]
    status: list[Literal["ok", "outside", "missing", "invalid"]]


@router.post(
    "/predict",
    summary="Snow depth, with an interval and a status",
    response_model=Answer | AnswerLists,
    responses={
        200: {"content": {format.value: BINARY for format in Format if format is not Format.JSON}},
        **BODY_REFUSALS,
        **documented(406),
    },
    openapi_extra=TABLE_BODY,
)
async def predict(
    call: CurrentCall,
    model: Annotated[str, Query(description="NAME or NAME@VERSION; if empty, the default")] = "",
    extrapolate: Extrapolate = False,
) -> Reply:
    """A table comes back in its own format with four more columns, unless Accept names another."""
    return await answer_call(call)


async def answer_call(call: Call) -> Reply:
    reference, extrapolate = read_options(call.scope["query_string"])
    served = await call.service.catalog.find(reference)
    model = served.model

    def job(body: bytes, limits: Limits) -> tuple[Reply, Floats]:
        table = read_table(call, body, limits)
        format = accepted_format(call.headers.get(b"accept", b""), table.format or Format.JSON)
        try:
            values = read_values(table, model.features) if table.single else model.read(table)
        except MissingFeaturesError as error:
            raise with_alternatives(error, call, served, table) from None
        answers = model.answer(values, extrapolate=extrapolate)
        if table.single and answers.status[0] >= _MISSING:
            check_row(values, model.features)
        headers = [(b"content-type", media_type(table, format).encode()), *served.headers]
        reply = Reply(write_answers(table, answers, model, format), headers)
        return reply, served.tally.count(values, answers.status)

    return await run_on_body(call, served, job)


def read_options(query: bytes) -> tuple[str | None, bool]:
    """The model asked for, and whether to extrapolate."""
    # Queries come from callers, so only short ones may stay in memory.
    return (_remembered_options if len(query) < 200 else _options)(query)


def _options(query: bytes) -> tuple[str | None, bool]:
    given = read_query(query, ("model", "extrapolate"))
    try:
        return given.get("model") or None, _BOOLEAN.validate_python(given.get("extrapolate", False))
    except ValidationError:
        raise RequestError("Give extrapolate=true or extrapolate=false.") from None


_remembered_options = lru_cache(maxsize=256)(_options)
