"""The HTTP service: a thin FastAPI adapter over the snowdepth library."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from snowdepth_service.app import create_app

__all__ = ["create_app"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `snowdepth --help` does not wait for FastAPI.
    if name != "create_app":
        raise AttributeError(f"module 'snowdepth_service' has no attribute {name!r}")
    from snowdepth_service.app import create_app

    return create_app
