"""Polls, long polls and streams for the API, on one subscription however many callers wait."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import orjson
from redis.asyncio import BlockingConnectionPool, Redis

from vitalfew_workers import keys
from vitalfew_workers.events import StoredEvent, event_json
from vitalfew_workers.record import JobRecord, owned_job
from vitalfew_workers.shared_reads import SharedReads
from vitalfew_workers.store import REDIS_AWAY, SOCKET_TIMEOUT

_RECHECK_SECONDS = 1
"""A notice can be lost, so a waiter also looks for itself."""
_EVENTS_PER_READ = 4


class JsonEvent(NamedTuple):
    id: int
    type: str
    json: bytes


class JobReader:
    def __init__(self, redis_url: str) -> None:
        pool = BlockingConnectionPool.from_url(
            redis_url, socket_timeout=SOCKET_TIMEOUT, timeout=SOCKET_TIMEOUT, driver_info=None
        )
        self._store: Any = Redis.from_pool(pool)
        self._reads = SharedReads(self._store)
        self._waiters: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        # Streams take turns, so that a poll waits behind one of them and not behind all.
        self._turn = asyncio.Lock()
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
        [stored] = await self._reads.get(keys.job(job_id))
        return owned_job(stored, tenant, job_id)

    async def job(
        self, tenant: str, job_id: str, with_result: bool = True
    ) -> tuple[JobRecord, bytes | None]:
        if not with_result:
            return await self.record(tenant, job_id), None
        stored, result = await self._reads.get(keys.job(job_id), keys.result(job_id))
        return owned_job(stored, tenant, job_id), result

    async def wait(self, tenant: str, job_id: str, seconds: float) -> None:
        """Returns when the job has finished or the time is up."""
        deadline = time.monotonic() + seconds
        with self._waiter(job_id) as changed:
            while not (await self.record(tenant, job_id)).finished and not self.closing:
                if (left := deadline - time.monotonic()) <= 0:
                    return
                await _pause(changed, min(left, _RECHECK_SECONDS))

    async def events(self, tenant: str, job_id: str, after: int) -> AsyncGenerator[list[JsonEvent]]:
        """Events in runs, up to `done`. An empty run means that nothing happened for a while."""
        with self._waiter(job_id) as changed:
            while not self.closing:
                run: list[JsonEvent] = []
                with suppress(*REDIS_AWAY):
                    async with self._turn:
                        run = await self._read(tenant, job_id, after)
                yield run
                if run and run[-1].type == "done":
                    return
                after += len(run)
                if len(run) < _EVENTS_PER_READ:
                    await _pause(changed, _RECHECK_SECONDS)

    async def _read(self, tenant: str, job_id: str, after: int) -> list[JsonEvent]:
        key = keys.events(job_id)
        entries = await self._store.xrange(key, f"0-{after + 1}", count=_EVENTS_PER_READ)
        if not entries:
            await self.record(tenant, job_id)  # Raises if the job was deleted.
        return [
            await self._as_json(tenant, job_id, event_id, event)
            for event_id, (_, event) in enumerate(entries, after + 1)
        ]

    async def _as_json(
        self, tenant: str, job_id: str, event_id: int, event: StoredEvent
    ) -> JsonEvent:
        kind = event[b"type"].decode()
        if kind != "done":
            await asyncio.sleep(0)
            return JsonEvent(event_id, kind, event_json(event_id, event))
        record, result = await self.job(tenant, job_id)
        job = orjson.Fragment(record.public_json(result))
        return JsonEvent(event_id, kind, event_json(event_id, event, job=job))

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


async def _pause(changed: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await changed.wait()
    changed.clear()
