"""A worker's right to one part of a job: claimed, kept by a lease, and given up or lost."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus
from typing import TypeVar

import redis

from vitalfew.errors import VitalfewError
from vitalfew_workers.jobs.change import JobChange, change_job
from vitalfew_workers.jobs.queues import all_queues, queue_name
from vitalfew_workers.jobs.record import JobRecord, PartState
from vitalfew_workers.logs import log
from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import Redis, is_passing

LEASE_SECONDS = 6
MAX_DEATHS = 5
_ROOM_WAIT_SECONDS = 0.25

Outcome = TypeVar("Outcome")
Edit = Callable[[JobChange, PartState], Outcome]


class AttemptRevoked(VitalfewError):
    """The job has ended, or this part has gone to another worker."""


@dataclass(frozen=True)
class Attempt:
    store: Redis
    id: str
    holder: str = ""
    """The worker, as its lease names it."""

    @property
    def job_id(self) -> str:
        return self.id.partition("-")[0]

    def change(self, edit: Edit[Outcome]) -> Outcome:
        """Changes the job if this attempt still holds. Waits while Redis takes no writes."""
        while True:
            try:
                return self._change(edit, even_if_full=False)
            except redis.ResponseError as error:
                if not is_passing(error):
                    raise
            with suppress(redis.ResponseError):  # A Redis that is only full allows this.
                self.store.expire(keys.lease(self.id), LEASE_SECONDS)
            time.sleep(_ROOM_WAIT_SECONDS)

    def _change(self, edit: Edit[Outcome], even_if_full: bool = True) -> Outcome:
        def guarded(change: JobChange) -> tuple[Outcome]:
            if (part := change.job.part_with(self.id)) is None:
                raise AttemptRevoked
            return (edit(change, part),)

        outcome = change_job(self.store, self.job_id, guarded, even_if_full=even_if_full)
        if outcome is None:
            raise AttemptRevoked
        return outcome[0]

    def claim(self) -> JobRecord:
        def claim(change: JobChange, part: PartState) -> JobRecord:
            job, part.claimed = change.job, True
            self.renew_lease(change)
            change.writes.zadd(keys.QUEUES, {queue_name(job.lane, job.tenant): time.time()})
            change.queue_next_part()
            if job.status == "queued":
                job.started_at = job.started_at or datetime.now(UTC)
                change.set_status("running")
            return job

        job = self._change(claim)
        log("work started", job=self.job_id, attempt=self.id)
        return job

    def renew_lease(self, change: JobChange) -> None:
        change.writes.set(keys.lease(self.id), self.holder, ex=LEASE_SECONDS)

    def fail(self, status: HTTPStatus, detail: str) -> None:
        self._change(lambda change, _: change.fail(status, detail))

    def hand_back(self) -> None:
        """For a worker that cannot go on, through no fault of the job's."""
        self._change(_requeue)

    def recover_if_abandoned(self, has_died: Callable[[str], bool]) -> None:
        """For an attempt in no queue: unless a live worker has its lease, it is lost."""

        def recover(change: JobChange, part: PartState) -> bool:
            holder = change.transaction.read("GET", keys.lease(self.id))
            return (holder is None or has_died(holder.decode())) and _recover(change, part)

        if self._change(recover):
            log("a worker died during a job", logging.WARNING, job=self.job_id)


def move_to_long_lane(change: JobChange, part: PartState) -> None:
    change.job.lane = "long"
    for other in change.job.parts:
        if not other.claimed:
            change.revoke_attempt(other)
    _requeue(change, part)


def _recover(change: JobChange, part: PartState) -> bool:
    died = part.claimed
    part.deaths += died
    if part.deaths >= MAX_DEATHS:
        change.fail(
            HTTPStatus.INTERNAL_SERVER_ERROR,
            f"{MAX_DEATHS} workers died while running this job, perhaps for lack of memory. "
            "Try a smaller job, or give the workers more memory.",
        )
    else:
        change.job.restarts += died
        _requeue(change, part)
    return died


def _requeue(change: JobChange, part: PartState) -> None:
    change.queue_attempt(part)
    if change.job.status == "running" and not any(other.claimed for other in change.job.parts):
        change.set_status("queued")


def attempts_in_no_queue(store: Redis) -> dict[str, str | None]:
    """Each with its lease's holder. RQ's registries are no help: a kill leaves them stale."""
    attempts = store.hkeys(keys.ATTEMPTS)  # First, so that a new one is not missed in its queue.
    reads = store.pipeline(False)
    for queue in all_queues(store):
        reads.lrange(queue.key, 0, -1)
    taken = [found.decode() for found in set(attempts).difference(*reads.execute())]
    holders = store.mget(list(map(keys.lease, taken))) if taken else []
    return {each: holder and holder.decode() for each, holder in zip(taken, holders, strict=True)}
