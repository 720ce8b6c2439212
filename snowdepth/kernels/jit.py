"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, for this processor, to code that runs without the GIL."""
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    try:  # noqa: SIM105
        compiled.enable_caching()
    except RuntimeError:
        pass  # No folder is writable: a read-only install compiles at each start.
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A part of a kernel, copied into each caller."""
    return cast(Function, numba.njit(function, inline="always", error_model="numpy"))
