"""Puts the FastAPI application together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from vitalfew_service.access import Access
from vitalfew_service.gate import Gate
from vitalfew_service.metrics import Metrics
from vitalfew_service.offload import load_plots, offload
from vitalfew_service.openapi import build_openapi
from vitalfew_service.problems import EXPECTED_ERRORS, as_problem, documented
from vitalfew_service.routes import datasets, events, jobs, operations, results
from vitalfew_workers.reader import JobReader
from vitalfew_workers.settings import Settings

_STATIC = Path(__file__).parent / "static"
_PAGE_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'"
)


def create_app(settings: Settings) -> FastAPI:
    app = FastAPIOffline(
        title="vitalfew",
        version=version("vitalfew"),
        redoc_url=None,
        lifespan=_lifespan,
        exception_handlers=dict.fromkeys(EXPECTED_ERRORS, as_problem),
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.settings = settings
    app.state.reader = JobReader(settings.redis_url.get_secret_value())
    app.state.metrics = Metrics(settings.store)
    access = Access(settings.api_keys.get_secret_value())
    app.add_middleware(Gate, access=access, metrics=app.state.metrics)
    for feature in (jobs, events, results, datasets):
        app.include_router(feature.router, responses=documented(401, 403, 422, 503))
    app.include_router(operations.router)
    app.add_api_route("/", _page, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.openapi = cache(partial(build_openapi, app))  # type: ignore[method-assign]
    return app


async def _page() -> FileResponse:
    return FileResponse(_STATIC / "index.html", headers={"Content-Security-Policy": _PAGE_POLICY})


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    listener = asyncio.create_task(app.state.reader.listen())
    first_helper = asyncio.create_task(offload(load_plots))
    yield
    listener.cancel()
    await asyncio.gather(listener, first_helper, return_exceptions=True)
