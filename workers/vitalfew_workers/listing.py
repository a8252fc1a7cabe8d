"""Ids, and the paged lists of a tenant's data sets and jobs."""

import hashlib
import re
import secrets
from datetime import datetime

from vitalfew.errors import InputError
from vitalfew_workers.store import Redis


def new_id(tenant: str, idempotency_key: str | None) -> str:
    """A retry gets the id of the first try, so finding that try needs no record of its own."""
    if idempotency_key is None:
        return secrets.token_hex(12)
    return hashlib.sha256(f"{tenant}\0{idempotency_key}".encode()).hexdigest()[:24]


def check_retry(stored_fingerprint: str, fingerprint: str) -> None:
    if stored_fingerprint != fingerprint:
        raise InputError("This Idempotency-Key came with a different request. Use a new key.")


def list_entry(created_at: datetime, identifier: str) -> str:
    """Sorts by time, and serves as a cursor even after its item is deleted."""
    return f"{created_at:%Y%m%d%H%M%S%f}-{identifier}"


def read_page(
    store: Redis, key: str, limit: int, after: str | None
) -> tuple[list[str], str | None]:
    """The ids on one page, newest first, and the cursor of the next page."""
    if after and not re.fullmatch(r"[0-9]{20}-[0-9a-f]{24}", after):
        raise InputError("`after` must be the `next` of the page before, or empty for the first.")
    found = store.zrevrangebylex(key, f"({after}" if after else "+", "-", 0, limit + 1)
    entries = [entry.decode() for entry in found[:limit]]
    return [entry.split("-")[1] for entry in entries], entries[-1] if found[limit:] else None
