"""Puts the FastAPI application together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path

import orjson
from fastapi import FastAPI, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles

from vitalfew_service.context import Caller, Shared
from vitalfew_service.gate import Gate
from vitalfew_service.helpers import tasks
from vitalfew_service.helpers.protocol import Lines
from vitalfew_service.metrics import Metrics
from vitalfew_service.openapi import build_openapi
from vitalfew_service.problems import EXPECTED_ERRORS, as_problem, documented
from vitalfew_service.routes import datasets, events, jobs, operations, results
from vitalfew_workers.settings import Settings

_STATIC = Path(__file__).parent / "static"
_PAGE_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'"
)


def create_app(settings: Settings, lines: Lines) -> FastAPI:
    app = FastAPI(
        title="vitalfew",
        version=version("vitalfew"),
        openapi_url=None,
        lifespan=_lifespan,
        exception_handlers=dict.fromkeys(EXPECTED_ERRORS, as_problem),
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.shared = Shared(settings, lines)
    app.state.document = None
    app.state.metrics = Metrics(settings.store)
    app.add_middleware(Gate, settings=settings, metrics=app.state.metrics)
    for feature in (jobs, events, results, datasets):
        app.include_router(feature.router, responses=documented(401, 403, 422, 429, 503))
    app.include_router(operations.router)
    app.add_api_route("/", _page, include_in_schema=False)
    app.add_api_route("/openapi.json", _document, include_in_schema=False)
    app.add_api_route("/docs", _reference, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    return app


async def _page() -> FileResponse:
    return FileResponse(_STATIC / "index.html", headers={"Content-Security-Policy": _PAGE_POLICY})


async def _document(caller: Caller) -> Response:
    app = caller.request.app
    if app.state.document is None:  # A helper names the plots, since that takes matplotlib.
        kinds = await caller.in_helper(tasks.plot_kinds)
        build = partial(build_openapi, app, orjson.loads(kinds.read(0, kinds.size)))
        app.state.document = orjson.dumps(await caller.in_thread(build))
    return Response(app.state.document, media_type="application/json")


async def _reference() -> HTMLResponse:
    """Every address in it is relative, so that it works under any prefix."""
    return get_swagger_ui_html(
        openapi_url="openapi.json",
        title="vitalfew: API reference",
        swagger_js_url="swagger/swagger-ui-bundle.js",
        swagger_css_url="swagger/swagger-ui.css",
        swagger_favicon_url="data:,",
    )


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    listener = asyncio.create_task(app.state.shared.reader.listen())
    yield
    listener.cancel()
    await asyncio.gather(listener, return_exceptions=True)
