"""Jobs: submit, poll, list, cancel and remove."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import TypeAdapter, ValidationError

from vitalfew.errors import InputError, LimitError
from vitalfew.schema.jobs import Job, JobSummary, Page, Status
from vitalfew_service.context import (
    PREFER,
    Body,
    Caller,
    Context,
    IdempotencyKey,
    PageOptions,
    json_body,
)
from vitalfew_service.headers import wait_seconds
from vitalfew_service.helpers import tasks
from vitalfew_service.helpers.dispatch import HelperLost
from vitalfew_service.helpers.protocol import Budget, OverBudget
from vitalfew_service.pieces import sized
from vitalfew_service.problems import BODY_ERRORS, documented
from vitalfew_workers.jobs import lifecycle
from vitalfew_workers.jobs.record import JobRecord
from vitalfew_workers.store.listing import new_id

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

_SMALL_BODY_BYTES = 1 << 20
_CHECK_BYTES = 64 << 20
"""The memory for a small body. Like the time, it grows with the size of a larger one."""
_FLAG = TypeAdapter(bool)
_WITH_RESULT: dict[str, Any] = {
    "name": "result",
    "in": "query",
    "description": "`false` leaves out the result, which keeps every poll small.",
    "schema": {"type": "boolean", "default": True},
}


class JobFilter(PageOptions):
    status: Status | None = None
    dataset: str | None = None
    """Only jobs that use this data set, alone, stacked or for validation."""


# Callers poll this far more than anything else, so it comes first and reads its own parameters.
@router.get(
    "/{id}",
    response_model=Job,
    responses=documented(404),
    openapi_extra={"parameters": [PREFER, _WITH_RESULT]},
)
async def get_job(request: Request, id: str) -> Response:
    """The job's status and, once it has ended, its result or error."""
    caller = Context(request)
    with_result = not request.scope["query_string"] or _wants_result(request)
    return await _answer(caller, await _awaited(caller, id), with_result=with_result)


def _wants_result(request: Request) -> bool:
    try:
        return _FLAG.validate_python(request.query_params.get("result") or True)
    except ValidationError:
        raise InputError("'result' must be true or false.") from None


async def _awaited(caller: Context, job_id: str) -> JobRecord:
    if seconds := wait_seconds(caller.request.headers):
        return await caller.unless_gone(caller.reader.wait(caller.tenant, job_id, seconds))
    return await caller.reader.record(caller.tenant, job_id)


async def _answer(
    caller: Context,
    job: JobRecord,
    *,
    with_result: bool = True,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
) -> Response:
    """The result is spliced in, never parsed."""
    opening, size = job.json_before_result(), job.result_bytes * with_result
    if size > caller.piece_bytes:
        pieces, size = caller.reader.job(job, caller.piece_bytes), len(opening) + size + 1
        return sized(pieces, size, "application/json", status=status, headers=headers)
    result = await caller.reader.whole_result(job) if size else b"null"
    return Response(opening + result + b"}", status, headers, "application/json")


@router.post(
    "",
    status_code=202,
    response_model=Job,
    response_description="The job is queued.",
    responses={
        201: {"model": Job, "description": "The job ended within the time of `Prefer: wait`."},
        **documented(404, *BODY_ERRORS),
    },
    openapi_extra={"requestBody": json_body("JobRequest"), "parameters": [PREFER]},
)
async def submit_job(caller: Caller, idempotency_key: IdempotencyKey = None) -> Response:
    """Checks the request against its data, and queues it if it can work."""
    job_id = new_id(caller.tenant, idempotency_key)
    async with caller.body() as body:
        await _submit(caller, body, job_id, retriable=idempotency_key is not None)
    job = await _awaited(caller, job_id)
    status = 201 if job.finished and wait_seconds(caller.request.headers) else 202
    return await _answer(caller, job, status=status, headers=caller.location(f"/v1/jobs/{job_id}"))


async def _submit(caller: Context, body: Body, job_id: str, retriable: bool) -> None:
    """If the check outgrows its budget, the job is queued without it, and a worker checks it."""
    scale, settings = max(body.size / _SMALL_BODY_BYTES, 1), caller.settings
    memory_bytes = min(int(_CHECK_BYTES * scale), settings.max_memory_bytes)
    budget, quick = Budget(settings.max_check_seconds * scale, memory_bytes), scale == 1
    work = partial(tasks.submit_job, job_id=job_id, retriable=retriable)
    with suppress(OverBudget, HelperLost):
        await caller.in_helper(partial(work, check=True), body, budget=budget, quick=quick)
        return
    try:
        await caller.in_helper(partial(work, check=False), body, budget=budget, quick=quick)
    except OverBudget:
        raise LimitError(
            "The request takes too much time or memory to read, for its size. Upload the table as "
            "a data set, or raise VITALFEW_MAX_CHECK_SECONDS."
        ) from None


@router.get("")
async def list_jobs(caller: Caller, query: Annotated[JobFilter, Query()]) -> Page[JobSummary]:
    """A page may hold fewer than `limit`, or none: only a null `next` marks the last."""
    return await caller.in_thread(
        partial(lifecycle.list_jobs, caller.store, caller.tenant, **dict(query))
    )


@router.post("/{id}/cancel", response_model=Job, responses=documented(404))
async def cancel_job(caller: Caller, id: str) -> Response:
    """Stops a queued or running job, which keeps its events. A finished job stays as it is."""
    await caller.in_thread(partial(lifecycle.cancel_job, caller.store, caller.tenant, id))
    return await _answer(caller, await caller.reader.record(caller.tenant, id))


@router.delete("/{id}", status_code=204, responses=documented(404))
async def delete_job(caller: Caller, id: str) -> None:
    """Removes the job with its events and result, and stops it first if need be."""
    await caller.in_thread(partial(lifecycle.delete_job, caller.store, caller.tenant, id))
