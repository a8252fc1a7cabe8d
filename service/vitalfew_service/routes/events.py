"""A job's event stream, as JSON Lines or server-sent events."""

from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import StreamingResponse

from vitalfew.errors import InputError
from vitalfew_service.context import Caller, Context
from vitalfew_service.problems import documented
from vitalfew_workers.errors import NotFound
from vitalfew_workers.reader import JsonEvent

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

JSON_LINES, SSE = "application/jsonl", "text/event-stream"
_EVENT = {"$ref": "#/components/schemas/Event"}
_SSE_ITEM = {
    "type": "object",
    "properties": {
        "id": {"type": "string"},
        "event": {"type": "string"},
        "data": {"type": "string", "contentMediaType": "application/json", "contentSchema": _EVENT},
    },
}


@router.get(
    "/{id}/events",
    response_class=StreamingResponse,
    responses={
        200: {"content": {JSON_LINES: {"itemSchema": _EVENT}, SSE: {"itemSchema": _SSE_ITEM}}},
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
    media_type = SSE if caller.accepts(SSE) else JSON_LINES
    if job.finished and after == job.n_events:
        return Response(status_code=204) if media_type == SSE else Response(media_type=JSON_LINES)
    unbuffered = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingResponse(_chunks(caller, id, after, media_type), 200, unbuffered, media_type)


async def _chunks(
    caller: Context, job_id: str, after: int, media_type: str
) -> AsyncIterator[bytes]:
    with suppress(NotFound):
        async with aclosing(caller.reader.events(caller.tenant, job_id, after)) as runs:
            async for run in runs:
                if media_type == SSE:
                    yield b"".join(map(_sse_frame, run)) or b": waiting\n\n"
                elif run:
                    yield b"\n".join(event.json for event in run) + b"\n"


def _sse_frame(event: JsonEvent) -> bytes:
    return b"id: %d\nevent: %b\ndata: %b\n\n" % (event.id, event.type.encode(), event.json)
