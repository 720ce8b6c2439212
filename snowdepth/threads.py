"""The threads that large jobs are spread over."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from functools import cache
from pathlib import Path
from typing import Protocol, TypeVar

from snowdepth.errors import SnowdepthError

Part = TypeVar("Part")
Result = TypeVar("Result", covariant=True)


@cache
def allowed_cores() -> int:
    """SNOWDEPTH_THREADS, or the cores that the affinity mask and a container's quota leave us."""
    if setting := os.environ.get("SNOWDEPTH_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise SnowdepthError(f"SNOWDEPTH_THREADS must be 1 or more, not {setting!r}.")
        return int(setting)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *map(math.ceil, cpu_quotas())])


def cpu_quotas(root: Path = Path("/")) -> Iterator[float]:
    """In cores, of this process's control group and of each one above it, as they all bind."""
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:  # not Linux
        return
    for membership in memberships:
        _, controllers, group = membership.split(":", 2)
        if not controllers:  # cgroup v2
            mount, files = root / "sys/fs/cgroup", ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mount, files = root / "sys/fs/cgroup/cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        # Where a container has its own group mounted as the top, the lower paths are absent.
        own = Path(group.lstrip("/"))
        for level in (own, *own.parents):
            with suppress(OSError, ValueError):  # with no quota, v2 says "max" and v1 says -1
                text = " ".join((mount / level / file).read_text() for file in files)
                quota, period = map(int, text.split())
                if quota > 0:
                    yield quota / period


@cache
def kernel_threads() -> ThreadPoolExecutor:
    """For work that releases the GIL and never waits on this pool."""
    return ThreadPoolExecutor(allowed_cores(), thread_name_prefix="snowdepth")


if hasattr(os, "register_at_fork"):
    # A forked child has the pool but none of its threads.
    os.register_at_fork(after_in_child=kernel_threads.cache_clear)


class Pending(Protocol[Result]):
    def done(self) -> bool: ...

    def result(self) -> Result: ...


def in_order(
    submit: Callable[[Part], Pending[Result]], parts: Iterable[Part], ahead: Callable[[], int]
) -> Iterator[Result]:
    """Each part's result. Unlike Executor.map, no more than `ahead()` of them wait at a time."""
    pending: deque[Pending[Result]] = deque()
    for part in parts:
        pending.append(submit(part))
        while pending and (len(pending) > ahead() or pending[0].done()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


@contextmanager
def on_threads(
    work: Callable[[Part], Result], parts: Iterable[Part], *, threads: int = 0, ahead: int = 0
) -> Iterator[Iterator[Result]]:
    """Work through a table's blocks or a scene's windows in bounded memory.

    By default it uses every allowed core, with two parts waiting for each.
    """
    threads = threads or allowed_cores()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="snowdepth-part")

    def submit(part: Part) -> Pending[Result]:
        # The context holds how messages are worded for this caller.
        return pool.submit(copy_context().run, work, part)

    try:
        yield in_order(submit, parts, lambda: ahead or 2 * threads)
    finally:
        pool.shutdown(cancel_futures=True)
