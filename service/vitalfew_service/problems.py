"""Every error leaves the service as an RFC 9457 problem."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import redis
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from vitalfew.errors import InputError, quoted
from vitalfew.schema.analysis import describe_fault
from vitalfew.schema.jobs import Problem
from vitalfew_workers.errors import Refusal, status_and_detail
from vitalfew_workers.store.connection import as_refusal

MEDIA_TYPE = "application/problem+json"
EXPECTED_ERRORS = (
    InputError,
    Refusal,
    HTTPException,
    RequestValidationError,
    ClientDisconnect,
    redis.RedisError,
)
_MEANINGS = {
    400: "The request is malformed.",
    401: "The API key is missing or wrong.",
    403: "A service with no keys serves only its own machine and its own pages.",
    404: "There is no such item for this tenant.",
    408: "The body stopped coming.",
    409: "The item is not in a state that allows this.",
    413: "The input is past a limit.",
    415: "The body's Content-Encoding is not gzip.",
    422: "The data or settings cannot work.",
    429: "The tenant has too many unfinished jobs or open requests. See `Retry-After`.",
    503: "Redis is away or read-only, or a process is not ready. See `Retry-After`.",
    507: "The store, its disk or the tenant's share is full.",
}
BODY_ERRORS = (408, 413, 415, 507)
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    415: {"Accept-Encoding": "gzip"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    headers = {**_HEADERS.get(status, {}), **(headers or {})}
    return Response(body.model_dump_json(), status, headers, MEDIA_TYPE)


async def as_problem(request: Request, error: Exception) -> Response:
    match error:
        case InputError():
            return problem(*status_and_detail(error))
        case Refusal():
            return problem(error.status, str(error))
        case RequestValidationError():
            fault = error.errors()[0]
            return problem(422, describe_fault(fault["loc"][1:], fault["type"], fault["msg"]))
        case HTTPException():
            asked = quoted(f"{request.method} {request.scope['path']}")
            detail = f"{asked}: {error.detail}. See /docs for the routes."
            return problem(error.status_code, detail, error.headers)
        case redis.RedisError():
            return await as_problem(request, as_refusal(error))
    return problem(400, "The connection closed before there was an answer.")


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI entries of these errors."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses}
