"""A finished job's result: as JSON or CSV, as plots, and as a report."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from vitalfew.schema.analysis import AnyResult
from vitalfew.schema.base import as_list
from vitalfew.schema.model import Prediction
from vitalfew_service.context import Body, Caller, Context, json_body
from vitalfew_service.headers import VARY, prefers
from vitalfew_service.helpers import tasks
from vitalfew_service.pieces import sized, spooled
from vitalfew_service.problems import BODY_ERRORS, documented
from vitalfew_service.spool import Spool

router = APIRouter(prefix="/v1/jobs/{id}", tags=["results"], responses=documented(404, 409))

_IMAGE_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
# Generators know no image type, and would drop the answer.
_IMAGES = {
    media_type: {"schema": {"type": "string", "format": "binary"}}
    for media_type in (*_IMAGE_TYPES.values(), "application/octet-stream")
}
_INERT = {"Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'"}


@router.get(
    "/result",
    response_model=AnyResult,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
async def get_result(
    caller: Caller, id: str, format: Literal["json", "csv"] | None = None
) -> Response:
    """The whole result as JSON, or its main table as CSV by `format` or `Accept: text/csv`."""
    asks_for_csv = prefers(caller.request.headers, "text/csv", "application/json")
    if format == "csv" or (format is None and asks_for_csv):
        table = await _from_result(caller, id, tasks.job_csv)
        download = {"Content-Disposition": f'attachment; filename="vitalfew-{id}.csv"'}
        return spooled(table, "text/csv", headers=download | VARY)
    job = await caller.reader.record(caller.tenant, id)
    job.require_result()
    pieces = caller.reader.result(job, caller.piece_bytes)
    return sized(pieces, job.result_bytes, "application/json", headers=VARY)


@router.get(
    "/follow-up",
    response_class=Response,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
async def get_follow_up(caller: Caller, id: str, response: str | None = None) -> Response:
    """The runs that `follow_up` proposed, as CSV. Fill in the response, and upload it."""
    runs = await _from_result(caller, id, partial(tasks.job_follow_up, response=response))
    download = {"Content-Disposition": f'attachment; filename="vitalfew-{id}-follow-up.csv"'}
    return spooled(runs, "text/csv", headers=download)


@router.post(
    "/predict",
    response_model=Prediction,
    responses=documented(*BODY_ERRORS),
    openapi_extra={"requestBody": json_body("PredictRequest")},
)
async def predict(caller: Caller, id: str) -> Response:
    """The response in new runs, with a 95% interval for each. By default, up to 100,000 rows."""
    async with caller.body() as body:
        prediction = await _from_result(caller, id, tasks.predict, body)
    return spooled(prediction, "application/json")


@router.get(
    "/plots/{kind}.{format}",
    response_class=Response,
    responses={200: {"content": _IMAGES}},
)
async def get_plot(
    caller: Caller, id: str, kind: str, format: Literal["svg", "png"], response: str | None = None
) -> Response:
    """One picture of the result. `response` picks one of several; by default, the first."""
    draw = partial(tasks.job_plot, kind=kind, format=format, response=response)
    return spooled(await _from_result(caller, id, draw), _IMAGE_TYPES[format], headers=_INERT)


@router.get("/report", response_class=HTMLResponse)
async def get_report(caller: Caller, id: str) -> Response:
    """One self-contained page: the answer, how sure it is, its rivals, plots and the fit."""
    job = await caller.reader.record(caller.tenant, id)
    write = partial(tasks.job_report, datasets=as_list(job.dataset), time=job.created_at)
    page = await _from_result(caller, id, write)
    return spooled(page, "text/html", headers=_INERT)


async def _from_result(
    caller: Context, job_id: str, work: Callable[..., bytes], body: Body | None = None
) -> Spool:
    job = await caller.reader.record(caller.tenant, job_id)
    job.require_result()
    return await caller.in_helper(partial(work, job_id=job_id), body, stored_bytes=job.result_bytes)
