"""What a route knows of its caller and of the service."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Header, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import ConfigDict, Field
from starlette.requests import ClientDisconnect

from vitalfew.schema.base import Spec
from vitalfew_service.headers import MAX_WAIT_SECONDS, forwarded_prefix, is_gzipped
from vitalfew_service.helpers.dispatch import Helpers
from vitalfew_service.helpers.protocol import Budget, Lines, Task, Work, check_body_size
from vitalfew_service.spool import Spool, Transit
from vitalfew_workers.errors import Refusal
from vitalfew_workers.jobs.reader import JobReader
from vitalfew_workers.jobs.turns import Turns
from vitalfew_workers.settings import Settings
from vitalfew_workers.store.connection import Redis

Outcome = TypeVar("Outcome")

_LARGE_BYTES = 4 << 20
"""Work takes several times its input in memory, so a tenant has one such piece at a time."""

IdempotencyKey = Annotated[
    str | None,
    Header(min_length=1, max_length=256, description="A retry with this key makes nothing new."),
]
PREFER: dict[str, Any] = {
    "name": "Prefer",
    "in": "header",
    "description": f"`wait=N` waits up to N ≤ {MAX_WAIT_SECONDS} seconds for the job to end.",
    "schema": {"type": "string", "examples": ["wait=30"]},
}


def json_body(schema: str) -> dict[str, Any]:
    """The OpenAPI entry of a body that a helper parses."""
    reference = {"$ref": f"#/components/schemas/{schema}"}
    return {"required": True, "content": {"application/json": {"schema": reference}}}


class QuerySpec(Spec):
    # FastAPI hides a false warning of pydantic's only while it sets up a route, so build then.
    model_config = ConfigDict(defer_build=False)


class PageOptions(QuerySpec):
    limit: int = Field(100, ge=1, le=1000)
    after: str | None = None
    """The `next` of the page before."""


class BodyTimeout(Refusal):
    status = 408


class Shared:
    """All that an API's callers share. Whatever is scarce, tenants take in turns."""

    def __init__(self, settings: Settings, lines: Lines) -> None:
        self.settings = settings
        self.reader = JobReader(settings.redis_url.get_secret_value())
        self.checkers, self.helpers = Helpers(lines.quick), Helpers(lines.heavy)
        self.large_work = Turns(total=len(lines.heavy), each=1)
        self.threads = Turns(total=32, each=3)
        self.transit = Transit(settings.max_transit_bytes)


@dataclass(frozen=True)
class Body:
    spool: Spool
    gzipped: bool

    @property
    def size(self) -> int:
        """Once unpacked, as far as gzip's last four bytes tell the truth."""
        sent = self.spool.size
        told = self.spool.read(sent - 4, 4) if self.gzipped and sent > 4 else b""
        return max(sent, int.from_bytes(told, "little"))


class Context:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.tenant: str = request.scope["tenant"]
        self.piece_bytes: int = request.scope["piece_bytes"]
        self.shared: Shared = request.app.state.shared
        self.settings: Settings = self.shared.settings
        self.reader: JobReader = self.shared.reader

    @property
    def store(self) -> Redis:
        return self.settings.store

    def location(self, path: str) -> dict[str, str]:
        prefix = self.request.scope["root_path"] or forwarded_prefix(self.request.headers)
        return {"Location": prefix + path}

    @asynccontextmanager
    async def body(self) -> AsyncIterator[Body]:
        """The whole body, which costs the API no memory if it is large."""
        check_body_size(int(self.request.headers.get("content-length", 0)), self.settings)
        gzipped, pause = is_gzipped(self.request.headers), self.settings.max_body_pause_seconds
        with Spool(self.shared.transit, self.tenant) as spool:
            try:
                async with asyncio.timeout(pause) as timeout:
                    async for piece in self.request.stream():
                        check_body_size(spool.size + len(piece), self.settings)
                        spool.check_room()
                        spool.write(piece)
                        timeout.reschedule(asyncio.get_running_loop().time() + pause)
            except TimeoutError:
                raise BodyTimeout(
                    f"No more of the body came for {pause:g} s. Send it again."
                ) from None
            yield Body(spool, gzipped)

    async def in_thread(self, work: Callable[[], Outcome]) -> Outcome:
        """For work that only waits for Redis."""
        async with self.shared.threads.take(self.tenant):
            return await run_in_threadpool(work)

    async def in_helper(
        self,
        work: Work,
        body: Body | None = None,
        *,
        stored_bytes: int = 0,
        budget: Budget | None = None,
        quick: bool = False,
    ) -> Spool:
        """The work's answer, which lasts until the request ends. It reads `stored_bytes` too."""
        shared, settings = self.shared, self.settings
        budget = budget or Budget(settings.max_run_seconds, settings.max_memory_bytes)
        task = Task(work, self.tenant, budget, gzipped=body is not None and body.gzipped)
        answer = Spool(shared.transit, self.tenant)
        self.request.scope["cleanups"].enter_context(answer)
        helpers = shared.checkers if quick else shared.helpers
        large = stored_bytes + (body.size if body else 0) > _LARGE_BYTES

        async def run() -> None:
            async with shared.large_work.take(self.tenant) if large else nullcontext():
                await helpers.run(task, body.spool if body else None, answer)

        await self.unless_gone(run())
        return answer

    async def unless_gone(self, work: Coroutine[Any, Any, Outcome]) -> Outcome:
        """Drops the work if the caller hangs up."""

        async def hang_up() -> None:
            while (await self.request.receive())["type"] != "http.disconnect":
                pass
            working.cancel()

        working, watching = asyncio.create_task(work), asyncio.create_task(hang_up())
        try:
            return await working
        except asyncio.CancelledError:
            if watching.done():
                raise ClientDisconnect from None
            raise
        finally:
            watching.cancel()


async def _context(request: Request) -> Context:
    return Context(request)


Caller = Annotated[Context, Depends(_context)]
Paging = Annotated[PageOptions, Query()]
