"""POST /map"""

import asyncio
import secrets
import shutil
import tempfile
import textwrap
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from fastapi import Depends, Query, Response
from fastapi.responses import FileResponse, StreamingResponse

from snowdepth_service.errors import BusyError
from snowdepth_service.http.context import CurrentContext, CurrentService
from snowdepth_service.http.errors import documented
from snowdepth_service.http.negotiation import accepted_type
from snowdepth_service.http.openapi import BINARY, BODY_REFUSALS, Extrapolate
from snowdepth_service.http.replies import JSON_TYPE, Reply
from snowdepth_service.http.routing import guarded_router
from snowdepth_service.maps.job import MAP, PICTURE, MapJob, Summary
from snowdepth_service.maps.process import map_in_process
from snowdepth_service.maps.upload import NO_ROOM, PRODUCT, receive_files
from snowdepth_service.settings import MIB

router = guarded_router("map")

_TIFF, _PNG, _JSON, _ALL = "image/tiff", "image/png", "application/json", "multipart/form-data"
_PLACE_SECONDS = 0.5
_NOTES = {
    "description": "The map's cautions, and why much of it is withheld, percent-encoded",
    "schema": {"type": "string"},
}
_MOST_NOTE_BYTES = 3000  # nginx takes 4 KiB of headers from a service
_FIELDS = (PRODUCT, "unwrapped_phase", "coherence", "amplitude", "incidence_angle", "elevation")
_FORM = {
    "type": "object",
    "properties": dict.fromkeys(_FIELDS, BINARY["schema"]),
    "additionalProperties": BINARY["schema"],
}


async def _scratch_folder(service: CurrentService) -> AsyncIterator[Path]:
    """One of the places for a map in flight, until its reply has been sent."""
    # A place comes free just after its reply, and the same caller may be back before that.
    deadline = time.monotonic() + _PLACE_SECONDS
    while not service.map_places.acquire(blocking=False):
        if time.monotonic() > deadline:
            raise BusyError("The service is making as many maps as it may. Try again shortly.")
        await asyncio.sleep(0.02)
    try:
        try:
            folder = Path(tempfile.mkdtemp(prefix="snowdepth-map-"))
        except OSError as error:
            raise BusyError(NO_ROOM) from error
        try:
            yield folder
        finally:
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
    finally:
        service.map_places.release()


@router.post(
    "/map",
    summary="A depth map of a scene",
    response_model=Summary,
    responses={
        200: {
            "content": dict.fromkeys((_TIFF, _PNG, _ALL), BINARY),
            "headers": {"X-Notes": _NOTES},
        },
        **BODY_REFUSALS,
        **documented(406),
    },
    openapi_extra={"requestBody": {"required": True, "content": {_ALL: {"schema": _FORM}}}},
)
async def make_map(
    context: CurrentContext,
    folder: Annotated[Path, Depends(_scratch_folder)],
    model: Annotated[str, Query(description="NAME or NAME@VERSION; if empty, the default")] = "",
    spacing: Annotated[
        float | None, Query(description="Of the map's pixels, m", gt=0, lt=1e6)
    ] = None,
    extrapolate: Extrapolate = False,
    transfer: Annotated[bool, Query(description="Allow another interferogram")] = False,
) -> Response:
    """Send a GeoTIFF for each layer, in a field named as the layer, or a NISAR .h5 or a HyP3 zip as
    `product`. The reply is a Cloud Optimized GeoTIFF, unless Accept asks for the picture, the
    summary, or a form with all three."""
    service = context.service
    wanted = accepted_type(context.headers.get(b"accept", b""), (_TIFF, _PNG, _JSON, _ALL))
    served = await service.catalog.find(model or None)
    context.model = served.reference
    files = await receive_files(context, folder)
    layers = {field: name for field, name in files if field != PRODUCT}
    products = [name for field, name in files if field == PRODUCT]
    job = MapJob(
        version_path=service.folder.model_path(served.model.name) / str(served.model.version),
        products=products,
        layers=layers,
        spacing=spacing,
        extrapolate=extrapolate,
        transfer=transfer,
        max_pixels=service.settings.max_map_pixels,
        max_bytes=service.settings.max_map_mib * MIB,
    )
    summary = await map_in_process(context, job, folder)
    response: Response = Reply(summary.model_dump_json().encode(), [JSON_TYPE])
    if wanted == _ALL:
        boundary = secrets.token_hex(16)
        parts = _as_form(boundary.encode(), summary, folder)
        response = StreamingResponse(parts, media_type=f"{_ALL}; boundary={boundary}")
    elif wanted != _JSON:
        response = FileResponse(folder / (MAP if wanted == _TIFF else PICTURE), media_type=wanted)
        response.chunk_size = MIB
    response.raw_headers += served.headers
    if summary.notes:
        notes = quote(" ".join(summary.notes), safe=" ,:;()'?=@/")
        response.headers["x-notes"] = textwrap.shorten(notes, _MOST_NOTE_BYTES)
    return response


def _as_form(boundary: bytes, summary: Summary, folder: Path) -> Iterator[bytes]:
    opening = b'--%b\r\nContent-Disposition: form-data; name="%%b' % boundary
    yield opening % b'summary"\r\n\r\n' + summary.model_dump_json().encode()
    for field, name, kind in (("picture", PICTURE, _PNG), ("map", MAP, _TIFF)):
        rest = f'{field}"; filename="depth{Path(name).suffix}"\r\nContent-Type: {kind}\r\n\r\n'
        yield b"\r\n" + opening % rest.encode()
        with (folder / name).open("rb") as file:
            while piece := file.read(MIB):
                yield piece
    yield b"\r\n--%b--\r\n" % boundary
