"""The state of the whole service, for monitoring."""

from dataclasses import dataclass

import redis
from rq.suspension import WORKERS_SUSPENDED

from vitalfew_workers.errors import Unavailable
from vitalfew_workers.jobs.queues import LANES, all_queues, lane_of
from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import Redis, as_refusal, check_writable, store_time

WORKER_SILENCE = 3
"""Seconds after which a worker that has not been seen no longer counts as present."""


@dataclass(frozen=True)
class Statistics:
    workers: int
    queued: dict[str, int]
    running: int
    finished: dict[str, int]
    """By `method status`."""
    seconds: dict[str, float]
    store_bytes: int


def read_statistics(store: Redis) -> Statistics:
    reads, queues = store.pipeline(False).hlen(keys.ATTEMPTS), all_queues(store)
    for queue in queues:
        reads.llen(queue.key)
    attempts, *lengths = reads.execute()
    queued: dict[str, int] = dict.fromkeys(LANES, 0)
    for queue, length in zip(queues, lengths, strict=True):
        queued[lane_of(queue.name)] += length
    finished, seconds = store.hgetall(keys.JOB_COUNTS), store.hgetall(keys.JOB_SECONDS)
    return Statistics(
        workers=count_workers(store),
        queued=queued,
        running=max(attempts - sum(lengths), 0),
        finished={labels.decode(): int(count) for labels, count in finished.items()},
        seconds={method.decode(): float(total) for method, total in seconds.items()},
        store_bytes=store.info("memory")["used_memory"],
    )


def count_workers(store: Redis) -> int:
    return int(store.zcount(keys.WORKERS, store_time(store) - WORKER_SILENCE, "+inf"))


def ready_workers(store: Redis) -> int:
    """Raises the first reason why a job would not run now."""
    try:
        check_writable(store)
    except redis.ResponseError as error:
        raise Unavailable(str(as_refusal(error))) from None
    if store.exists(WORKERS_SUSPENDED):
        raise Unavailable("The workers are suspended. Run `rq resume` on this Redis.")
    if workers := count_workers(store):
        return workers
    raise Unavailable(
        "No worker is ready. If none was started, run `vitalfew worker`. On their first start, "
        "workers compile for a minute."
    )
