"""Work through a scene a window at a time, in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Protocol, TypeVar

from rasterio.windows import Window

from snowdepth.threads import allowed_cores

Result = TypeVar("Result", covariant=True)


class Pending(Protocol[Result]):
    def result(self) -> Result: ...


def in_order(
    submit: Callable[[Window], Pending[Result]], windows: Sequence[Window], ahead: Callable[[], int]
) -> Iterator[Result]:
    """Each window's result, with no more than `ahead()` of them waiting at a time."""
    pending: deque[Pending[Result]] = deque()
    for window in windows:
        pending.append(submit(window))
        while len(pending) > ahead():
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


@contextmanager
def on_threads(
    work: Callable[[Window], Result], windows: Sequence[Window]
) -> Iterator[Iterator[Result]]:
    cores = allowed_cores()
    pool = ThreadPoolExecutor(cores, thread_name_prefix="snowdepth-window")
    try:
        yield in_order(lambda window: pool.submit(work, window), windows, lambda: 2 * cores)
    finally:
        pool.shutdown(cancel_futures=True)
