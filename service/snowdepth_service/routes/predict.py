"""POST /predict"""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import BaseModel, Field

from snowdepth.answers import Answers
from snowdepth.tables.formats import Format, Limits
from snowdepth.tables.write import depths_added, media_type, write_answers
from snowdepth_service.http.context import CurrentContext
from snowdepth_service.http.errors import documented
from snowdepth_service.http.jobs import Question, answer_body, read_table
from snowdepth_service.http.negotiation import accepted_format
from snowdepth_service.http.openapi import (
    BODY_REFUSALS,
    TABLE_BODY,
    TABLE_REPLY,
    Extrapolate,
)
from snowdepth_service.http.replies import Reply
from snowdepth_service.http.routing import LeanRoute, guarded_router

router = guarded_router("predict", LeanRoute)


class Options(BaseModel, frozen=True):
    model: str = Field("", description="NAME or NAME@VERSION; if empty, the default")
    extrapolate: Extrapolate = False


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
        200: TABLE_REPLY,
        **BODY_REFUSALS,
        **documented(406),
    },
    openapi_extra=TABLE_BODY,
)
async def predict(context: CurrentContext, query: Annotated[Options, Query()]) -> Reply:
    """A table comes back in its own format with four more columns, unless Accept names another."""
    served = await context.service.catalog.find(query.model or None)
    model = served.model

    def ask(body: bytes, limits: Limits) -> Question:
        table = read_table(context, body, limits)
        format = accepted_format(context.headers.get(b"accept", b""), table.format or Format.JSON)

        def reply(answers: Answers) -> Reply:
            headers = [(b"content-type", media_type(table, format).encode()), *served.headers]
            return Reply(write_answers(table, depths_added(answers, model), format), headers)

        values = model.read(table, whole=table.single)
        return Question(values, model.guard.situate(table), query.extrapolate, reply)

    return await answer_body(context, served, ask)
