"""The two RQ queues. An RQ job is only a ticket: it names a job, and holds nothing else."""

from functools import cache

from rq import Queue
from rq.job import Job
from rq.serializers import JSONSerializer

from vitalfew_workers.record import Lane
from vitalfew_workers.store import Pipeline, Redis

LANES: tuple[Lane, ...] = ("short", "long")
SHORT_SECONDS = 2
"""Jobs expected to take less than this have a worker kept free for them."""
OVERSTAY_SECONDS = 5
"""That worker sends a job to the long queue after this, since an estimate can be wrong."""


@cache
def lane_queue(store: Redis, lane: Lane) -> Queue:
    return Queue(f"vitalfew-{lane}", connection=store, serializer=JSONSerializer)


def enqueue(queue: Queue, writes: Pipeline, ticket: str, job_id: str, at_front: bool) -> None:
    queue.enqueue_call(
        "vitalfew_workers.horse.perform",
        args=(job_id,),
        job_id=ticket,
        timeout=-1,  # RQ's timeout cannot fire inside a kernel, so the watchdog keeps the time.
        result_ttl=0,
        failure_ttl=60,
        at_front=at_front,
        pipeline=writes,
    )


def withdraw(store: Redis, writes: Pipeline, ticket: str) -> None:
    for lane in LANES:
        lane_queue(store, lane).remove(ticket, pipeline=writes)
    writes.unlink(Job.key_for(ticket))
