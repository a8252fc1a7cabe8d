"""A thread beside the analysis that keeps its lease, and ends it when it must not go on."""

import math
import os
import threading
import time
from http import HTTPStatus

from vitalfew.plan import Reporter
from vitalfew_workers.change import Change
from vitalfew_workers.queues import OVERSTAY_SECONDS
from vitalfew_workers.record import Part
from vitalfew_workers.tickets import Ticket, TicketVoid, move_to_long_queue

BEAT_SECONDS = 0.25
_GRACE_SECONDS = 0.4


class Watchdog(Reporter):
    def __init__(self, ticket: Ticket, max_run_seconds: int, short_only: bool) -> None:
        self._ticket = ticket
        self._max_run_seconds = max_run_seconds
        self._leave_at = time.monotonic() + (OVERSTAY_SECONDS if short_only else math.inf)
        self._fraction = 0.0
        self._void = False
        threading.Thread(target=self._watch, args=(os.getppid(),), daemon=True).start()

    def progress(self, fraction: float) -> None:
        if self._void:
            raise TicketVoid
        self._fraction = min(float(fraction), 0.999)

    def _watch(self, worker_pid: int) -> None:
        try:
            time.sleep(BEAT_SECONDS)
            while os.getppid() == worker_pid:
                self._ticket.change(self._beat)
                time.sleep(BEAT_SECONDS)
        except TicketVoid:
            self._void = True
            time.sleep(_GRACE_SECONDS)
        finally:
            # Nothing else can interrupt a kernel. Unless the ticket is void, the job runs again.
            os._exit(1)

    def _beat(self, change: Change, part: Part) -> None:
        # Counted in beats, so that time in the queue or without Redis is not held against a job.
        change.job.run_seconds += BEAT_SECONDS
        if change.job.run_seconds > self._max_run_seconds:
            change.fail(
                HTTPStatus.UNPROCESSABLE_ENTITY,
                f"The job passed the run time limit of {self._max_run_seconds:,} s. "
                "Ask for less, or raise VITALFEW_MAX_RUN_SECONDS.",
            )
        elif time.monotonic() > self._leave_at:
            move_to_long_queue(change, part)
        else:
            self._ticket.renew_lease(change)
            change.set_progress(self._fraction)
