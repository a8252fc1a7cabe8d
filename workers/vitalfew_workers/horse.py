"""What runs in RQ's work horse, the process that a worker forks to do its tickets."""

from contextlib import suppress
from http import HTTPStatus

from pydantic_core import to_json
from rq import get_current_job

from vitalfew.analysis import plan_analysis
from vitalfew.errors import InputError
from vitalfew_workers.errors import NotFound
from vitalfew_workers.jobs import fetch_order
from vitalfew_workers.logs import log_crash
from vitalfew_workers.parts import run_part
from vitalfew_workers.store import REDIS_AWAY
from vitalfew_workers.tables import fetch_table
from vitalfew_workers.tickets import Ticket, TicketVoid
from vitalfew_workers.watchdog import Watchdog


def perform(job_id: str) -> None:
    rq_job = get_current_job()
    assert rq_job is not None
    ticket = Ticket(rq_job.connection, job_id, rq_job.id)
    with suppress(TicketVoid):
        try:
            _work_on(ticket, rq_job.meta["short_only"])
        except (TicketVoid, NotFound):
            pass
        except REDIS_AWAY:
            raise  # The ticket stays open, so the job runs again.
        except InputError as error:
            _fail(ticket, HTTPStatus.UNPROCESSABLE_ENTITY, str(error))
        except MemoryError:
            detail = "The worker ran out of memory. Try a smaller job, or give it more memory."
            _fail(ticket, HTTPStatus.INTERNAL_SERVER_ERROR, detail)
        except Exception:
            log_crash("job crashed", job=job_id)
            detail = "The job met a fault in vitalfew. The worker's log has it under the job's id."
            _fail(ticket, HTTPStatus.INTERNAL_SERVER_ERROR, detail)


def _work_on(ticket: Ticket, short_only: bool) -> None:
    job, order = fetch_order(ticket.store, ticket.job_id)
    if job.part_with(ticket.id) is None:
        raise TicketVoid
    with Watchdog(ticket, order.limits.max_run_seconds, short_only) as watchdog:
        table, *validation = (fetch_table(ticket.store, digest) for digest in job.tables)
        plan = plan_analysis(table, order.analysis, next(iter(validation), None), order.limits)
        if result := run_part(ticket, plan, job, watchdog):
            result_json = to_json(result)
            ticket.change(lambda change, _: change.succeed(result_json))


def _fail(ticket: Ticket, status: HTTPStatus, detail: str) -> None:
    ticket.change(lambda change, _: change.fail(status, detail))
