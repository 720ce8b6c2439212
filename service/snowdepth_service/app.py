"""The FastAPI app: every route, and the schema that documents them. Front wraps it."""

from importlib.metadata import version
from typing import NoReturn

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from snowdepth_service.routes import metrics, models, predict, probes
from snowdepth_service.routes.open_inference import routes as open_inference
from snowdepth_service.routes.pages import add_pages


def create_app() -> FastAPI:
    app = FastAPI(
        title="snowdepth",
        version=version("snowdepth"),
        description="Snow depth from L-band InSAR, with an interval and a status for every answer.",
        openapi_url=None,
        redirect_slashes=False,
        exception_handlers=dict.fromkeys((Exception, HTTPException, RequestValidationError), _pass),
    )
    for routes in (predict, models, metrics, probes, open_inference):
        app.include_router(routes.router)
    add_pages(app)
    return app


async def _pass(request: Request, error: Exception) -> NoReturn:
    """Front answers every error, so that all have one shape."""
    raise error
