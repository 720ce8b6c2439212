"""The FastAPI app."""

import weakref
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI

from snowdepth_service.http.errors import EXPECTED, handle_error
from snowdepth_service.http.middleware import RequestMiddleware
from snowdepth_service.routes import change, maps, metrics, models, predict, probes
from snowdepth_service.routes.open_inference import routes as open_inference
from snowdepth_service.routes.pages import add_pages
from snowdepth_service.service import Service
from snowdepth_service.settings import Settings


def create_app(**settings: Any) -> FastAPI:
    """The whole service. Keywords are the fields of `Settings`, and outrank SNOWDEPTH_*."""
    return app_for(Service(Settings(**settings)))


def app_for(service: Service) -> FastAPI:
    app = FastAPI(
        title="snowdepth",
        version=version("snowdepth"),
        description="Snow depth from L-band InSAR, with an interval and a status for every answer.",
        lifespan=_lifespan,
        exception_handlers=dict.fromkeys(EXPECTED, handle_error),
        openapi_url=None,  # routes/pages.py serves it, with examples
        redirect_slashes=False,
        # /metrics has the figures, and paths and queries are never recorded.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.service = service
    app.add_middleware(RequestMiddleware, service=service)
    # First, and not behind an included router, whose matching costs a tenth of a small request.
    app.router.routes.extend(predict.router.routes)
    for routes in (maps, change, models, metrics, probes, open_inference):
        app.include_router(routes.router)
    add_pages(app)
    weakref.finalize(app, service.stop)  # a mounted app is never told of a lifespan
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    service.start()
    try:
        await service.until_warm()
        yield
    finally:
        service.stop()
