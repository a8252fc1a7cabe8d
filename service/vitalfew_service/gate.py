"""The one middleware: it admits a request, counts it, and hides any crash from the caller."""

import asyncio
import secrets
import time
from collections import Counter
from contextlib import ExitStack
from typing import get_origin

from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vitalfew.errors import InputError, quoted
from vitalfew.schema.tables import ReadOptions
from vitalfew_service.access import Access
from vitalfew_service.metrics import Metrics
from vitalfew_service.pieces import LARGE_PIECE_BYTES, SMALL_PIECE_BYTES
from vitalfew_service.problems import problem
from vitalfew_workers.errors import Refusal, TooBusy
from vitalfew_workers.jobs.turns import Turns
from vitalfew_workers.logs import log_crash
from vitalfew_workers.settings import Settings

_CROWD = 32
"""Past this many open requests, a tenant's new ones start one at a time, and get small pieces."""
_LISTS = {
    name for name, field in ReadOptions.model_fields.items() if get_origin(field.annotation) is list
}


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics
        self._access = Access(settings)
        self._entrance = Turns(total=1, each=1)
        self._root_path = settings.root_path.rstrip("/")
        self._open, self._most_open = Counter[str](), settings.max_open_requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, answered = time.perf_counter(), False

        async def answer(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                message["headers"].append((b"x-content-type-options", b"nosniff"))
                route = getattr(scope.get("route"), "path", "other")
                self._metrics.count_request(route, message["status"], time.perf_counter() - start)
            elif not message.get("more_body") and len(message.get("body", b"")) > SMALL_PIECE_BYTES:
                # The server takes the end only once the socket has drained. Until then it is open.
                await send({**message, "more_body": True})
                message = {"type": message["type"]}
            await send(message)

        try:
            tenant = self._admit(scope)
            _check_query(scope["query_string"])
        except InputError as error:
            return await problem(422, str(error))(scope, receive, answer)
        except Refusal as refusal:
            return await problem(refusal.status, str(refusal))(scope, receive, answer)
        self._open[tenant] += 1
        try:
            crowded = self._open[tenant] > _CROWD
            scope["piece_bytes"] = SMALL_PIECE_BYTES if crowded else LARGE_PIECE_BYTES
            if crowded:
                async with self._entrance.take(tenant):
                    await asyncio.sleep(0)
            with ExitStack() as scope["cleanups"]:
                await self._app(scope, receive, answer)
        except Exception:
            incident = secrets.token_hex(4)
            log_crash("request crashed", incident=incident, path=scope["path"])
            if not answered:
                detail = f"vitalfew met a fault of its own. Its log has it as incident {incident}."
                await problem(500, detail)(scope, receive, answer)
        finally:
            self._open[tenant] -= 1

    def _admit(self, scope: Scope) -> str:
        """A proxy may pass the path with its prefix or without. Routes always see it with."""
        path = scope["path"]
        if f"{path}/".startswith(f"{self._root_path}/"):
            path = path.removeprefix(self._root_path)
        scope["root_path"], scope["path"] = self._root_path, self._root_path + path
        tenant = scope["tenant"] = self._access.tenant(scope, path)
        if self._open[tenant] >= self._most_open and path.startswith("/v1"):
            raise TooBusy(
                f"You have {self._most_open:,} open requests and streams, the most that "
                "VITALFEW_MAX_OPEN_REQUESTS allows. Close some."
            )
        return tenant


def _check_query(query: bytes) -> None:
    """Of a parameter's several values, a route would see only the last."""
    if b"&" not in query:
        return
    first: dict[str, str] = {}
    for name, value in QueryParams(query).multi_items():
        if first.setdefault(name, value) != value and name not in _LISTS:
            raise InputError(
                f"The query gives {quoted(name)} more than one value. Send one in each request."
            )
