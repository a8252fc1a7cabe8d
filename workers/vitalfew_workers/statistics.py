"""Counts across the whole store, for monitoring."""

from dataclasses import dataclass

from vitalfew_workers import keys
from vitalfew_workers.queues import LANES, lane_queue
from vitalfew_workers.store import Redis, count_workers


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
    reads = store.pipeline().hlen(keys.TICKETS).hgetall(keys.JOB_COUNTS).hgetall(keys.JOB_SECONDS)
    for lane in LANES:
        reads.llen(lane_queue(store, lane).key)
    tickets, finished, seconds, *queued = reads.execute()
    return Statistics(
        workers=count_workers(store),
        queued=dict(zip(LANES, queued, strict=True)),
        running=max(tickets - sum(queued), 0),
        finished={labels.decode(): int(count) for labels, count in finished.items()},
        seconds={method.decode(): float(total) for method, total in seconds.items()},
        store_bytes=store.info("memory")["used_memory"],
    )
