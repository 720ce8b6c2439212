"""The page at /, and the reference at /docs. Neither fetches anything from another site."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from snowdepth_service.http.calls import CurrentCall
from snowdepth_service.routes.openapi import schema_with_examples

router = APIRouter(include_in_schema=False)

_PACKAGE = Path(__file__).parents[1] / "static"
_PAGE_POLICY = "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'"
_DOCS_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'"
)


def add_pages(app: FastAPI) -> None:
    app.include_router(router)
    app.mount("/page", StaticFiles(directory=_PACKAGE / "page", check_dir=False))
    swagger = StaticFiles(directory=_PACKAGE / "docs", packages=[("fastapi_offline", "static")])
    app.mount("/docs", swagger)


@router.get("/")
async def page() -> Response:
    headers = {"content-security-policy": _PAGE_POLICY}
    return FileResponse(_PACKAGE / "page" / "index.html", headers=headers)


@router.get("/docs")
async def docs() -> Response:
    headers = {"content-security-policy": _DOCS_POLICY}
    return FileResponse(_PACKAGE / "docs" / "index.html", headers=headers)


@router.get("/favicon.ico")
async def no_icon() -> Response:
    """Browsers ask unbidden, and each refusal would be a line in the log."""
    return Response(status_code=204)


@router.get("/openapi.json")
async def schema(request: Request, call: CurrentCall) -> dict[str, Any]:
    """The examples tell of the models, so they are only for a caller who may see those."""
    catalog = call.service.catalog
    if not call.service.keys.admit(call.headers.get(b"authorization", b"")):
        return schema_with_examples(request.app, None)
    await catalog.warm.wait()
    return schema_with_examples(request.app, catalog.listing)
