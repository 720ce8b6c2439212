"""Taking a request's body off the wire, and undoing its compression, within the limits."""

import asyncio
import zlib
from collections.abc import Awaitable, Callable

from snowdepth.errors import LimitError, TableError
from snowdepth_service.errors import StalledError, UnreadableError
from snowdepth_service.http.context import RequestContext
from snowdepth_service.scheduling.thread_pools import SMALL_BYTES

# An upload holds room that others could use, so on average it may not be slower than this.
MIN_BYTES_A_SECOND = 8192
_GZIP_MAGIC = b"\x1f\x8b"
_PIECE_BYTES = 2**14
# Tools such as bgzip write a gzip member for each 64 KiB.
_MAX_MEMBERS = 20_000


async def read_body(context: RequestContext) -> bytes:
    declared = int(context.headers.get(b"content-length", 0))
    _make_room(context, declared)
    pieces: list[bytes] = []
    if 0 < declared <= SMALL_BYTES:
        # It holds no room, so the server times it as it does a request's head.
        while await _receive(context, pieces):
            pass
        return b"".join(pieces)

    async def take(piece: bytes, size: int) -> None:
        if size > declared:
            _make_room(context, size)
        pieces.append(piece)

    size = await receive_pieces(context, take)
    # Joining releases the GIL, but the event loop would still stand waiting for it.
    return await asyncio.to_thread(b"".join, pieces) if size > 2**22 else b"".join(pieces)


async def receive_pieces(
    context: RequestContext, take: Callable[[bytes, int], Awaitable[None]]
) -> int:
    """Give `take` each piece and the size so far, unless the upload stalls. Returns the size."""
    stall_seconds, now = context.service.settings.stall_seconds, asyncio.get_running_loop().time
    started, size, more = now(), 0, True
    pieces: list[bytes] = []
    try:
        async with asyncio.timeout(stall_seconds) as timer:
            while more:
                more = await _receive(context, pieces)
                size += len(piece := pieces.pop())
                await take(piece, size)
                timer.reschedule(min(now(), started + size / MIN_BYTES_A_SECOND) + stall_seconds)
    except TimeoutError:
        raise StalledError(f"The upload stalled after {size:,} bytes. Send it again.") from None
    return size


async def _receive(context: RequestContext, pieces: list[bytes]) -> bool:
    """Add the next piece, and say whether more follow."""
    message = await context.receive()
    if message["type"] != "http.request":
        raise StalledError("The caller left before the whole body had arrived.")
    pieces.append(message.get("body", b""))
    return bool(message.get("more_body"))


def _make_room(context: RequestContext, size: int) -> None:
    pools = context.service.pools
    if size > pools.limits.max_bytes:
        raise LimitError(
            f"The body is larger than {pools.limits.max_bytes:,} bytes. Send it in parts."
        )
    if size > SMALL_BYTES:
        pools.reserve(context, size)


def decompress(context: RequestContext, body: bytes, max_bytes: int) -> bytes:
    """Also a .csv.gz file that is sent as it is, with no header to say so."""
    encoding = context.headers.get(b"content-encoding", b"identity").lower()
    if encoding not in (b"identity", b"gzip", b"x-gzip", b"deflate"):
        raise UnreadableError("The Content-Encoding must be gzip or deflate, or be left out.")
    is_plain = encoding == b"identity" and not body.startswith(_GZIP_MAGIC)
    return body if is_plain else _inflate(body, max_bytes)


def _inflate(body: bytes, max_bytes: int) -> bytes:
    """Gzip or zlib data, stopping as soon as it passes `max_bytes`."""
    pieces, size, rest = [], 0, memoryview(body)
    try:
        for _ in range(_MAX_MEMBERS):
            member = zlib.decompressobj(zlib.MAX_WBITS | 32)  # 32: either kind of header
            while not member.eof:
                if not (given := rest[:_PIECE_BYTES]):
                    raise TableError("The compressed body is cut short.")
                pieces.append(member.decompress(given, max_bytes + 1 - size))
                if (size := size + len(pieces[-1])) > max_bytes:
                    raise LimitError(
                        f"The body expands to more than {max_bytes:,} bytes. Send it in parts."
                    )
                rest = rest[len(given) - len(member.unused_data) :]
            if not rest:
                return b"".join(pieces)
    except zlib.error as error:
        raise TableError("The body is not valid gzip or deflate data.") from error
    raise LimitError(f"The body has more than {_MAX_MEMBERS:,} gzip members. Compress it as one.")
