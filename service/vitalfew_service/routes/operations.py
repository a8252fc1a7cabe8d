"""Health, readiness and metrics."""

from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from vitalfew.schema.base import Report
from vitalfew_service.context import Caller
from vitalfew_service.problems import documented, problem
from vitalfew_workers.store import count_workers

router = APIRouter(tags=["operations"], responses=documented(403))


class Health(Report):
    status: Literal["ok"] = "ok"


class Readiness(Health):
    workers: int


@router.get("/healthz")
async def check_health() -> Health:
    """The API process is alive."""
    return Health()


@router.get("/readyz", response_model=Readiness, responses=documented(503))
def check_readiness(caller: Caller) -> Readiness | Response:
    """Redis answers, and a warm worker is present."""
    if workers := count_workers(caller.store):
        return Readiness(workers=workers)
    return problem(
        503,
        "No worker is ready. If none was started, run `vitalfew worker`. On their first start, "
        "workers compile for a minute.",
    )


@router.get("/metrics", response_class=PlainTextResponse, responses=documented(401, 503))
def get_metrics(caller: Caller) -> Response:
    """Prometheus metrics. They name no tenant, data set or job."""
    registry = caller.request.app.state.metrics.registry
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
