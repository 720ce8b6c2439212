"""The models, their cards and pictures, their drift, and their scores on a caller's rows."""

import mimetypes
from typing import Annotated

import numpy as np
from fastapi import Query, Response
from pydantic import BaseModel, Field

from snowdepth.errors import UnknownModelError
from snowdepth.features.quantities import TARGET, quantity
from snowdepth.inference.evaluation import Evaluation, evaluate
from snowdepth.inference.manifest import Manifest, TrainingData
from snowdepth.scores import Scores
from snowdepth.tables.formats import Limits
from snowdepth.tables.named_columns import read_depths
from snowdepth.tables.output_columns import without_answers
from snowdepth.tables.table import Table
from snowdepth.wording import option
from snowdepth_service.http.context import CurrentContext, CurrentService
from snowdepth_service.http.jobs import read_table, run_on_body
from snowdepth_service.http.openapi import (
    BINARY,
    BODY_REFUSALS,
    MODEL_REFUSALS,
    TABLE_BODY,
    Extrapolate,
    Reference,
)
from snowdepth_service.http.replies import JSON_TYPE, Reply
from snowdepth_service.http.routing import guarded_router
from snowdepth_service.monitoring.drift import Drift

router = guarded_router("models")

_DAMAGED = "Why each of these, a NAME@VERSION or a NAME, cannot be used"


class ModelSummary(BaseModel, extra="allow"):
    name: str
    version: int = Field(description="The version that answers for this name")
    family: str
    features: list[str]
    scores: Scores
    data: TrainingData = Field(description="Scores on different data cannot be ranked")


class ModelList(BaseModel):
    default: str | None
    models: list[ModelSummary]
    damaged: dict[str, str] = Field(description=_DAMAGED)


class ModelCard(Manifest):
    versions: list[int]
    default: bool = Field(description="Whether this name is the default")
    example: dict[str, float] = Field(description="A row whose answer is ok")
    other_units: dict[str, dict[str, float]] = Field(
        description="By feature, each unit that its name may end in, and the factor to its own"
    )
    damaged: dict[str, str] = Field(description=_DAMAGED)


class RowsEvaluation(Evaluation):
    observed: list[float | None] | None = Field(
        None, description="On request, each row's measured depth, m; null if it is unusable"
    )


@router.get("/models", summary="The models that are being served")
async def list_models(service: CurrentService) -> ModelList:
    await service.until_warm()
    listing = service.catalog.listing
    manifests = [each.model.manifest for each in listing.current.values()]
    models = [ModelSummary(**each.summary(), data=each.data) for each in manifests]
    return ModelList(default=listing.default, models=models, damaged=listing.damaged)


@router.get("/models/{name}", summary="A model's card", responses=MODEL_REFUSALS)
async def show_model(service: CurrentService, name: Reference) -> ModelCard:
    served = await service.catalog.find(name)
    listing, model = service.catalog.listing, served.model
    return ModelCard(
        **dict(model.manifest),
        versions=listing.versions_of(served),
        default=listing.default == model.name,
        example=served.example,
        other_units={
            name: {unit: factor for unit, factor in quantity(name).units.items() if factor != 1}
            for name in model.features
        },
        damaged={
            reference: why
            for reference, why in listing.damaged.items()
            if reference.partition("@")[0] == model.name
        },
    )


@router.get(
    "/models/{name}/figures/{file}",
    summary="One of the pictures that a card lists",
    response_class=Response,
    responses={200: {"content": {"image/*": BINARY}}, **MODEL_REFUSALS},
)
async def show_figure(service: CurrentService, name: Reference, file: str) -> Response:
    catalog = service.catalog
    served = await catalog.find(name)
    if file not in (files := [figure.file for figure in served.model.manifest.figures]):
        there = ", ".join(files) or "none"
        raise UnknownModelError(f"{served.reference} has no such figure. It has: {there}.")
    content = await catalog.on_thread(service.folder.read_file, served.reference, file)
    # An SVG that is opened by itself could otherwise run a script as this site.
    headers = {"content-security-policy": "sandbox", "x-content-type-options": "nosniff"}
    return Response(content, headers=headers, media_type=mimetypes.guess_type(file)[0])


@router.get(
    "/models/{name}/drift",
    summary="Recent inputs against the training rows",
    responses=MODEL_REFUSALS,
)
async def show_drift(service: CurrentService, name: Reference) -> Drift:
    return service.drift(await service.catalog.find(name))


@router.post(
    "/models/{name}/evaluate",
    summary="Scores on rows whose snow_depth is known",
    response_model=RowsEvaluation,
    responses=BODY_REFUSALS,
    openapi_extra=TABLE_BODY,
)
async def evaluate_model(
    context: CurrentContext,
    name: Reference,
    extrapolate: Extrapolate = False,
    depth_column: Annotated[str | None, Query(description="Default: snow_depth or HS")] = None,
    date_column: Annotated[str | None, Query(description="Default: found by name")] = None,
    observed: Annotated[bool, Query(description="Add the measured depths, to plot")] = False,
) -> Reply:
    """These rows are not counted towards drift."""
    served = await context.service.catalog.find(name)

    def job(body: bytes, limits: Limits) -> Reply:
        table = read_table(context, body, limits)
        evaluation = evaluate(
            served.model,
            table,
            extrapolate=extrapolate,
            depth_column=depth_column,
            date_column=date_column,
        )
        if observed:
            depths = _observed_depths(table, depth_column)
            evaluation = RowsEvaluation(**dict(evaluation), observed=depths)
        return Reply(evaluation.model_dump_json().encode(), [JSON_TYPE, *served.headers])

    return await run_on_body(context, served, job)


def _observed_depths(table: Table, column: str | None) -> list[float | None]:
    """NaN, which is written as null, stands for a depth that is missing or impossible."""
    depths = read_depths(without_answers(table), column, option("depth_column"))[1]
    known = quantity(TARGET)
    return list(np.where((known.low <= depths) & (depths <= known.high), depths, np.nan).tolist())
