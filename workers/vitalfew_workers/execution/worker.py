"""RQ's SimpleWorker, taking turns among tenants. The pool forks a new one after a long job."""

import time
from contextlib import suppress
from typing import Any

import redis
from rq import Queue, SimpleWorker
from rq.exceptions import StopRequested
from rq.executions import Execution
from rq.job import Job
from rq.serializers import JSONSerializer

from vitalfew_workers.execution.memory import cap_memory
from vitalfew_workers.execution.post import POST, Post
from vitalfew_workers.jobs.attempts import Attempt, AttemptRevoked
from vitalfew_workers.jobs.queues import all_queues, lane_of, named_queue, tenant_of
from vitalfew_workers.store.connection import Redis, check_writable, connect

_MOST_JOBS = 1000
_QUICK_SECONDS = 1
"""After a slower job the worker exits, which gives back all the memory that the job took."""
_PAUSE_SECONDS = 0.25


def _queues_in_turn(store: Redis) -> list[Queue]:
    post = POST.get()
    queues = [
        queue
        for queue in all_queues(store)
        if post.short_place is None
        or (
            lane_of(queue.name) == "short"
            and post.short_lane.is_open(post.short_place, tenant_of(queue.name))
        )
    ]
    # Always empty. From a single queue RQ would pop into a list that nothing of ours clears.
    return [*queues, named_queue(store, "vitalfew")]


class _TenantQueues(Queue):
    @classmethod
    def dequeue_any(cls, _: object, timeout: int | None, connection: Redis, **options: Any) -> Any:  # type: ignore[override]
        return Queue.dequeue_any(_queues_in_turn(connection), timeout, connection, **options)


class _Worker(SimpleWorker):
    max_connection_wait_time = 1

    def subscribe(self) -> None:
        """RQ's commands go unused, and their thread can hang a shutdown."""

    def execute_job(self, job: Job, queue: Queue) -> None:
        post, start = POST.get(), time.monotonic()
        if post.short_place is None or post.short_lane.take(
            post.short_place, tenant_of(queue.name)
        ):
            super().execute_job(job, queue)
        else:
            with suppress(AttemptRevoked):
                Attempt(self.connection, job.id).hand_back()
        _leave_short_lane(post)
        if time.monotonic() - start > _QUICK_SECONDS:
            raise StopRequested

    def handle_job_success(self, job: Job, *_: Any, execution: Execution, **__: Any) -> None:  # type: ignore[override]
        """The outcome is in our own record, and RQ's would take as long as a small job does."""
        with self.connection.pipeline() as writes:
            self.cleanup_execution(job, writes, execution)
            writes.unlink(job.key)
            writes.execute()


def _leave_short_lane(post: Post) -> None:
    if post.short_place is not None:
        post.short_lane.leave(post.short_place)


def run_worker(post: Post) -> None:
    POST.set(post)
    _leave_short_lane(post)
    cap_memory(post.settings.max_memory_bytes)
    store = connect(post.settings.redis_url.get_secret_value(), patient=True)
    _await_writable(store)
    with suppress(redis.RedisError):  # The worker that the pool forks next will wait.
        # With this time to live, RQ looks for new tenants' queues every second.
        options: dict[str, Any] = {"serializer": JSONSerializer, "worker_ttl": 16}
        worker = _Worker(
            [queue.name for queue in _queues_in_turn(store)],
            connection=store,
            queue_class=_TenantQueues,
            **options,
        )
        worker.work(logging_level="WARNING", max_jobs=_MOST_JOBS)


def _await_writable(store: Redis) -> None:
    """RQ's worker cannot live on a Redis that is full or read-only."""
    while True:
        with suppress(redis.RedisError):
            return check_writable(store)
        time.sleep(_PAUSE_SECONDS)
