"""One atomic change to a job: its record, events, attempts and bytes move together."""

import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from http import HTTPStatus
from typing import TypeVar

from vitalfew.schema.jobs import Problem, Status
from vitalfew_workers.jobs.events import StoredEvent, event_size, plain_event
from vitalfew_workers.jobs.queues import enqueue, withdraw
from vitalfew_workers.jobs.record import JobRecord, PartState
from vitalfew_workers.logs import log
from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import Redis
from vitalfew_workers.store.quota import Share, charge
from vitalfew_workers.store.tables import release_table
from vitalfew_workers.store.transaction import Transaction, transact

Outcome = TypeVar("Outcome")


class JobChange:
    def __init__(self, transaction: Transaction, job: JobRecord, is_new: bool = False) -> None:
        self.transaction, self.writes, self.job = transaction, transaction.writes, job
        uncharged = {"stored_bytes": 0, "reserved_bytes": 0}
        self.before = job.model_copy(update=uncharged if is_new else None)

    def emit(self, event: StoredEvent) -> None:
        self.job.n_events += 1
        self.job.stored_bytes += event_size(event)
        self.writes.xadd(keys.events(self.job.id), event, id=f"0-{self.job.n_events}")

    def add_scratch(self, size: int) -> None:
        self.job.stored_bytes += size
        self.job.scratch_bytes += size

    def require_room(self, new_work: bool = False) -> None:
        """Raises StoreFull if the job has outgrown both its reservation and its tenant's share."""
        if (growth := self.job.charged_bytes - self.before.charged_bytes) > 0:
            share = Share(self.job.tenant, self.job.share_bytes)
            share.require(self.transaction, growth, new_work, held=self.before.charged_bytes)

    def set_status(self, status: Status) -> None:
        self.job.status = status
        self.emit(plain_event("status", status=status))

    def set_progress(self, fraction: float) -> None:
        """Never goes back, not even when work is done again."""
        if round(fraction, 3) > self.job.progress:
            self.job.progress = min(round(fraction, 3), 1)
            self.emit(plain_event("progress", progress=self.job.progress))

    def queue_attempt(self, part: PartState, at_front: bool = True) -> None:
        self.revoke_attempt(part)
        part.attempt = f"{self.job.id}-{secrets.token_hex(4)}"
        self.writes.hset(keys.ATTEMPTS, part.attempt, self.job.id)
        enqueue(self.transaction, self.job, part.attempt, at_front)

    def queue_next_part(self) -> None:
        """One part waits at a time, so a queue is no longer than its tenant has jobs."""
        waiting = [part for part in self.job.parts if not part.ended and not part.claimed]
        if self.job.planned and waiting and not any(part.attempt for part in waiting):
            self.queue_attempt(waiting[0])

    def revoke_attempt(self, part: PartState) -> None:
        if part.attempt:
            self.writes.hdel(keys.ATTEMPTS, part.attempt).unlink(keys.lease(part.attempt))
            withdraw(self.transaction, self.job, part.attempt)
        part.attempt, part.claimed = None, False

    def fail(self, status: HTTPStatus, detail: str) -> None:
        self.job.error = Problem(title=status.phrase, status=status, detail=detail)
        self.finish("failed")

    def finish(self, status: Status) -> None:
        job, writes = self.job, self.writes
        job.finished_at = datetime.now(UTC)
        self.set_status(status)
        self.emit(plain_event("done"))
        for index, part in enumerate(job.parts):
            self.revoke_attempt(part)
            if part.ended:
                writes.unlink(keys.outcome(job.id, index))
        writes.unlink(keys.tallies(job.id))
        self.add_scratch(-job.scratch_bytes)
        job.parts = []
        for digest in set(job.tables):
            release_table(self.transaction, digest, owner=keys.job(job.id), tenant=job.tenant)
        for dataset_id in job.datasets:
            writes.srem(keys.dataset_jobs(dataset_id), job.id)
        writes.srem(keys.tenant_unfinished_jobs(job.tenant), job.id)
        writes.zadd(keys.FINISHED_JOBS, {job.id: job.finished_at.timestamp()})
        writes.hincrby(keys.JOB_COUNTS, f"{job.method} {status}")
        seconds = (job.finished_at - (job.started_at or job.finished_at)).total_seconds()
        writes.hincrbyfloat(keys.JOB_SECONDS, job.method, seconds)

    def save(self) -> None:
        job, before = self.job, self.before
        self.writes.set(keys.job(job.id), job.model_dump_json(exclude_defaults=True))
        charge(self.transaction, job.tenant, job.charged_bytes - before.charged_bytes)
        if job.unfilled_bytes != before.unfilled_bytes:
            self.writes.incrby(keys.RESERVED_BYTES, job.unfilled_bytes - before.unfilled_bytes)
        if job.n_events > before.n_events:
            self.writes.publish(keys.CHANGES, job.id)

    def log(self) -> None:
        """For once the change is committed."""
        job = self.job
        if job.status != self.before.status:
            log(f"job {job.status}", job=job.id, tenant=job.tenant, method=job.method)


def change_job(
    store: Redis, job_id: str, edit: Callable[[JobChange], Outcome], *, even_if_full: bool = False
) -> Outcome | None:
    """Applies `edit` to an unfinished job. Gives None if the job has finished or is gone."""

    def apply(transaction: Transaction) -> tuple[JobChange, Outcome] | None:
        stored = transaction.read("GET", keys.job(job_id))
        if stored is None or (job := JobRecord.model_validate_json(stored)).finished:
            return None
        change = JobChange(transaction, job)
        outcome = edit(change)
        change.save()
        return change, outcome

    if (applied := transact(store, apply, even_if_full=even_if_full)) is None:
        return None
    change, outcome = applied
    change.log()
    return outcome
