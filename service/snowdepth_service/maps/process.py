"""Map in a process of its own.

That process can be ended at any moment, keeps the GIL from the requests for rows, and has a GDAL
that knows no driver but GeoTIFF's and looks for no file beside the one that it is given.
"""

import asyncio
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from snowdepth import errors
from snowdepth.scenes.errors import SceneError, TransferError
from snowdepth_service.errors import BusyError, StalledError
from snowdepth_service.http.context import RequestContext
from snowdepth_service.maps.job import MapJob, Refusal, Summary

MAX_SECONDS = 1800
_RESULT: TypeAdapter[Summary | Refusal] = TypeAdapter(Summary | Refusal)
_ERRORS = {
    kind.__name__: kind
    for kind in (TransferError, SceneError, errors.LimitError, errors.DamagedModelError)
} | {"SnowdepthError": SceneError, "OutputError": BusyError}
_FEATURE_ERRORS = {x.__name__: x for x in (errors.MissingFeaturesError, errors.FeatureError)}
_PASSED_ON = ("PATH", "HOME", "LANG", "LD_", "DYLD_", "NUMBA_", "MPL", "XDG_", "SNOWDEPTH_THREADS")


async def map_in_process(context: RequestContext, job: MapJob, folder: Path) -> Summary:
    """The process is ended if the caller hangs up, the service stops, or time runs out."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "snowdepth_service.maps.child"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        cwd=folder,
        env=await asyncio.to_thread(_environment) | {"TMPDIR": str(folder)},
        start_new_session=True,  # Ctrl-C is the service's to act on
    )
    assert process.stdin and process.stdout
    process.stdin.write(job.model_dump_json().encode() + b"\n")
    printed = asyncio.ensure_future(process.stdout.read())
    hung_up = asyncio.ensure_future(context.receive())
    try:
        done, _ = await asyncio.wait(
            (printed, hung_up), timeout=MAX_SECONDS, return_when=asyncio.FIRST_COMPLETED
        )
    finally:
        hung_up.cancel()
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
        process.stdin.close()
    if hung_up in done:
        raise StalledError("The caller left before the map was made.")
    if not done:
        raise errors.LimitError(f"The map took more than {MAX_SECONDS:,} s. Crop the scene.")
    last_line = (output := printed.result()).strip().rpartition(b"\n")[2]
    if not last_line.startswith(b"{"):
        raise RuntimeError(f"The mapping process failed: {output[-4000:].decode(errors='replace')}")
    if isinstance(result := _RESULT.validate_json(last_line), Summary):
        return result
    kind = next(each for each in result.kinds if each in _ERRORS or each in _FEATURE_ERRORS)
    if kind in _FEATURE_ERRORS:
        raise _FEATURE_ERRORS[kind](result.message, result.features)
    raise _ERRORS[kind](result.message)


@cache
def _environment() -> dict[str, str]:
    """With no key or credential."""
    import rasterio

    with rasterio.Env() as gdal:
        others = gdal.drivers().keys() - {"GTiff", "COG", "MEM"}
    return {name: value for name, value in os.environ.items() if name.startswith(_PASSED_ON)} | {
        "PYTHONPATH": os.pathsep.join(str(Path(each).absolute()) for each in sys.path),
        "GDAL_SKIP": ",".join(sorted(others)),
        "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
        "GDAL_PAM_ENABLED": "NO",
        "PROJ_NETWORK": "OFF",
        "HDF5_PLUGIN_PRELOAD": "::",  # HDF5's way of saying none
    }
