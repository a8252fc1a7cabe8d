"""A finished job's result: as JSON or CSV, as plots, and as a report."""

from typing import Literal

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from vitalfew.schema.analysis import AnyResult
from vitalfew_service.context import Caller
from vitalfew_service.offload import job_csv, job_plot, job_report, offload
from vitalfew_service.problems import documented
from vitalfew_workers.jobs import fetch_result

router = APIRouter(prefix="/v1/jobs/{id}", tags=["results"], responses=documented(404, 409))

_IMAGE_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
_INERT = {"Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'"}


@router.get("/result", response_model=AnyResult, responses={200: {"content": {"text/csv": {}}}})
async def get_result(
    caller: Caller, id: str, format: Literal["json", "csv"] | None = None
) -> Response:
    """The whole result as JSON, or its main table as CSV by `format` or `Accept: text/csv`."""
    if format == "csv" or (format is None and caller.accepts("text/csv")):
        table = await offload(job_csv, caller.settings, caller.tenant, id)
        download = {"Content-Disposition": f'attachment; filename="vitalfew-{id}.csv"'}
        return Response(table, headers=download, media_type="text/csv")
    result = await run_in_threadpool(fetch_result, caller.store, caller.tenant, id)
    return Response(result, media_type="application/json")


@router.get(
    "/plots/{kind}.{format}",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in _IMAGE_TYPES.values()}}},
)
async def get_plot(
    caller: Caller, id: str, kind: str, format: Literal["svg", "png"], response: str | None = None
) -> Response:
    """One picture, such as `raster`, `clustered_raster`, `link`, `p_values` or `residuals`.

    Asking for a kind that the job's method does not have gives the list of those it has.
    """
    image = await offload(job_plot, caller.settings, caller.tenant, id, kind, format, response)
    return Response(image, headers=_INERT, media_type=_IMAGE_TYPES[format])


@router.get("/report", response_class=HTMLResponse)
async def get_report(caller: Caller, id: str) -> Response:
    """One self-contained page: the answer, how sure it is, its rivals, plots and the fit."""
    return HTMLResponse(await offload(job_report, caller.settings, caller.tenant, id), 200, _INERT)
