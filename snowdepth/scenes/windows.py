"""Run any work over the windows of a grid, in bounded memory, on threads or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from rasterio.windows import Window

from snowdepth.arrays import Array, Floats, rows_by_code
from snowdepth.progress import Progress, no_progress
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import Grid
from snowdepth.scenes.layer import Layer
from snowdepth.scenes.readers.raster import bounded_cache
from snowdepth.threads import Result, on_threads

_TILE = 512


@contextmanager
def over_windows(
    work: Callable[[Window], Result],
    grid: Grid,
    layers: Iterable[Layer],
    *,
    size: int = 512,
    scheduler: str | None = None,
    progress: Progress = no_progress,
    step: str = "Mapping",
) -> Iterator[Iterator[tuple[Window, Result]]]:
    """Each window with its result, row by row. `layers` are those that `work` reads.

    `scheduler` is the address of a Dask scheduler whose workers see the layers' files under the
    same paths, and `work` must then be picklable.
    """
    if size < 1:
        raise SceneError(f"A window is 1 pixel or more, not {size}.")
    windows = grid.windows(size)
    if scheduler:
        from snowdepth.scenes.cluster import on_cluster

        running = on_cluster(scheduler, work, windows)
    else:
        running = on_threads(work, windows)

    def reported(results: Iterator[Result]) -> Iterator[tuple[Window, Result]]:
        for done, pair in enumerate(zip(windows, results, strict=True), 1):
            yield pair
            progress(step, done, len(windows))

    with bounded_cache(layers, size * grid.spacing), running as results:
        yield reported(results)


def read_at(read_window: Callable[[Window], Array], columns: Array, rows: Array) -> Floats:
    """The pixel at each position, as (layers, positions). Only tiles that hold any are read."""
    columns, rows = columns.astype(int), rows.astype(int)
    groups = rows_by_code((rows // _TILE << 32) + columns // _TILE)
    parts = []
    for group in groups:
        across, down = columns[group], rows[group]
        left, top = int(across.min()), int(down.min())
        window = Window(left, top, int(across.max()) - left + 1, int(down.max()) - top + 1)
        parts.append(read_window(window)[:, down - top, across - left])
    return np.hstack(parts)[:, np.argsort(np.concatenate(groups))].astype(np.float64)
