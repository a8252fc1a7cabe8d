"""Polls, long polls and streams for the API, on one subscription however many callers wait.

Whatever is large is read a piece at a time, so a reader that stalls holds one piece.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from redis.asyncio import BlockingConnectionPool, Redis

from vitalfew_workers.errors import not_found
from vitalfew_workers.jobs.events import StoredEvent, event_opening, event_piece
from vitalfew_workers.jobs.record import JobRecord, owned_job
from vitalfew_workers.jobs.shared_reads import SharedReads
from vitalfew_workers.jobs.turns import Turns
from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import REDIS_AWAY, SOCKET_TIMEOUT

_RECHECK_SECONDS = 1
"""A notice can be lost, so a waiter also looks for itself."""
_EVENTS_PER_READ = 4


@dataclass(frozen=True)
class Framing:
    """What surrounds the JSON of an event in a stream."""

    before: Callable[[int, bytes], bytes]
    """From its id and type."""
    after: bytes


@dataclass
class _Place:
    """How far a reader has come."""

    job: JobRecord
    piece_bytes: int
    after: int
    start: int = 0
    """Where to go on within the next event."""
    events_per_read: int = _EVENTS_PER_READ
    """About as many as fitted in the last piece."""
    done: StoredEvent | None = None


class JobReader:
    def __init__(self, redis_url: str) -> None:
        pool = BlockingConnectionPool.from_url(
            redis_url, socket_timeout=SOCKET_TIMEOUT, timeout=SOCKET_TIMEOUT, driver_info=None
        )
        self._store: Any = Redis.from_pool(pool)
        self._reads = SharedReads(self._store)
        self._waiters: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        # Pieces are made one at a time, so that a poll waits behind one and not behind all.
        self._turns = Turns(total=1, each=1)
        self.closing = False

    async def listen(self) -> None:
        """Wakes the waiters of each job that changes, until canceled."""
        async with self._store:
            while True:
                with suppress(*REDIS_AWAY):
                    async with self._store.pubsub(ignore_subscribe_messages=True) as notices:
                        await notices.subscribe(keys.CHANGES)
                        while True:
                            if notice := await notices.get_message(timeout=_RECHECK_SECONDS):
                                for waiter in self._waiters.get(notice["data"].decode(), ()):
                                    waiter.set()
                await asyncio.sleep(0.2)

    async def record(self, tenant: str, job_id: str) -> JobRecord:
        return owned_job(await self._reads.get(keys.job(job_id)), tenant, job_id)

    async def whole_result(self, job: JobRecord) -> bytes:
        return _still_there(await self._reads.get(keys.result(job.id)), job)

    async def result(self, job: JobRecord, piece_bytes: int) -> AsyncGenerator[bytes]:
        for start in range(0, job.result_bytes, piece_bytes):
            yield await self._result_piece(job, start, start + piece_bytes)

    async def _result_piece(self, job: JobRecord, start: int, stop: int) -> bytes:
        async with self._turns.take(job.tenant):
            piece = await self._store.getrange(keys.result(job.id), start, stop - 1)
        return _still_there(piece, job)

    async def job(self, job: JobRecord, piece_bytes: int) -> AsyncGenerator[bytes]:
        yield job.json_before_result()
        async with aclosing(self.result(job, piece_bytes)) as pieces:
            async for piece in pieces:
                yield piece
        yield b"}" if job.result_bytes else b"null}"

    async def wait(self, tenant: str, job_id: str, seconds: float) -> JobRecord:
        """The job, when it has finished or the time is up."""
        deadline = time.monotonic() + seconds
        with self._waiter(job_id) as changed:
            while True:
                job, left = await self.record(tenant, job_id), deadline - time.monotonic()
                if job.finished or self.closing or left <= 0:
                    return job
                await _pause(changed, min(left, _RECHECK_SECONDS))

    async def events(
        self, job: JobRecord, after: int, framing: Framing, piece_bytes: int
    ) -> AsyncGenerator[bytes]:
        """Pieces of the stream, up to `done`. An empty one means that no event is waiting.

        Raises NotFound if the job is deleted meanwhile. No piece stays in a variable here.
        """
        place = _Place(job, piece_bytes, after)
        with self._waiter(job.id) as changed:
            while place.done is None and (place.start or not self.closing):
                before = place.after, place.start
                yield await self._next_piece(place, framing)
                if place.done is None and before == (place.after, place.start):
                    await _pause(changed, _RECHECK_SECONDS)
        if place.done is not None:
            job, event_id = await self.record(job.tenant, job.id), place.after + 1
            yield (
                framing.before(event_id, b"done") + event_opening(event_id, place.done) + b',"job":'
            )
            async with aclosing(self.job(job, piece_bytes)) as pieces:
                async for piece in pieces:
                    yield piece
            yield b"}" + framing.after

    async def _next_piece(self, place: _Place, framing: Framing) -> bytes:
        job, count = place.job, 1 if place.start else place.events_per_read
        try:
            async with self._turns.take(job.tenant):
                first = f"0-{place.after + 1}"
                if entries := await self._store.xrange(keys.events(job.id), first, count=count):
                    return _advance(place, [event for _, event in entries], framing)
            await self.record(job.tenant, job.id)
        except REDIS_AWAY:
            if place.start:  # Nothing may come between the pieces of an event.
                raise
        return b""

    @contextmanager
    def _waiter(self, job_id: str) -> Iterator[asyncio.Event]:
        changed = asyncio.Event()
        self._waiters[job_id].add(changed)
        try:
            yield changed
        finally:
            self._waiters[job_id].remove(changed)
            if not self._waiters[job_id]:
                del self._waiters[job_id]


def _advance(place: _Place, events: list[StoredEvent], framing: Framing) -> bytes:
    piece = b""
    place.events_per_read = min(place.events_per_read + 1, _EVENTS_PER_READ)
    for count, event in enumerate(events, 1):
        if event[b"type"] == b"done":
            place.done = event
            break
        if not place.start:
            piece += framing.before(place.after + 1, event[b"type"])
        json, following = event_piece(place.after + 1, event, place.start, place.piece_bytes)
        piece += json if following else json + framing.after
        place.after, place.start = place.after + (not following), following or 0
        if following or len(piece) > place.piece_bytes // 2:
            place.events_per_read = count
            break
    return piece


def _still_there(content: bytes | None, job: JobRecord) -> bytes:
    if not content:
        raise not_found("job", job.id)
    return content


async def _pause(changed: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await changed.wait()
    changed.clear()
