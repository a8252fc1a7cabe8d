"""The connection to Redis, and checks on the store as a whole."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry

from vitalfew_workers import keys
from vitalfew_workers.errors import StartupError, StoreFull

FORMAT_VERSION = 1
REDIS_AWAY = (redis.ConnectionError, redis.TimeoutError)
SOCKET_TIMEOUT = 3
WORKER_SILENCE = 3
"""Seconds after which a worker that has not been seen no longer counts as present."""

Outcome = TypeVar("Outcome")
# redis-py types each reply as bytes or text, whatever `decode_responses` is. Ours are bytes.
Redis = Any
Pipeline = Any


@cache
def connect(url: str, patient: bool = False) -> Redis:
    """A patient connection sits out half a minute's outage. The API's fails at once."""
    retry = Retry(ConstantBackoff(0.5), 60) if patient else Retry(ConstantBackoff(0), 0)
    return redis.Redis.from_url(url, retry=retry, socket_timeout=SOCKET_TIMEOUT, driver_info=None)


def transact(store: Redis, edit: Callable[[Pipeline], Outcome], *watched: str) -> Outcome:
    """Runs `edit` until it commits with no watched key changed under it.

    It also runs again when the connection broke during the commit, so it must notice its own work.
    """
    outcome: Outcome = store.transaction(edit, *watched, value_from_callable=True)
    return outcome


def check_store(store: Redis) -> None:
    """Refuses a Redis that could lose our data, or whose data we could misread."""
    memory = store.info("memory")
    if memory["maxmemory"] and memory["maxmemory_policy"].startswith("allkeys"):
        raise StartupError("This Redis evicts data when full. Set its maxmemory-policy noeviction.")
    store.set(keys.FORMAT, FORMAT_VERSION, nx=True)
    stored = int(store.get(keys.FORMAT))
    if stored != FORMAT_VERSION:
        raise StartupError(
            f"The store has format {stored} and this release reads {FORMAT_VERSION}. "
            "Upgrade vitalfew."
        )


def ensure_room(store: Redis, needed: int, max_store_bytes: int) -> None:
    """The quota lies below Redis's own limit, so that running jobs can still finish."""
    memory, reserved = store.pipeline(False).info("memory").get(keys.RESERVED_BYTES).execute()
    quota = min(max_store_bytes, int(0.8 * memory["maxmemory"]) or max_store_bytes)
    taken = memory["used_memory"] + int(reserved or 0)
    if taken + needed > quota:
        raise StoreFull(
            f"The store is full: {taken:,} of {quota:,} bytes are taken and this needs {needed:,}. "
            "Delete old jobs or data sets, or raise VITALFEW_MAX_STORE_BYTES."
        )


def store_time(store: Redis) -> float:
    """The one clock that all machines share."""
    seconds, microseconds = store.time()
    return float(seconds + microseconds / 1e6)


def count_workers(store: Redis) -> int:
    return int(store.zcount(keys.WORKERS, store_time(store) - WORKER_SILENCE, "+inf"))
