"""A thread beside the analysis that keeps its lease, and ends it when it must not go on."""

import math
import os
import threading
import time
from contextlib import suppress
from http import HTTPStatus
from typing import Self

from vitalfew.plan import Reporter
from vitalfew_workers.jobs.attempts import Attempt, AttemptRevoked, move_to_long_lane
from vitalfew_workers.jobs.change import JobChange
from vitalfew_workers.jobs.queues import OVERSTAY_SECONDS
from vitalfew_workers.jobs.record import PartState
from vitalfew_workers.store.connection import REDIS_AWAY

BEAT_SECONDS = 0.25
_GRACE_SECONDS = 0.4


class Watchdog(Reporter):
    def __init__(self, attempt: Attempt, max_run_seconds: int, short_only: bool) -> None:
        self._attempt = attempt
        self._max_run_seconds = max_run_seconds
        self._leave_at = time.monotonic() + (OVERSTAY_SECONDS if short_only else math.inf)
        self._fraction = 0.0
        self._revoked = False
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._watch, args=(os.getppid(),))

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

    def check(self) -> None:
        if self._revoked:
            raise AttemptRevoked

    def progress(self, fraction: float) -> None:
        self.check()
        self._fraction = min(float(fraction), 0.999)

    def _watch(self, pool_pid: int) -> None:
        with suppress(AttemptRevoked, *REDIS_AWAY):
            while not self._ended.wait(BEAT_SECONDS) and os.getppid() == pool_pid:
                self._attempt.change(self._beat)
        self._revoked = True
        if not self._ended.wait(_GRACE_SECONDS):
            os._exit(0)  # Nothing else can interrupt a kernel.

    def _beat(self, change: JobChange, part: PartState) -> None:
        # Counted in beats, so that time in the queue or without Redis is not held against a job.
        change.job.run_seconds += BEAT_SECONDS
        if change.job.run_seconds > self._max_run_seconds:
            change.fail(
                HTTPStatus.UNPROCESSABLE_ENTITY,
                f"The job passed the run time limit of {self._max_run_seconds:,} s. "
                "Ask for less, or raise VITALFEW_MAX_RUN_SECONDS.",
            )
        elif time.monotonic() > self._leave_at:
            move_to_long_lane(change, part)
        else:
            self._attempt.renew_lease(change)
            change.set_progress(self._fraction)
