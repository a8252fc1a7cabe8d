"""RQ's forking worker, taught to claim tickets, keep its horse, and notice at once if it dies."""

import signal
from contextlib import suppress
from types import FrameType
from typing import Any

from rq import Queue, Worker
from rq.exceptions import NoSuchJobError, StopRequested
from rq.executions import Execution
from rq.job import Job
from rq.serializers import JSONSerializer

from vitalfew_workers.kept_horse import KeptHorse
from vitalfew_workers.queues import lane_queue
from vitalfew_workers.record import Lane
from vitalfew_workers.store import connect
from vitalfew_workers.tickets import Ticket, TicketVoid


class TicketWorker(Worker):
    max_connection_wait_time = 1
    _horse: KeptHorse | None = None

    def execute_job(self, job: Job, queue: Queue) -> None:
        ticket = Ticket(self.connection, job.args[0], job.id)
        try:
            with suppress(TicketVoid):
                ticket.claim()
                super().execute_job(job, queue)
                if ticket.outstanding():
                    ticket.report_death()
        except StopRequested:
            self._dismiss_horse()
            with suppress(TicketVoid):
                ticket.hand_back()
            raise

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        """Stops now, not after the job: another worker can take it from here."""
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise StopRequested

    def teardown(self) -> None:
        self._dismiss_horse()
        super().teardown()  # type: ignore[no-untyped-call]

    def subscribe(self) -> None:
        """RQ's commands go unused, and their thread is unsafe to fork and can hang a shutdown."""

    def fork_work_horse(self, job: Job, queue: Queue) -> None:
        if self._horse is None or not self._horse.can_take_more():
            self._dismiss_horse()
            self._horse = KeptHorse(self._perform)
        assert self.execution is not None
        self._horse_pid = self._horse.pid
        self._horse.give(self.execution.composite_key)

    def wait_for_horse(self) -> tuple[int, int, None]:
        assert self._horse is not None
        return self._horse.pid, self._horse.wait(), None

    def _dismiss_horse(self) -> None:
        if self._horse is not None:
            self._horse.dismiss()
        self._horse = None

    def _perform(self, execution_key: str) -> None:
        """In the horse."""
        execution = Execution.from_composite_key(execution_key, self.connection)
        execution.worker_name = self.name
        with suppress(NoSuchJobError):  # Its ticket has been withdrawn.
            job = Job.fetch(execution.job_id, self.connection, JSONSerializer)
            job.meta["short_only"] = len(self.queues) == 1
            queue = self.queues[self.queue_names().index(job.origin)]
            self.perform_job(job, queue, execution)

    def handle_job_success(self, job: Job, *_: Any, execution: Execution, **__: Any) -> None:  # type: ignore[override]
        """The outcome is in our own record, so RQ has only its bookkeeping to clear."""
        with self.connection.pipeline() as writes:
            self.cleanup_execution(job, writes, execution)
            writes.unlink(job.key)
            writes.execute()


def run_worker(redis_url: str, lanes: tuple[Lane, ...]) -> None:
    store = connect(redis_url, patient=True)
    queues = [lane_queue(store, lane) for lane in lanes]
    # With this time to live, RQ blocks on its queues for 2 s at a time.
    worker = TicketWorker(queues, connection=store, serializer=JSONSerializer, worker_ttl=17)
    worker.work(logging_level="WARNING")
