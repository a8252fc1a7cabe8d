"""Tables in Redis: packed, in chunks, and stored once however many owners they have."""

import hashlib
import secrets
from dataclasses import dataclass

import numpy as np
import orjson

from vitalfew.tables.table import Table
from vitalfew_workers import keys
from vitalfew_workers.errors import NotFound
from vitalfew_workers.store import Pipeline, Redis

CHUNK_BYTES = 1 << 20
"""Small enough that Redis answers other callers between chunks."""
_STAGING_SECONDS = 600

_ADOPT = """
if redis.call('EXISTS', KEYS[2]) == 1 then return redis.call('UNLINK', KEYS[1]) end
redis.call('RENAME', KEYS[1], KEYS[2])
redis.call('PERSIST', KEYS[2])
"""
_RELEASE = """
redis.call('SREM', KEYS[2], ARGV[1])
if redis.call('EXISTS', KEYS[2]) == 0 then redis.call('UNLINK', KEYS[1]) end
"""


@dataclass(frozen=True)
class TableRef:
    digest: str
    staged: str | None = None
    """Where a new table waits for its first owner. It expires if none comes."""


def stage_table(store: Redis, table: Table, tenant: str) -> TableRef:
    fields = {name: value for name, value in vars(table).items() if name != "values"}
    head = orjson.dumps({"shape": table.values.shape, "fields": fields})
    cells = table.values.astype("<f8", copy=False).reshape(-1).view(np.uint8).data
    digest = hashlib.sha256(tenant.encode() + b"\0" + head)
    staged = keys.staged_table(secrets.token_hex(12))
    store.pipeline().hset(staged, "head", head).expire(staged, _STAGING_SECONDS).execute()
    for start in range(0, len(cells), CHUNK_BYTES):
        chunk = cells[start : start + CHUNK_BYTES]
        digest.update(chunk)
        store.hset(staged, str(start), chunk)
    return TableRef(digest.hexdigest(), staged)


def own_table(writes: Pipeline, table: TableRef, owner: str) -> None:
    if table.staged:
        writes.eval(_ADOPT, 2, table.staged, keys.table(table.digest))
    writes.sadd(keys.table_owners(table.digest), owner)


def release_table(writes: Pipeline, digest: str, owner: str) -> None:
    writes.eval(_RELEASE, 2, keys.table(digest), keys.table_owners(digest), owner)


def fetch_table(store: Redis, digest: str) -> Table:
    def part(name: str) -> bytes:
        content: bytes | None = store.hget(keys.table(digest), name)
        if content is None:
            raise NotFound("The data set was deleted while it was being read.")
        return content

    head = orjson.loads(part("head"))
    values = np.empty(head["shape"], "<f8")
    cells = values.reshape(-1).view(np.uint8).data
    start = 0
    while start < len(cells):
        chunk = part(str(start))
        cells[start : start + len(chunk)] = chunk
        start += len(chunk)
    return Table(values=values, **head["fields"])
