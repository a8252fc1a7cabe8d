"""RQ's forking worker, taught to claim tickets and to notice a dead horse at once."""

import os
import signal
from contextlib import suppress
from types import FrameType

from rq import Queue, Worker
from rq.exceptions import StopRequested
from rq.executions import Execution
from rq.job import Job
from rq.serializers import JSONSerializer

from vitalfew_workers.queues import lane_queue
from vitalfew_workers.record import Lane
from vitalfew_workers.store import connect
from vitalfew_workers.tickets import Ticket, TicketVoid


class TicketWorker(Worker):
    max_connection_wait_time = 1

    def execute_job(self, job: Job, queue: Queue) -> None:
        ticket = Ticket(self.connection, job.args[0], job.id)
        job.kwargs = {"short_only": len(self.queues) == 1}
        with suppress(TicketVoid):
            ticket.claim()
            super().execute_job(job, queue)
            if ticket.outstanding():
                ticket.report_death()

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        """Stops now, not after the job: another worker can take it from here."""
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise StopRequested

    def monitor_work_horse(self, job: Job, queue: Queue, execution: Execution) -> None:
        try:
            super().monitor_work_horse(job, queue, execution)
        except StopRequested:
            if self.horse_pid:  # RQ's own kill_horse can hit our group just after the fork.
                with suppress(ProcessLookupError):
                    os.kill(self.horse_pid, signal.SIGKILL)
                self.wait_for_horse()
            with suppress(TicketVoid):
                Ticket(self.connection, job.args[0], job.id).hand_back()
            raise

    def subscribe(self) -> None:
        """RQ's commands go unused, and their thread is unsafe to fork and can hang a shutdown."""


def run_worker(redis_url: str, lanes: tuple[Lane, ...]) -> None:
    store = connect(redis_url, patient=True)
    queues = [lane_queue(store, lane) for lane in lanes]
    # With this time to live, RQ blocks on its queues for 2 s at a time.
    worker = TicketWorker(queues, connection=store, serializer=JSONSerializer, worker_ttl=17)
    worker.work(logging_level="WARNING")
