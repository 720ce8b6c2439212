"""Settings of the whole process, which a server may change and a library may not."""

import ctypes
import gc
import os
import sys
from contextlib import suppress

from snowdepth.cli.startup import import_numba_lightly

# A lone row gives up the GIL at each kernel, and would wait 5 ms for a busy thread each time.
_SWITCH_SECONDS = 0.0005
_MACOS_OPEN_MAX = 10_240  # its hard limit is infinite, but more than this may be refused
_M_ARENA_MAX = -8  # from glibc's malloc.h


def prepare() -> None:
    """Call this before Numba and Arrow are imported."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.disable()  # until settle(): imports make many objects and no garbage
    # With one pool for all threads and libraries, what a large request frees can all be reused.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    _call_glibc("mallopt", _M_ARENA_MAX, 1)
    _allow_many_connections()
    import_numba_lightly()


def settle() -> None:
    """Exempt what is alive now from later collections, which would hold up every request."""
    if gc.isenabled():
        gc.collect()
        release_memory()
    gc.freeze()
    gc.enable()


def release_memory() -> None:
    _call_glibc("malloc_trim", 0)


def _allow_many_connections() -> None:
    """Each takes a file, and the usual soft limit of 1,024 would leave none to load a model."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        for wanted in (hard, _MACOS_OPEN_MAX):
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
                break


def _call_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
