"""Health, readiness and metrics."""

from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from vitalfew.schema.base import Report
from vitalfew_service.context import Caller
from vitalfew_service.problems import documented
from vitalfew_workers.jobs.statistics import ready_workers

router = APIRouter(tags=["operations"], responses=documented(403))


class Health(Report):
    status: Literal["ok"] = "ok"


class Readiness(Health):
    workers: int


@router.get("/healthz")
async def check_health() -> Health:
    """The API process is alive."""
    return Health()


@router.get("/readyz", responses=documented(503))
def check_readiness(caller: Caller) -> Readiness:
    """Redis takes writes, and a warm worker is present. A 503 names what is amiss."""
    return Readiness(workers=ready_workers(caller.store))


@router.get("/metrics", response_class=PlainTextResponse, responses=documented(401, 503))
def get_metrics(caller: Caller) -> Response:
    """Prometheus metrics. They name no tenant, data set or job."""
    registry = caller.request.app.state.metrics.registry
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
