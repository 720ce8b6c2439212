"""How every kernel is compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba's cache notices a change to a kernel's own file, but not to the parts that it inlines from
# this folder. Their checksum goes into the cache file's name, so an upgrade never runs stale code.
_PARTS = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def kernel(function: Function) -> Function:
    """Compile on first use, for this processor, to code that runs without the GIL."""
    function.__qualname__ += f"_{_PARTS:08x}"
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    try:  # noqa: SIM105
        compiled.enable_caching()
    except RuntimeError:
        pass  # No folder is writable: a read-only install compiles at each start.
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A part of a kernel, copied into each caller."""
    return cast(Function, numba.njit(function, inline="always", error_model="numpy"))
