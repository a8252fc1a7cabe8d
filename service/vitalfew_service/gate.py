"""The one middleware: it admits a request, counts it, and hides any crash from the caller."""

import secrets
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vitalfew_service.access import Access
from vitalfew_service.metrics import Metrics
from vitalfew_service.problems import problem
from vitalfew_workers.errors import Refusal
from vitalfew_workers.logs import log_crash


class Gate:
    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics) -> None:
        self._app = app
        self._access = access
        self._metrics = metrics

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
            await send(message)

        try:
            scope["tenant"] = self._access.tenant(scope)
        except Refusal as refusal:
            challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else None
            return await problem(refusal.status, str(refusal), challenge)(scope, receive, answer)
        try:
            await self._app(scope, receive, answer)
        except Exception:
            incident = secrets.token_hex(4)
            log_crash("request crashed", incident=incident, path=scope["path"])
            if not answered:
                detail = f"vitalfew met a fault of its own. Its log has it as incident {incident}."
                await problem(500, detail)(scope, receive, answer)
