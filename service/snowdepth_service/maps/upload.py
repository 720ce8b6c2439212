"""Stream a multipart form's files into a folder."""

import asyncio
import re
from pathlib import Path

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, FormParser, parse_options_header

from snowdepth.errors import LimitError
from snowdepth_service.errors import BusyError, RequestError, UnreadableError
from snowdepth_service.http.bodies import receive_pieces
from snowdepth_service.http.context import RequestContext
from snowdepth_service.settings import MIB

PRODUCT = "product"
MAX_FILES = 32
NO_ROOM = "The service has no room for the upload. Try again later."
_HOW = "Send each raster as a file named for its layer: curl -F unwrapped_phase=@unw.tif ..."
# By a file's first bytes, so that its name cannot choose another reader.
_ENDINGS = {b"II": ".tif", b"MM": ".tif", b"\x89H": ".h5", b"PK": ".zip"}


async def receive_files(context: RequestContext, folder: Path) -> list[tuple[str, str]]:
    """Each file's field, and its name in `folder`."""
    kind, options = parse_options_header(context.headers.get(b"content-type"))
    if kind != b"multipart/form-data" or b"content-encoding" in context.headers:
        raise UnreadableError(f"The body must be a multipart form, not compressed. {_HOW}")
    files: list[tuple[str, str]] = []
    ended: list[bool] = []
    max_bytes = context.service.settings.max_map_mib * MIB

    def keep(file: File) -> None:
        if not (file.file_name or file.size):
            return  # what a browser sends for a chooser that was left alone
        if len(files) == MAX_FILES:
            raise LimitError(f"The form has more than {MAX_FILES} files.")
        field, name = _keep(file, folder)
        if field != PRODUCT and field in dict(files):
            raise RequestError(f"Two files are given for the layer {field!r}. {_HOW}")
        files.append((field, name))

    def check_size(size: int) -> None:
        if size > max_bytes:
            raise LimitError(f"The upload is larger than {max_bytes:,} bytes. Crop the scene.")

    async def take(piece: bytes, size: int) -> None:
        check_size(size)
        await asyncio.to_thread(parser.write, piece)

    check_size(int(context.headers.get(b"content-length", 0)))
    config = {"UPLOAD_DIR": str(folder), "UPLOAD_DELETE_TMP": False, "MAX_MEMORY_FILE_SIZE": 0}
    try:
        parser = FormParser(
            kind.decode(),
            _refuse_text,
            keep,
            lambda: ended.append(True),
            options.get(b"boundary"),
            config=config | {"MAX_FIELD_SIZE": 4096},
        )
        await receive_pieces(context, take)
    except ValueError as error:
        cause = error if isinstance(error, FormParserError) else "its encoding is wrong"
        raise RequestError(f"The form cannot be read: {str(cause)[:200]}. {_HOW}") from None
    except OSError as error:
        raise BusyError(NO_ROOM) from error
    if not (ended and files):
        raise RequestError(f"The form {'has no files' if ended else 'is cut short'}. {_HOW}")
    return files


def _refuse_text(field: Field) -> None:
    if field.value:  # /docs sends an empty one for each layer that was given no file
        raise RequestError(f"{_text(field.field_name)!r} is text, and not a file. {_HOW}")


def _keep(file: File, folder: Path) -> tuple[str, str]:
    """Under the caller's own name as far as that is plain, as messages and HyP3's reader use it."""
    field, given = _text(file.field_name), _text(file.file_name)
    with file.file_object as stored:
        stored.seek(0)
        ending = _ENDINGS.get(stored.read(2))
    if not ending or (ending == ".tif") == (field == PRODUCT):
        raise UnreadableError(
            f"{given!r}, in the field {field!r}, cannot be used. A layer must be a GeoTIFF, and "
            f"the field {PRODUCT!r} takes a NISAR .h5 or a zip of a HyP3 product or of GeoTIFFs."
        )
    stem = re.sub(r"[^\w-]", "_", Path(given).stem, flags=re.ASCII) or "upload"
    while (folder / (stem + ending)).exists():
        stem += "_"
    Path((file.actual_file_name or b"").decode()).rename(folder / (stem + ending))
    return field, stem + ending


def _text(name: bytes | None) -> str:
    return (name or b"").decode(errors="replace")[-150:]
