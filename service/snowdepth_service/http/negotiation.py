"""From the Content-Type and Accept headers to table formats."""

import re
from collections.abc import Sequence
from contextlib import suppress

from snowdepth.errors import TableError
from snowdepth.tables.formats import ARROW_FILE_MEDIA_TYPE, Format
from snowdepth_service.errors import UnacceptableError, UnreadableError

_FORMATS = {format.value.encode(): format for format in Format} | {
    ARROW_FILE_MEDIA_TYPE.encode(): Format.ARROW,
    b"application/x-parquet": Format.PARQUET,
    b"application/parquet": Format.PARQUET,
    b"application/jsonl": Format.JSON_LINES,
    b"application/jsonlines": Format.JSON_LINES,
    b"application/x-jsonlines": Format.JSON_LINES,
    b"application/ndjson": Format.JSON_LINES,
    b"application/csv": Format.CSV,
    b"text/tab-separated-values": Format.CSV,
}
_FORM = b"application/x-www-form-urlencoded"
_JSON_START = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,4096}[{\[]")


def declared_format(content_type: bytes, body: bytes) -> Format | None:
    """None leaves it to the bytes: curl calls anything a form, and some clients say nothing."""
    if format := _FORMATS.get(content_type):
        return format
    media_type = content_type.partition(b";")[0].strip().lower()
    if media_type.startswith(b"multipart/"):
        raise UnreadableError(
            "Send the table itself as the body, not a form: curl --data-binary @FILE, not -F."
        )
    is_text = media_type == _FORM and body and not _JSON_START.match(body)
    if is_text and not any(mark in body for mark in (b"\n", b"\r", b"\0")):
        raise TableError(
            'The body is neither JSON, such as {"coherence": 0.8}, nor lines of CSV. '
            "curl -d @FILE removes line breaks: use --data-binary @FILE."
        )
    return _FORMATS.get(media_type)


def qualities(accept: bytes) -> dict[bytes, float]:
    """Each media range of an Accept header, and its weight."""
    ranges = {}
    for part in accept.lower().split(b",")[:50]:
        name, *parameters = (each.strip() for each in part.split(b";"))
        ranges[name] = 1.0
        for parameter in parameters:
            if parameter.startswith(b"q="):
                with suppress(ValueError):
                    ranges[name] = float(parameter[2:])
    return ranges


def accepted_format(accept: bytes, sent: Format) -> Format:
    """Among equals, the one that was sent."""
    if accept in (b"*/*", b"") or _FORMATS.get(accept) is sent:
        return sent
    return Format(accepted_type(accept, [each.value for each in dict.fromkeys((sent, *Format))]))


def accepted_type(accept: bytes, offered: Sequence[str]) -> str:
    """The caller's first choice; among equals, one that it names, and then the first offered."""
    ranges: dict[bytes, float] = {}
    for name, weight in qualities(accept or b"*/*").items():
        name = _FORMATS[name].value.encode() if name in _FORMATS else name
        ranges[name] = max(weight, ranges.get(name, 0))

    def preference(media_type: str) -> tuple[float, bool]:
        name = media_type.encode()
        family = name.partition(b"/")[0] + b"/*"
        return ranges.get(name, ranges.get(family, ranges.get(b"*/*", 0.0))), name in ranges

    if not preference(best := max(offered, key=preference))[0] > 0:
        raise UnacceptableError(f"The Accept header must allow one of: {', '.join(offered)}.")
    return best
