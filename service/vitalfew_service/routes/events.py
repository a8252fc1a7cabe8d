"""A job's event stream, as JSON Lines or server-sent events."""

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import StreamingResponse

from vitalfew.errors import InputError
from vitalfew_service.context import Caller, Context
from vitalfew_service.headers import VARY, prefers
from vitalfew_service.pieces import Cut, Pieces
from vitalfew_service.problems import documented
from vitalfew_workers.errors import NotFound
from vitalfew_workers.jobs.reader import Framing
from vitalfew_workers.jobs.record import JobRecord

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

JSON_LINES, SSE = "application/jsonl", "text/event-stream"
_FRAMINGS = {
    JSON_LINES: Framing(lambda *_: b"", b"\n"),
    SSE: Framing(lambda *id_and_type: b"id: %d\nevent: %b\ndata: " % id_and_type, b"\n\n"),
}
# An empty line would break a reader that parses every line. JSON allows a space before a value.
_KEEP_ALIVE = {JSON_LINES: b" ", SSE: b": waiting\n\n"}
_STREAM = {
    "description": "Each line, or the `data` of each server-sent event, is an `Event`.",
    "content": {media_type: {"schema": {"type": "string"}} for media_type in _FRAMINGS},
}


@router.get(
    "/{id}/events",
    response_class=StreamingResponse,
    responses={
        200: _STREAM,
        204: {"description": "An event source has already had `done`, and need not reconnect."},
        **documented(404),
    },
)
async def stream_events(
    caller: Caller,
    id: str,
    after: Annotated[int, Query(ge=0, description="The id of the last event you have.")] = 0,
    last_event_id: Annotated[int | None, Header(ge=0)] = None,
) -> Response:
    """Live while the job runs, and replayable afterwards. A whole stream ends with `done`."""
    after = after if last_event_id is None else last_event_id
    job = await caller.reader.record(caller.tenant, id)
    if after > job.n_events:
        raise InputError(f"Cannot resume after event {after}: the job has {job.n_events} events.")
    media_type = SSE if prefers(caller.request.headers, SSE, JSON_LINES) else JSON_LINES
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no", **VARY}
    if job.finished and after == job.n_events:
        return Response(None, 204 if media_type == SSE else 200, headers, media_type)
    return Pieces(_stream(caller, job, after, media_type), 200, headers, media_type)


async def _stream(
    caller: Context, job: JobRecord, after: int, media_type: str
) -> AsyncGenerator[bytes]:
    last_sent, line_ended = time.monotonic(), True
    events = caller.reader.events(job, after, _FRAMINGS[media_type], caller.piece_bytes)
    with suppress(NotFound):
        async with aclosing(events) as pieces:
            async for piece in pieces:
                if piece or time.monotonic() - last_sent >= caller.settings.keep_alive_seconds:
                    waiting = [piece or _KEEP_ALIVE[media_type]]
                    last_sent, line_ended = time.monotonic(), waiting[0].endswith(b"\n")
                    del piece  # While the reader stalls, only its socket holds the piece.
                    yield waiting.pop()
    if not line_ended:
        raise Cut
