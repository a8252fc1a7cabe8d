"""What a worker does with an attempt, and how each way of failing is told to the caller."""

from contextlib import suppress
from http import HTTPStatus
from typing import Any

import redis
from pydantic_core import to_json
from rq import get_current_job

from vitalfew.errors import InputError
from vitalfew.plan import Plan
from vitalfew_workers.errors import Refusal, status_and_detail
from vitalfew_workers.execution.parts import run_part
from vitalfew_workers.execution.post import POST, Post
from vitalfew_workers.execution.watchdog import Watchdog
from vitalfew_workers.jobs.attempts import Attempt, AttemptRevoked, move_to_long_lane
from vitalfew_workers.jobs.change import JobChange
from vitalfew_workers.jobs.planning import needs_of, plan_job
from vitalfew_workers.jobs.record import JobRecord, JobSpec, PartState
from vitalfew_workers.logs import log_crash
from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import REDIS_AWAY, is_passing
from vitalfew_workers.store.staging import Staging
from vitalfew_workers.store.tables import fetch_table


def perform(job_id: str) -> None:
    rq_job, post = get_current_job(), POST.get()
    assert rq_job is not None
    attempt = Attempt(rq_job.connection, rq_job.id, post.holder())
    with suppress(AttemptRevoked):
        if failure := _failure_of(attempt, post):  # By now the job's memory is free again.
            attempt.fail(*failure)


def _failure_of(attempt: Attempt, post: Post) -> tuple[HTTPStatus, str] | None:
    try:
        _work_on(attempt, post)
    except InputError as error:
        status, detail = status_and_detail(error)
        return HTTPStatus(status), detail
    except Refusal as refusal:
        return HTTPStatus(refusal.status), str(refusal)
    except MemoryError:
        return HTTPStatus(413), (
            f"The job needs more than the {post.settings.max_memory_bytes:,} bytes of memory that "
            "it may take. Ask for less, or raise VITALFEW_MAX_MEMORY_BYTES on the workers."
        )
    except (AttemptRevoked, *REDIS_AWAY):
        raise  # In the second case the attempt stays open, so the job runs again.
    except Exception as error:
        if isinstance(error, redis.ResponseError) and is_passing(error):
            raise
        log_crash("job crashed", job=attempt.job_id)
        detail = "The job met a fault in vitalfew. The worker's log has it under the job's id."
        return HTTPStatus.INTERNAL_SERVER_ERROR, detail
    return None


def _work_on(attempt: Attempt, post: Post) -> None:
    job = attempt.claim()
    if (stored_spec := attempt.store.get(keys.spec(job.id))) is None:
        raise AttemptRevoked
    spec = JobSpec.model_validate_json(stored_spec)
    with Watchdog(attempt, spec.limits.max_run_seconds, post.short_only) as watchdog:
        plan = plan_job(spec, job, [fetch_table(attempt.store, digest) for digest in job.tables])
        if not job.planned:
            job = _adopt_plan(attempt, plan, spec, post.short_only)
        if job.part_with(attempt.id) and (result := run_part(attempt, plan, job, watchdog)):
            _succeed(attempt, to_json(result))


def _adopt_plan(
    attempt: Attempt, plan: Plan[Any, Any], spec: JobSpec, short_only: bool
) -> JobRecord:
    """For a job that was too costly to check on submission."""
    needs = needs_of(plan, spec)

    def adopt(change: JobChange, part: PartState) -> JobRecord:
        needs.apply_to(change.job)
        change.require_room(new_work=True)
        if short_only and needs.lane == "long":
            move_to_long_lane(change, part)
        else:
            change.queue_next_part()
        return change.job

    return attempt.change(adopt)


def _succeed(attempt: Attempt, result: bytes) -> None:
    def succeed(change: JobChange, _: PartState) -> None:
        change.job.result_bytes = len(result)
        change.job.stored_bytes += len(result)
        change.set_progress(1)
        change.finish("succeeded")
        change.require_room()
        staging.put_string(change.transaction, keys.result(attempt.job_id), result)

    with Staging(attempt.store) as staging:
        attempt.change(succeed)
