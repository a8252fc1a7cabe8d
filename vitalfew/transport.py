"""The client's HTTP: keys, retries, and the service's refusals as exceptions."""

import re
import secrets
import time
from collections.abc import Iterator
from itertools import count
from typing import Any
from urllib.parse import urlsplit

import httpx2
import orjson

from vitalfew.errors import InputError, ServiceError
from vitalfew.hosts import is_loopback

_TRY_AGAIN = (429, 502, 503, 504)
_SILENCE_SECONDS = 660
"""Longer than the service ever holds an answer."""


class Transport:
    def __init__(self, url: str, api_key: str, patience: float) -> None:
        api_key = api_key.strip()
        if not url.startswith(("http://", "https://")):
            raise InputError("The service's URL must start with http:// or https://.")
        api_key = api_key and _header_text(api_key, "api_key")
        self._patience = patience
        local = is_loopback(urlsplit(url).hostname or "")
        self._http = httpx2.Client(
            # With a transport of its own, httpx takes no proxy from the environment.
            transport=httpx2.HTTPTransport() if local else None,
            base_url=url.rstrip("/") + "/v1",
            headers={"Authorization": f"Bearer {api_key}"} if api_key else None,
            timeout=httpx2.Timeout(_SILENCE_SECONDS, connect=5),
        )

    def close(self) -> None:
        self._http.close()

    def send(self, verb: str, path: str, stream: bool = False, **parts: Any) -> httpx2.Response:
        request = self._http.build_request(verb, path, **parts)
        first_failure = None
        for attempt in count():
            try:
                answer = self._http.send(request, stream=stream)
                deleted_by_earlier_try = verb == "DELETE" and attempt and answer.status_code == 404
                if answer.is_success or deleted_by_earlier_try:
                    return answer
                error = ServiceError(_detail(answer), answer.status_code)
            except httpx2.TransportError as cause:
                address = request.url.netloc.decode()
                error = ServiceError(f"The service at {address} does not answer: {cause}")
            first_failure = first_failure or time.monotonic()
            passing = error.status is None or error.status in _TRY_AGAIN
            if not passing or time.monotonic() - first_failure >= self._patience:
                break
            time.sleep(min(0.1 * 2 ** min(attempt, 4), 1))
        raise error


def once(key: str | None = None) -> dict[str, str]:
    return {"Idempotency-Key": _header_text(key or secrets.token_hex(16), "idempotency_key")}


def _header_text(text: object, name: str) -> str:
    if not isinstance(text, str) or not re.fullmatch(r"[!-~]+( +[!-~]+)*", text):
        raise InputError(f"`{name}` must be printable ASCII text, with no space at either end.")
    return text


def _detail(answer: httpx2.Response) -> str:
    content = answer.read()
    if answer.headers.get("content-type") == "application/problem+json":
        return str(orjson.loads(content)["detail"])
    return f"{answer.status_code} {answer.reason_phrase}, and not from vitalfew. Check the URL."


def whole_lines(stream: httpx2.Response) -> Iterator[bytes]:
    """`iter_lines` would also split at a U+2028 in a name, and yield a line that was cut short."""
    rest = b""
    for chunk in stream.iter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        yield from lines
