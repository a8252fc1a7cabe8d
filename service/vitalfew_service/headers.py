"""What a request's headers ask for."""

import re
from contextlib import suppress

from starlette.datastructures import Headers

from vitalfew.errors import quoted
from vitalfew_workers.errors import Refusal
from vitalfew_workers.settings import PATH_PREFIX

MAX_WAIT_SECONDS = 600
VARY = {"Vary": "Accept"}
_WAIT = re.compile(r'(?:^|[,;\s])wait\s*=\s*"?([0-9]{1,18}(?:\.[0-9]+)?)', re.IGNORECASE)


class UnsupportedEncoding(Refusal):
    status = 415


def wait_seconds(headers: Headers) -> float:
    wish = _WAIT.search(",".join(headers.getlist("prefer")))
    return min(float(wish[1]), MAX_WAIT_SECONDS) if wish else 0


def prefers(headers: Headers, other: str, default: str) -> bool:
    """Whether `Accept` ranks the other media type higher, or names it and ranks it no lower."""
    ranks = {}
    for entry in ",".join(headers.getlist("accept")).lower().split(","):
        media_type, *parameters = (word.strip() for word in entry.split(";"))
        ranks[media_type] = 1.0
        for parameter in parameters:
            with suppress(ValueError):
                if parameter.startswith("q="):
                    ranks[media_type] = float(parameter[2:])

    def rank(media_type: str) -> float:
        patterns = (media_type, f"{media_type.split('/')[0]}/*", "*/*")
        return next((ranks[pattern] for pattern in patterns if pattern in ranks), 0)

    return rank(other) > rank(default) or 0 < ranks.get(other, 0) == rank(default)


def is_gzipped(headers: Headers) -> bool:
    encoding = headers.get("content-encoding", "").strip().lower()
    if encoding not in ("", "identity", "gzip", "x-gzip"):
        raise UnsupportedEncoding(f"Content-Encoding {quoted(encoding)} is not read. Use gzip.")
    return "gzip" in encoding


def forwarded_prefix(headers: Headers) -> str:
    prefix = headers.get("x-forwarded-prefix", "")
    return prefix.rstrip("/") if re.fullmatch(PATH_PREFIX, prefix) else ""
