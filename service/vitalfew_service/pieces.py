"""Answers that go out a piece at a time, so that a reader who stalls holds one piece."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress

from fastapi import Response
from fastapi.responses import StreamingResponse
from starlette.types import Send

from vitalfew_service.spool import Spool
from vitalfew_workers.errors import NotFound
from vitalfew_workers.store.connection import REDIS_AWAY

SMALL_PIECE_BYTES, LARGE_PIECE_BYTES = 1 << 16, 1 << 19
"""Large ones are quicker, and small ones let many readers stall."""
UNFINISHED_NOTICE = "ASGI callable returned without completing response."
"""What uvicorn logs as it drops such a connection."""


class Cut(Exception):
    """The answer cannot be finished, and must not look as if it were."""


class Pieces(StreamingResponse):
    body_iterator: AsyncGenerator[bytes]

    async def stream_response(self, send: Send) -> None:
        start = {"type": "http.response.start", "status": self.status_code}
        await send(start | {"headers": self.raw_headers})
        more = {"type": "http.response.body", "more_body": True}
        with suppress(Cut, NotFound, *REDIS_AWAY):
            async with aclosing(self.body_iterator) as pieces:
                async for piece in pieces:
                    await send(more | {"body": piece})
                    del piece
                    await send(more)  # Waits for the socket, before the next piece is made.
            await send({"type": "http.response.body"})


def sized(
    pieces: AsyncGenerator[bytes],
    size: int,
    media_type: str,
    *,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
) -> Response:
    return Pieces(pieces, status, {"Content-Length": str(size), **(headers or {})}, media_type)


def spooled(
    spool: Spool, media_type: str, *, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    async def pieces() -> AsyncGenerator[bytes]:
        for start in range(0, spool.size, SMALL_PIECE_BYTES):
            await asyncio.sleep(0)
            yield spool.read(start, SMALL_PIECE_BYTES)

    return sized(pieces(), spool.size, media_type, status=status, headers=headers)
