"""The page at /, and the reference at /docs. Neither fetches anything from another site."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from snowdepth_service.http.access import has_key
from snowdepth_service.http.context import CurrentContext
from snowdepth_service.routes.examples import schema_with_examples

router = APIRouter(include_in_schema=False)

_STATIC = Path(__file__).parents[1] / "static"
_PAGE_POLICY = "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'"
_DOCS_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'"
)
# Left to guess, a browser would keep some of an earlier release's scripts after an upgrade.
_CHECK_FIRST = {"cache-control": "no-cache"}


class _CheckedFiles(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(_CHECK_FIRST)
        return response


def add_pages(app: FastAPI) -> None:
    app.include_router(router)
    app.mount("/page", _CheckedFiles(directory=_STATIC / "page", check_dir=False))
    swagger = _CheckedFiles(directory=_STATIC / "docs", packages=[("fastapi_offline", "static")])
    app.mount("/docs", swagger)


@router.get("/")
async def page() -> Response:
    return _index("page", _PAGE_POLICY)


@router.get("/docs")
async def docs() -> Response:
    return _index("docs", _DOCS_POLICY)


def _index(folder: str, policy: str) -> Response:
    headers = {"content-security-policy": policy, **_CHECK_FIRST}
    return FileResponse(_STATIC / folder / "index.html", headers=headers)


@router.get("/favicon.ico")
async def no_icon() -> Response:
    """Browsers ask unbidden, and each refusal would be a line in the log."""
    return Response(status_code=204)


@router.get("/openapi.json")
async def schema(request: Request, context: CurrentContext) -> dict[str, Any]:
    """The examples tell of the models, so they are only for a caller who may see those."""
    service, listing = context.service, None
    if not service.settings.api_keys or has_key(service.settings.api_keys, context.headers):
        await service.until_warm()
        listing = service.catalog.listing
    prefix = request.scope.get("root_path")
    servers = {"servers": [{"url": prefix}]} if prefix else {}
    return schema_with_examples(request.app, listing) | servers
