"""Jobs: submit, poll, list, cancel and remove."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from vitalfew.schema.jobs import Job, JobSummary, Page
from vitalfew_service.context import PREFER, Caller, Context, IdempotencyKey, Paging
from vitalfew_service.offload import offload, submit_file
from vitalfew_service.problems import documented
from vitalfew_workers import jobs

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

_SMALL_BODY_BYTES = 1 << 20
"""Parsed in a few milliseconds, so a thread will do."""
_JOB_BODY = {
    "required": True,
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/JobRequest"}}},
}
_WITH_RESULT: dict[str, Any] = {
    "name": "result",
    "in": "query",
    "description": "`false` leaves out the result, which keeps every poll small.",
    "schema": {"type": "boolean", "default": True},
}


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
    if seconds := caller.wait_seconds:
        await caller.reader.wait(caller.tenant, id, seconds)
    with_result = not request.scope["query_string"] or request.query_params.get("result") != "false"
    record, result = await caller.reader.job(caller.tenant, id, with_result)
    return Response(record.public_json(result), media_type="application/json")


@router.post(
    "",
    status_code=202,
    response_model=Job,
    response_description="The job is queued.",
    responses={
        201: {"model": Job, "description": "The job ended within the time of `Prefer: wait`."},
        **documented(404, 413, 429, 507),
    },
    openapi_extra={"requestBody": _JOB_BODY, "parameters": [PREFER]},
)
async def submit_job(caller: Caller, idempotency_key: IdempotencyKey = None) -> Response:
    """Checks the request against its data, and queues it if it can work."""
    async with caller.body_file() as body:
        request = (caller.settings, caller.tenant, body, idempotency_key)
        if body.stat().st_size <= _SMALL_BODY_BYTES:
            record = await run_in_threadpool(submit_file, *request)
        else:
            record = await offload(submit_file, *request)
    if seconds := caller.wait_seconds:
        await caller.reader.wait(caller.tenant, record.id, seconds)
    record, result = await caller.reader.job(caller.tenant, record.id)
    status = 201 if seconds and record.finished else 202
    location = {"Location": f"/v1/jobs/{record.id}"}
    return Response(record.public_json(result), status, location, "application/json")


@router.get("")
def list_jobs(caller: Caller, page: Paging) -> Page[JobSummary]:
    return jobs.list_jobs(caller.store, caller.tenant, page.limit, page.after)


@router.post("/{id}/cancel", response_model=Job, responses=documented(404))
async def cancel_job(caller: Caller, id: str) -> Response:
    """Stops a queued or running job, which keeps its events. A finished job stays as it is."""
    await run_in_threadpool(jobs.cancel_job, caller.store, caller.tenant, id)
    record, result = await caller.reader.job(caller.tenant, id)
    return Response(record.public_json(result), media_type="application/json")


@router.delete("/{id}", status_code=204, responses=documented(404))
def delete_job(caller: Caller, id: str) -> None:
    """Removes the job with its events and result, and stops it first if need be."""
    jobs.delete_job(caller.store, caller.tenant, id)
