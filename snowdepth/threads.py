"""The threads that large jobs are spread over."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from snowdepth.errors import SnowdepthError


@cache
def allowed_cores() -> int:
    """SNOWDEPTH_THREADS, or the cores that the affinity mask and a container's quota leave us."""
    if setting := os.environ.get("SNOWDEPTH_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise SnowdepthError(f"SNOWDEPTH_THREADS must be 1 or more, not {setting!r}.")
        return int(setting)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):  # not cgroup v2, or the quota is "max"
        return cores or 1
    return min(cores or 1, math.ceil(quota / period))


@cache
def kernel_threads() -> ThreadPoolExecutor:
    """For work that releases the GIL and never waits on this pool."""
    return ThreadPoolExecutor(allowed_cores(), thread_name_prefix="snowdepth")


if hasattr(os, "register_at_fork"):
    # A forked child has the pool but none of its threads.
    os.register_at_fork(after_in_child=kernel_threads.cache_clear)
