"""POST /change"""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import BaseModel, Field

from snowdepth.features.dry_snow import Formula
from snowdepth.retrieval.defaults import MIN_COHERENCE
from snowdepth.retrieval.skill import Skill
from snowdepth.tables.formats import Format, Limits
from snowdepth.tables.output_columns import without_answers
from snowdepth.tables.values import read_values
from snowdepth.tables.write import media_type, write_answers
from snowdepth_service.http.context import CurrentContext
from snowdepth_service.http.errors import documented
from snowdepth_service.http.jobs import read_table, run_on_body
from snowdepth_service.http.negotiation import accepted_format
from snowdepth_service.http.openapi import TABLE_BODY, TABLE_REPLY
from snowdepth_service.http.replies import Reply
from snowdepth_service.http.routing import guarded_router

router = guarded_router("change")

# Made-up values: four stations, and a point between them.
EXAMPLE: dict[str, list[str | float | None]] = {
    "pair": ["February"] * 5,
    "unwrapped_phase": [2.61, 3.35, 2.2, 3.02, 2.9],
    "incidence_angle": [0.7, 0.8, 0.65, 0.9, 0.75],
    "swe_change": [0.012, 0.023, 0.005, 0.018, None],
}


class ChangeLists(BaseModel, extra="allow"):
    """In row order. The input's other columns come back too."""

    skill: Skill
    notes: list[str]
    swe_change: list[float | None] = Field(description="m; accumulation is positive")
    lower: list[float | None]
    upper: list[float | None]
    status: list[Literal["ok", "outside", "missing", "invalid"]]
    reason: list[str] = Field(description="Why a row is withheld; empty if it is ok")


@router.post(
    "/change",
    summary="Change in snow water equivalent, from phase and stations",
    response_model=ChangeLists,
    responses={200: TABLE_REPLY, **documented(406, 408, 413, 415, 503)},
    openapi_extra=TABLE_BODY,
)
async def change(
    context: CurrentContext,
    wavelength: Annotated[float | None, Query(description="m; by default, L-band's")] = None,
    formula: Formula = "leinss",
    density: Annotated[float | None, Query(description="kg/m3, to add depth_change")] = None,
    min_coherence: float = MIN_COHERENCE,
    observed: Annotated[bool, Query(description="Add the measured changes in m, to plot")] = False,
) -> Reply:
    """Rows have `pair`, `unwrapped_phase` and `incidence_angle`. Those with a measured `swe_change`
    fix their pair's offset, and are themselves answered from its other rows."""

    def job(body: bytes, limits: Limits) -> Reply:
        # Imported here so that the service's start does not wait for SciPy.
        from snowdepth.retrieval.rows import change_rows

        table = read_table(context, body, limits)
        table.single = False
        format = accepted_format(context.headers.get(b"accept", b""), table.format or Format.JSON)
        changes = change_rows(
            table,
            wavelength=wavelength,
            formula=formula,
            density=density,
            min_coherence=min_coherence,
        )
        if observed:
            measured = read_values(without_answers(table, "swe_change"), ("swe_change",))
            changes.columns["observed"] = measured[0]
        content = write_answers(table, changes.addition(format), format)
        return Reply(content, [(b"content-type", media_type(table, format).encode())])

    return await run_on_body(context, None, job)
