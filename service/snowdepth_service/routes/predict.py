"""POST /predict"""

from typing import Annotated, Literal
from urllib.parse import quote

import numpy as np
from fastapi import Query
from pydantic import BaseModel, Field

from snowdepth.answers import Answers
from snowdepth.errors import LimitError
from snowdepth.inference.causes import describe_withheld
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
# Each costs thousands of predictions.
MOST_EXPLAINED_ROWS = 5000
_WITHHELD = {
    "description": "If any row has no depth: the commonest causes and what to do, percent-encoded",
    "schema": {"type": "string"},
}


class Options(BaseModel, frozen=True):
    model: str = Field("", description="NAME or NAME@VERSION; if empty, the default")
    extrapolate: Extrapolate = False
    explain: bool = Field(
        False,
        description="Add `reason`, `effect_FEATURE` for each feature, and `typical_depth`. "
        f"For up to {MOST_EXPLAINED_ROWS:,} rows",
    )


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
        200: {**TABLE_REPLY, "headers": {"X-Withheld": _WITHHELD}},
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
        if query.explain and table.rows > MOST_EXPLAINED_ROWS:
            raise LimitError(
                f"A request can explain {MOST_EXPLAINED_ROWS:,} rows, and this has {table.rows:,}. "
                "Send it in parts, or use `snowdepth predict --explain`."
            )
        values, situation = model.read(table, whole=table.single), model.guard.situate(table)

        def reply(answers: Answers) -> Reply:
            headers = [(b"content-type", media_type(table, format).encode()), *served.headers]
            if np.count_nonzero(answers.status):
                causes = model.reasons.count(values, answers, situation)
                if withheld := describe_withheld(causes, model.manifest.features, table.rows):
                    headers.append((b"x-withheld", quote(withheld).encode()))
            more = model.explain(values, answers, situation, threads=1) if query.explain else None
            return Reply(write_answers(table, depths_added(answers, model, more), format), headers)

        return Question(values, situation, query.extrapolate, reply)

    return await answer_body(context, served, ask, is_slow=query.explain)
