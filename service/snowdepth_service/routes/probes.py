"""Liveness and readiness, under our names and the Open Inference Protocol's."""

from fastapi import APIRouter

from snowdepth_service.http.context import CurrentService
from snowdepth_service.http.errors import documented

router = APIRouter(tags=["probes"])


@router.get("/v2/health/live", summary="The same as /healthz")
@router.get("/healthz", summary="Whether the process answers")
async def live() -> dict[str, bool]:
    return {"live": True}


@router.get("/v2/health/ready", summary="The same as /readyz", responses=documented(503))
@router.get("/readyz", summary="Whether it is warm, with a model", responses=documented(503))
async def ready(service: CurrentService) -> dict[str, bool]:
    service.require_ready()
    return {"ready": True}
