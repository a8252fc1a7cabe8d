"""Shares a scarce thing among tenants, so that one who asks a lot delays only itself."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Turns:
    """Only `each` of a tenant's callers stand in the common line at a time."""

    def __init__(self, *, total: int, each: int) -> None:
        self._common = asyncio.Semaphore(total)
        self._own = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(each))

    @asynccontextmanager
    async def take(self, tenant: str) -> AsyncIterator[None]:
        async with self._own[tenant], self._common:
            yield
