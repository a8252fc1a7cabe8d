"""One atomic change to a job: its record, its events and its tickets move together."""

import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from http import HTTPStatus
from typing import TypeVar

from vitalfew.schema.jobs import Problem, Status
from vitalfew_workers import keys
from vitalfew_workers.events import StoredEvent, plain_event
from vitalfew_workers.logs import log
from vitalfew_workers.queues import enqueue, lane_queue, withdraw
from vitalfew_workers.record import JobRecord, Part
from vitalfew_workers.store import Pipeline, Redis, transact
from vitalfew_workers.tables import release_table

Outcome = TypeVar("Outcome")


class Change:
    def __init__(self, store: Redis, pipeline: Pipeline, job: JobRecord) -> None:
        self.job = job
        self.reads = pipeline
        """Answers at once, until the first use of `writes`."""
        self._store = store
        self._earlier_events = job.n_events

    @cached_property
    def writes(self) -> Pipeline:
        self.reads.multi()
        return self.reads

    def emit(self, event: StoredEvent) -> None:
        self.job.n_events += 1
        self.writes.xadd(keys.events(self.job.id), event, id=f"0-{self.job.n_events}")

    def set_status(self, status: Status) -> None:
        self.job.status = status
        self.emit(plain_event("status", status=status))

    def set_progress(self, fraction: float) -> None:
        """Never goes back, not even when work is done again."""
        if round(fraction, 3) > self.job.progress:
            self.job.progress = min(round(fraction, 3), 1)
            self.emit(plain_event("progress", progress=self.job.progress))

    def issue_ticket(self, part: Part, at_front: bool = False) -> None:
        self.retire_ticket(part)
        part.ticket = f"{self.job.id}-{secrets.token_hex(4)}"
        self.writes.hset(keys.TICKETS, part.ticket, self.job.id)
        queue = lane_queue(self._store, self.job.lane)
        enqueue(queue, self.writes, part.ticket, self.job.id, at_front)

    def retire_ticket(self, part: Part) -> None:
        if part.ticket:
            self.writes.hdel(keys.TICKETS, part.ticket).unlink(keys.lease(part.ticket))
            withdraw(self._store, self.writes, part.ticket)
        part.ticket, part.claimed = None, False

    def succeed(self, result: bytes) -> None:
        self.writes.set(keys.result(self.job.id), result)
        self.set_progress(1)
        self.finish("succeeded")

    def fail(self, status: HTTPStatus, detail: str) -> None:
        self.job.error = Problem(title=status.phrase, status=status, detail=detail)
        self.finish("failed")

    def finish(self, status: Status) -> None:
        job, writes = self.job, self.writes
        job.finished_at = datetime.now(UTC)
        self.set_status(status)
        self.emit(plain_event("done"))
        for part in job.parts:
            self.retire_ticket(part)
        for digest in job.tables:
            release_table(writes, digest, keys.job(job.id))
        for dataset_id in job.datasets:
            writes.srem(keys.dataset_jobs(dataset_id), job.id)
        writes.unlink(keys.tallies(job.id), keys.outcomes(job.id))
        writes.srem(keys.tenant_unfinished_jobs(job.tenant), job.id)
        writes.decrby(keys.RESERVED_BYTES, job.reserved_bytes)
        writes.zadd(keys.FINISHED_JOBS, {job.id: job.finished_at.timestamp()})
        writes.hincrby(keys.JOB_COUNTS, f"{job.method} {status}")
        seconds = (job.finished_at - (job.started_at or job.finished_at)).total_seconds()
        writes.hincrbyfloat(keys.JOB_SECONDS, job.method, seconds)

    def save(self) -> None:
        self.writes.set(keys.job(self.job.id), self.job.model_dump_json())
        if self.job.n_events > self._earlier_events:
            self.writes.publish(keys.CHANGES, self.job.id)


def change_job(store: Redis, job_id: str, edit: Callable[[Change], Outcome]) -> Outcome | None:
    """Applies `edit` to an unfinished job. Gives None if the job has finished or is gone."""

    def attempt(pipeline: Pipeline) -> tuple[JobRecord, Status, Outcome] | None:
        stored = pipeline.get(keys.job(job_id))
        if stored is None or (job := JobRecord.model_validate_json(stored)).finished:
            return None
        change, before = Change(store, pipeline, job), job.status
        outcome = edit(change)
        change.save()
        return job, before, outcome

    if (changed := transact(store, attempt, keys.job(job_id))) is None:
        return None
    job, before, outcome = changed
    if job.status != before:
        log(f"job {job.status}", job=job_id, tenant=job.tenant, method=job.method)
    return outcome
