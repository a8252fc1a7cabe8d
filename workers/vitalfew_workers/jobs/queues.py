"""RQ queues, one for each tenant and lane. An RQ job is one attempt, and holds only a job's id."""

from collections.abc import Iterable
from functools import cache
from typing import get_args

import redis
from rq import Queue
from rq.job import Job
from rq.serializers import JSONSerializer

from vitalfew_workers.jobs.record import JobRecord, Lane
from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import Redis
from vitalfew_workers.store.transaction import Transaction, transact

LANES: tuple[Lane, ...] = get_args(Lane)
SHORT_SECONDS = 2
"""Jobs expected to take less than this have workers kept free for them."""
OVERSTAY_SECONDS = 5
"""Such a worker sends a job to the long lane after this, since an estimate can be wrong."""
_LINGER_SECONDS = 10


def queue_name(lane: Lane, tenant: str) -> str:
    return f"vitalfew-{lane}-{tenant}"


def lane_of(name: str) -> str:
    return name.split("-")[1]


def tenant_of(name: str) -> str:
    return name.split("-", 2)[2]


def named_queue(store: Redis, name: str) -> Queue:
    return _queue(store.connection_pool, name)


@cache  # A queue asks for the server's version on first use.
def _queue(pool: redis.ConnectionPool, name: str) -> Queue:
    return Queue(name, connection=redis.Redis(connection_pool=pool), serializer=JSONSerializer)


def all_queues(store: Redis) -> list[Queue]:
    """The one that was served longest ago comes first."""
    return [named_queue(store, name.decode()) for name in store.zrange(keys.QUEUES, 0, -1)]


def open_queues(store: Redis, tenants: Iterable[str]) -> None:
    """Has the workers listen to these tenants' queues before their first job comes."""
    names = dict.fromkeys((queue_name(lane, tenant) for tenant in tenants for lane in LANES), 0)
    transact(store, lambda each: each.writes.zadd(keys.QUEUES, names, nx=True), even_if_full=True)


def enqueue(transaction: Transaction, job: JobRecord, attempt_id: str, at_front: bool) -> None:
    name = queue_name(job.lane, job.tenant)
    transaction.writes.zadd(keys.QUEUES, {name: 0}, nx=True)
    named_queue(transaction.store, name).enqueue_call(
        "vitalfew_workers.execution.perform.perform",
        args=(job.id,),
        job_id=attempt_id,
        timeout=-1,  # RQ's timeout cannot fire inside a kernel, so the watchdog keeps the time.
        result_ttl=0,
        failure_ttl=_LINGER_SECONDS,
        at_front=at_front,
        pipeline=transaction.writes,
    )


def withdraw(transaction: Transaction, job: JobRecord, attempt_id: str) -> None:
    for lane in LANES:
        queue = named_queue(transaction.store, queue_name(lane, job.tenant))
        queue.remove(attempt_id, pipeline=transaction.writes)
    # A worker that has just taken it still needs it, to see it off.
    transaction.writes.expire(Job.key_for(attempt_id), _LINGER_SECONDS)
