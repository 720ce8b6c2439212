"""Snow depth from L-band InSAR, with an interval and a status for every answer."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from snowdepth.errors import SnowdepthError

if TYPE_CHECKING:
    from snowdepth.folder import load
    from snowdepth.model import Model

__all__ = ["Model", "SnowdepthError", "load"]

# Imported on first use, so that `snowdepth --help` does not wait for NumPy and Numba.
_HOMES = {"Model": "snowdepth.model", "load": "snowdepth.folder"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'snowdepth' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
