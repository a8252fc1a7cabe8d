"""Who is calling, and whether they may."""

import hashlib
import ipaddress
import re
from functools import lru_cache

from starlette.datastructures import Headers
from starlette.types import Scope

from vitalfew_workers.errors import Refusal, StartupError

DEFAULT_TENANT = "default"
_KEYED_PATHS = ("/v1", "/metrics")
_HOST_HEADER = re.compile(r"\[?(.*?)\]?(?::\d+)?")


class Unauthorized(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Access:
    def __init__(self, api_keys: str) -> None:
        # Looked up by hash, so that the time a lookup takes says nothing about a key.
        self._tenants: dict[bytes, str] = {}
        for entry in api_keys.split(",") if api_keys else ():
            tenant, colon, key = (text.strip() for text in entry.partition(":"))
            tenant, key = (tenant, key) if colon else (DEFAULT_TENANT, tenant)
            if not tenant or not re.fullmatch(r"[!-~]+", key):
                raise StartupError(
                    "VITALFEW_API_KEYS must be a comma-separated list of tenant:key, "
                    "each key of ASCII characters with no space."
                )
            if self._tenants.setdefault(_hashed(key), tenant) != tenant:
                raise StartupError("VITALFEW_API_KEYS gives two tenants the same key.")

    def check_bind_address(self, host: str) -> None:
        if not self._tenants and not is_loopback(host):
            raise StartupError(
                f"Binding to {host} opens the service to other machines, so it needs keys. "
                "Set VITALFEW_API_KEYS=tenant:key."
            )

    def tenant(self, scope: Scope) -> str:
        """The caller's tenant, or "" on a route that holds no data. Raises for anyone else."""
        headers = Headers(scope=scope)
        if not self._tenants:
            _check_local(scope, headers)
            return DEFAULT_TENANT
        scheme, _, key = headers.get("authorization", "").partition(" ")
        tenant = self._tenants.get(_hashed(key.strip()), "") if scheme.lower() == "bearer" else ""
        if not tenant and scope["path"].startswith(_KEYED_PATHS):
            raise Unauthorized("Send a valid API key, as 'Authorization: Bearer KEY'.")
        return tenant


def _hashed(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _check_local(scope: Scope, headers: Headers) -> None:
    host = headers.get("host", "")
    host_name = _HOST_HEADER.fullmatch(host)
    # A browser on this machine also sends other sites' requests, and DNS can point any name here.
    own_origin = headers.get("origin", f"http://{host}") == f"http://{host}"
    own_page = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    if not (
        is_loopback(scope["client"][0])
        and (host_name and is_loopback(host_name[1]))
        and own_origin
        and (own_page or not scope["path"].startswith(_KEYED_PATHS))
    ):
        raise Forbidden(
            "With no API keys, this service answers only callers on its own machine, under the "
            "name localhost or 127.0.0.1, and no other site's pages. Set VITALFEW_API_KEYS."
        )
