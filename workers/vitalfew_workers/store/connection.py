"""The connection to Redis, and what its errors mean."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry

from vitalfew_workers.errors import Refusal, StoreFull, Unavailable

REDIS_AWAY = (redis.ConnectionError, redis.TimeoutError)
SOCKET_TIMEOUT = 3
NO_ROOM = "The store is full: Redis's disk or its maxmemory has no more room."

# redis-py types each reply as bytes or text, whatever `decode_responses` is. Ours are bytes.
Redis = Any
Pipeline = Any


@cache
def connect(url: str, patient: bool = False) -> Redis:
    """A patient connection sits out half a minute's outage. The API's fails at once."""
    retry = Retry(ConstantBackoff(0.5), 60) if patient else Retry(ConstantBackoff(0), 0)
    return redis.Redis.from_url(url, retry=retry, socket_timeout=SOCKET_TIMEOUT, driver_info=None)


def disk_failed(error: redis.RedisError) -> bool:
    return "MISCONF" in str(error)


def is_passing(error: redis.RedisError) -> bool:
    """Whether Redis answered, and only takes no writes for now."""
    full = isinstance(error, redis.OutOfMemoryError) or disk_failed(error)
    return full or isinstance(error, redis.ReadOnlyError) or "NOREPLICAS" in str(error)


def as_refusal(error: redis.RedisError) -> Refusal:
    """What to tell a caller. Raises the error itself if it is a fault of ours."""
    if isinstance(error, redis.OutOfMemoryError) or disk_failed(error):
        return StoreFull(f"{NO_ROOM} Nothing is lost. Free some, or delete old jobs or data sets.")
    if is_passing(error):
        return Unavailable("Redis is read-only for now. Nothing is lost: try again shortly.")
    if isinstance(error, REDIS_AWAY):
        return Unavailable("Redis is not answering. Nothing is lost: try again shortly.")
    raise error


def check_writable(store: Redis) -> None:
    """Raises what a write would raise. Redis judges a script by its first line, before it runs."""
    with reconnecting_if_read_only(store):
        store.eval("#!lua\nreturn 1", 0)


@contextmanager
def reconnecting_if_read_only(store: Redis) -> Iterator[None]:
    """After a failover, only a new connection finds the new primary."""
    try:
        yield
    except redis.ReadOnlyError:
        store.connection_pool.disconnect(inuse_connections=False)
        if store.connection:
            store.connection.disconnect()
        raise


def store_time(store: Redis) -> float:
    """The one clock that all machines share."""
    seconds, microseconds = store.time()
    return float(seconds + microseconds / 1e6)
