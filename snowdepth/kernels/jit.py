"""How every kernel is compiled."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from snowdepth.atomic import atomic_output
from snowdepth.errors import OutputError

# hatch_build.py fills it as a wheel is built. A checkout has none.
_PRECOMPILED = Path(__file__).with_name("precompiled")

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, for this processor, to code that runs without the GIL."""
    # Numba's cache notices a change to a kernel's own file, but not to what it takes in from the
    # files beside it or from this folder. With their checksum in the cache file's name, an upgrade
    # never runs stale code.
    beside = Path(function.__code__.co_filename).parent
    function.__qualname__ += f"_{_checksum(beside):08x}{_checksum(Path(__file__).parent):08x}"
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    # With no folder that is writable, it is compiled at each start.
    with suppress(RuntimeError, OSError, OutputError):
        compiled.enable_caching()
        _seed_cache(function.__qualname__, Path(compiled.stats.cache_path))
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A part of a kernel, copied into each caller."""
    return cast(Function, numba.njit(function, inline="always", error_model="numpy"))


def _seed_cache(name: str, folder: Path) -> None:
    """Numba reads only a cache that it can write to, so the install's own files are copied there.

    It passes over those that are for another processor, Python or Numba.
    """
    # Sorted, the code (.N.nbc) comes before the index (.nbi) that names it.
    files = sorted(_PRECOMPILED.glob(f"*.{name}-*"))
    for file in files:
        if not ((folder / files[-1].name).exists() or (folder / file.name).exists()):
            with atomic_output(folder / file.name, overwrite=False) as draft:
                draft.write_bytes(file.read_bytes())


@cache
def _checksum(folder: Path) -> int:
    return zlib.crc32(b"".join(map(Path.read_bytes, sorted(folder.glob("*.py")))))
