"""How every kernel is compiled."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, for this processor, to code that runs without the GIL."""
    # Numba's cache notices a change to a kernel's own file, but not to what it takes in from the
    # files beside it or from this folder. With their checksum in the cache file's name, an upgrade
    # never runs stale code.
    beside = Path(function.__code__.co_filename).parent
    function.__qualname__ += f"_{_checksum(beside):08x}{_checksum(Path(__file__).parent):08x}"
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    try:  # noqa: SIM105
        compiled.enable_caching()
    except RuntimeError:
        pass  # No folder is writable: a read-only install compiles at each start.
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A part of a kernel, copied into each caller."""
    return cast(Function, numba.njit(function, inline="always", error_model="numpy"))


@cache
def _checksum(folder: Path) -> int:
    return zlib.crc32(b"".join(map(Path.read_bytes, sorted(folder.glob("*.py")))))
