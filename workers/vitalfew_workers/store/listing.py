"""Ids, and the paged lists of a tenant's data sets and jobs."""

import hashlib
import re
import secrets
from collections.abc import Callable, Iterable
from datetime import datetime

from vitalfew.errors import InputError
from vitalfew_workers.store.connection import Redis

_BATCH = 128
_PAGE_BYTES = 1 << 20
_MOST_SEARCHED = 10_000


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
    store: Redis,
    key: str,
    fetch: Callable[[list[str]], Iterable[bytes | None]],
    *,
    limit: int,
    after: str | None,
) -> tuple[list[bytes], str | None]:
    """One page of items, newest first, and the cursor of the next page.

    `fetch` gives the item of each id, or None for one that is to be left out. A page ends
    early if it is large, or after a long search, so that each costs little.
    """
    if after and not re.fullmatch(r"[0-9]{20}-[0-9a-f]{24}", after):
        raise InputError("`after` must be the `next` of the page before, or empty for the first.")
    items: list[bytes] = []
    size, searched, cursor = 0, 0, None
    while found := store.zrevrangebylex(key, f"({after}" if after else "+", "-", 0, _BATCH):
        entries = [entry.decode() for entry in found]
        ids = [entry.split("-")[1] for entry in entries]
        for entry, item in zip(entries, fetch(ids), strict=True):
            if item is None:
                continue
            if len(items) == limit or size > _PAGE_BYTES:
                return items, cursor
            items.append(item)
            size, cursor = size + len(item), entry
        after, searched = entries[-1], searched + len(entries)
        if searched >= _MOST_SEARCHED:
            return items, after
    return items, None
