"""What a route knows of its caller and of the service."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, Any

from fastapi import Depends, Header, Query, Request
from pydantic import ConfigDict, Field

from vitalfew.errors import LimitError
from vitalfew.schema.base import Spec
from vitalfew_workers.reader import JobReader
from vitalfew_workers.settings import Settings
from vitalfew_workers.store import Redis

MAX_WAIT_SECONDS = 600
_WAIT = re.compile(r'(?:^|[,;\s])wait\s*=\s*"?([0-9]{1,18}(?:\.[0-9]+)?)', re.IGNORECASE)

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


class QuerySpec(Spec):
    # FastAPI hides a false warning of pydantic's only while it sets up a route, so build then.
    model_config = ConfigDict(defer_build=False)


class PageOptions(QuerySpec):
    limit: int = Field(100, ge=1, le=1000)
    after: str | None = None
    """The `next` of the page before."""


class Context:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.tenant: str = request.scope["tenant"]
        self.settings: Settings = request.app.state.settings
        self.reader: JobReader = request.app.state.reader

    @property
    def store(self) -> Redis:
        return self.settings.store

    @property
    def wait_seconds(self) -> float:
        wish = _WAIT.search(",".join(self.request.headers.getlist("prefer")))
        return min(float(wish[1]), MAX_WAIT_SECONDS) if wish else 0

    def accepts(self, media_type: str) -> bool:
        return media_type in self.request.headers.get("accept", "")

    @asynccontextmanager
    async def body_file(self) -> AsyncIterator[Path]:
        """The body on disk, so that a large one costs the API no memory."""
        self._check_size(int(self.request.headers.get("content-length", 0)))
        with NamedTemporaryFile(prefix="vitalfew-") as file:
            async for chunk in self.request.stream():
                self._check_size(file.tell() + len(chunk))
                file.write(chunk)
            file.flush()
            yield Path(file.name)

    def _check_size(self, size: int) -> None:
        if size > self.settings.max_body_bytes:
            raise LimitError(
                f"The body is larger than the limit of {self.settings.max_body_bytes:,} bytes. "
                "Send less, or raise VITALFEW_MAX_BODY_BYTES."
            )


async def _context(request: Request) -> Context:
    return Context(request)


Caller = Annotated[Context, Depends(_context)]
Paging = Annotated[PageOptions, Query()]
