"""A worker's right to one part of a job: claimed, kept by a lease, and given up or lost."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus
from typing import TypeVar

from vitalfew.errors import VitalfewError
from vitalfew_workers import keys
from vitalfew_workers.change import Change, change_job
from vitalfew_workers.logs import log
from vitalfew_workers.record import Part
from vitalfew_workers.store import Redis

LEASE_SECONDS = 6
MAX_DEATHS = 5

Outcome = TypeVar("Outcome")


class TicketVoid(VitalfewError):
    """The job has ended, or this part has gone to another worker."""


@dataclass(frozen=True)
class Ticket:
    store: Redis
    job_id: str
    id: str

    def change(self, edit: Callable[[Change, Part], Outcome]) -> Outcome:
        """Changes the job if this ticket still holds. Raises TicketVoid if not."""

        def guarded(change: Change) -> tuple[Outcome]:
            if (part := change.job.part_with(self.id)) is None:
                raise TicketVoid
            return (edit(change, part),)

        if (outcome := change_job(self.store, self.job_id, guarded)) is None:
            raise TicketVoid
        return outcome[0]

    def claim(self) -> None:
        def claim(change: Change, part: Part) -> None:
            part.claimed = True
            self.renew_lease(change)
            if change.job.status == "queued":
                change.job.started_at = change.job.started_at or datetime.now(UTC)
                change.set_status("running")

        self.change(claim)
        log("work started", job=self.job_id, ticket=self.id)

    def renew_lease(self, change: Change) -> None:
        change.writes.set(keys.lease(self.id), 1, ex=LEASE_SECONDS)

    def outstanding(self) -> bool:
        return bool(self.store.hexists(keys.TICKETS, self.id))

    def hand_back(self) -> None:
        """For a worker that is shutting down, which is not the job's fault."""
        self.change(_requeue)

    def report_death(self) -> None:
        self._log_if(self.change(_recover))

    def recover_if_abandoned(self) -> None:
        """For a ticket in no queue: without a lease, whoever took it is gone."""

        def recover(change: Change, part: Part) -> bool:
            return not change.reads.exists(keys.lease(self.id)) and _recover(change, part)

        self._log_if(self.change(recover))

    def _log_if(self, died: bool) -> None:
        if died:
            log("a worker died during a job", logging.WARNING, job=self.job_id)


def move_to_long_queue(change: Change, part: Part) -> None:
    change.job.lane = "long"
    for other in change.job.parts:
        if other.ticket and not other.claimed:
            change.issue_ticket(other)
    _requeue(change, part)


def _recover(change: Change, part: Part) -> bool:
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


def _requeue(change: Change, part: Part) -> None:
    change.issue_ticket(part, at_front=True)
    if change.job.status == "running" and not any(other.claimed for other in change.job.parts):
        change.set_status("queued")
