"""Reads that arrive together share one round trip, which costs more than all the rest of a poll."""

import asyncio
from typing import Any


class SharedReads:
    def __init__(self, store: Any) -> None:
        self._store = store
        self._waiting: list[tuple[str, asyncio.Future[bytes | None]]] = []
        self._fetching: asyncio.Task[None] | None = None

    def get(self, key: str) -> asyncio.Future[bytes | None]:
        """The value as of a moment no earlier than this call."""
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append((key, answer))
        if self._fetching is None or self._fetching.done():
            self._fetching = asyncio.create_task(self._fetch())
        return answer

    async def _fetch(self) -> None:
        while reads := self._waiting:
            self._waiting = []
            wanted = list({key for key, _ in reads})
            try:
                found = dict(zip(wanted, await self._store.mget(wanted), strict=True))
            except Exception as error:
                for _, answer in reads:
                    if not answer.cancelled():
                        answer.set_exception(error)
                continue
            for key, answer in reads:
                if not answer.cancelled():
                    answer.set_result(found[key])
