"""The response of every route that answers with ready bytes."""

from fastapi import Response
from starlette.types import Receive, Scope, Send

JSON_TYPE = (b"content-type", b"application/json")
# Sent in pieces, a large reply is never copied whole into the socket's buffer.
_PIECE_BYTES = 2**20


class Reply(Response):
    def __init__(self, body: bytes, headers: list[tuple[bytes, bytes]], status: int = 200) -> None:
        headers.append((b"content-length", b"%d" % len(body)))
        self.body, self.raw_headers, self.status_code = body, headers, status
        self.background = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        status, body, sent = self.status_code, self.body, 0
        await send({"type": "http.response.start", "status": status, "headers": self.raw_headers})
        while len(body) - sent > _PIECE_BYTES:
            piece, sent = body[sent : sent + _PIECE_BYTES], sent + _PIECE_BYTES
            await send({"type": "http.response.body", "body": piece, "more_body": True})
        await send({"type": "http.response.body", "body": body[sent:]})
