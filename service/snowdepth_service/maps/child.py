"""The process that maps one upload. It runs in the upload's folder, so it knows only bare names."""

import os
import resource
import shutil
import sys
import threading
from pathlib import Path

from snowdepth.cli.startup import import_numba_lightly
from snowdepth.errors import LimitError, SnowdepthError
from snowdepth.wording import as_query, spell_options
from snowdepth_service.maps.job import MAP, MapJob, Refusal, Summary

MAX_MEMORY = 4 * 2**30


def main() -> None:
    job = MapJob.model_validate_json(sys.stdin.readline())
    threading.Thread(target=_end_with_the_service, daemon=True).start()
    os.nice(10)  # rows are answered first
    limits = (MAX_MEMORY, *resource.getrlimit(resource.RLIMIT_DATA))
    most = min(limit for limit in limits if limit != resource.RLIM_INFINITY)
    resource.setrlimit(resource.RLIMIT_DATA, (most, most))
    spell_options(as_query)
    import_numba_lightly()
    result: Summary | Refusal
    try:
        result = _map(job)
    except (SnowdepthError, MemoryError) as error:
        if isinstance(error, MemoryError):
            error = LimitError(f"The scene needs more than {most:,} bytes of memory. Crop it.")
        kinds = [kind.__name__ for kind in type(error).__mro__]
        message = str(error).replace(f"{Path.cwd()}/", "").replace(str(Path.cwd()), ".")
        result = Refusal(kinds=kinds, message=message, features=getattr(error, "features", []))
    print(result.model_dump_json(), flush=True)
    os._exit(0)  # nothing is left to tidy


def _end_with_the_service() -> None:
    os.read(sys.stdin.fileno(), 1)  # which returns only when the service is gone
    shutil.rmtree(Path.cwd(), ignore_errors=True)
    os._exit(1)


def _map(job: MapJob) -> Summary:
    from snowdepth.scenes.mapping import map_scene
    from snowdepth.scenes.scene import open_scene
    from snowdepth.store.folder import open_version
    from snowdepth_service.maps.checks import check_pixels, check_upload

    for name in (*job.products, *job.layers.values()):
        check_upload(Path(name), job.max_pixels, job.max_bytes)
    with open_scene(*job.products, layers=job.layers, spacing=job.spacing) as scene:
        for grid in (scene.grid, *(layer.grid for layer in scene.layers.values())):
            check_pixels("The scene", grid.width * grid.height, job.max_pixels)
        model = open_version(job.version_path)
        made = map_scene(scene, model, MAP, extrapolate=job.extrapolate, transfer=job.transfer)
    return Summary(**made.model_dump())


if __name__ == "__main__":
    main()
