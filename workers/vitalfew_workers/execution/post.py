"""A worker's place in its pool."""

import os
import zlib
from contextvars import ContextVar
from dataclasses import dataclass
from multiprocessing.sharedctypes import RawArray

from vitalfew_workers.settings import Settings


class ShortLane:
    """Whom a pool's two workers for short jobs serve. They never serve the same tenant at once.

    So one is free for a newcomer, however many jobs a tenant sends.
    """

    def __init__(self) -> None:
        self._tenants = RawArray("q", 2)

    def is_open(self, place: int, tenant: str) -> bool:
        return bool(self._tenants[1 - place] != _number(tenant))

    def take(self, place: int, tenant: str) -> bool:
        self._tenants[place] = _number(tenant)
        return self.is_open(place, tenant)

    def leave(self, place: int) -> None:
        self._tenants[place] = 0


def _number(tenant: str) -> int:
    return 1 + zlib.crc32(tenant.encode())


@dataclass(frozen=True)
class Post:
    settings: Settings
    pool_id: str
    short_lane: ShortLane
    short_place: int | None = None
    """Of a worker that takes short jobs only: 0 or 1."""

    @property
    def short_only(self) -> bool:
        return self.short_place is not None

    def holder(self, pid: int | None = None) -> str:
        """How a lease names a worker of this pool: by default, this one."""
        return f"{self.pool_id} {pid or os.getpid()}"


POST: ContextVar[Post] = ContextVar("post")
"""RQ hands a job's function nothing but the job's own arguments."""
