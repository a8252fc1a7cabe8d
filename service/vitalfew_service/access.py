"""Who is calling, and whether they may."""

import hashlib
import re

from starlette.datastructures import Headers
from starlette.types import Scope

from vitalfew.hosts import is_loopback
from vitalfew_workers.errors import Refusal, StartupError
from vitalfew_workers.settings import DEFAULT_TENANT, Settings

_KEYED_PATHS = ("/v1", "/metrics")
_HOST_HEADER = re.compile(r"\[?(.*?)\]?(?::\d+)?")


class Unauthorized(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class Access:
    def __init__(self, settings: Settings) -> None:
        # Looked up by hash, so that the time a lookup takes says nothing about a key.
        self._tenants = {_hashed(key): tenant for key, tenant in settings.tenants_by_key.items()}

    def check_bind_address(self, host: str) -> None:
        if not self._tenants and not is_loopback(host):
            raise StartupError(
                f"Binding to {host} opens the service to other machines, so it needs keys. "
                "Set VITALFEW_API_KEYS=tenant:key."
            )

    def tenant(self, scope: Scope, path: str) -> str:
        """The caller's tenant, or "" on a route that holds no data. Raises for anyone else."""
        headers = Headers(scope=scope)
        if not self._tenants:
            _check_local(scope, path, headers)
            return DEFAULT_TENANT
        scheme, _, key = headers.get("authorization", "").partition(" ")
        tenant = self._tenants.get(_hashed(key.strip()), "") if scheme.lower() == "bearer" else ""
        if not tenant and path.startswith(_KEYED_PATHS):
            raise Unauthorized("Send a valid API key, as 'Authorization: Bearer KEY'.")
        return tenant


def _hashed(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _check_local(scope: Scope, path: str, headers: Headers) -> None:
    host = headers.get("host", "")
    host_name = _HOST_HEADER.fullmatch(host)
    # A browser on this machine also sends other sites' requests, and DNS can point any name here.
    own_origin = headers.get("origin", f"http://{host}") == f"http://{host}"
    own_page = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    if not (
        is_loopback(scope["client"][0])
        and (host_name and is_loopback(host_name[1]))
        and own_origin
        and (own_page or not path.startswith(_KEYED_PATHS))
    ):
        raise Forbidden(
            "With no API keys, this service answers only callers on its own machine, under the "
            "name localhost or 127.0.0.1, and no other site's pages. Set VITALFEW_API_KEYS."
        )
