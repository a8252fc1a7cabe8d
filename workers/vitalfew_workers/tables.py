"""Tables in Redis: packed, in chunks, and stored once however many owners they have."""

import hashlib
import secrets
from dataclasses import dataclass

import numpy as np
import orjson

from vitalfew.arrays import Floats
from vitalfew.tables.table import Table
from vitalfew.threads import parallel_map
from vitalfew_workers import keys
from vitalfew_workers.errors import NotFound
from vitalfew_workers.store import Pipeline, Redis

CHUNK_CELLS = 1 << 17
"""Part of the stored format. Small enough that Redis answers other callers between chunks."""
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
    staged = keys.staged_table(secrets.token_hex(12))
    store.pipeline().hset(staged, "head", head).expire(staged, _STAGING_SECONDS).execute()
    cells = table.values.reshape(-1)

    def store_chunk(start: int) -> bytes:
        chunk = _packed(cells[start : start + CHUNK_CELLS])
        store.hset(staged, str(start), chunk)
        return hashlib.sha256(chunk).digest()

    digests = parallel_map(store_chunk, range(0, len(cells), CHUNK_CELLS))
    whole = b"\0".join([tenant.encode(), head, *digests])
    return TableRef(hashlib.sha256(whole).hexdigest(), staged)


def _packed(cells: Floats) -> memoryview:
    """A byte a cell if that loses nothing, as with coded levels and 0/1 columns; else eight."""
    for trial in (cells[:64], cells):
        with np.errstate(invalid="ignore"):
            narrow = trial.astype(np.int8)
        if not np.array_equal(narrow.astype(np.float64).view(np.int64), trial.view(np.int64)):
            return cells.astype("<f8", copy=False).view(np.uint8).data
    return narrow.view(np.uint8).data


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
    values = np.empty(head["shape"])
    for start in range(0, values.size, CHUNK_CELLS):
        cells, chunk = values.reshape(-1)[start : start + CHUNK_CELLS], part(str(start))
        cells[:] = np.frombuffer(chunk, "i1" if len(chunk) == len(cells) else "<f8")
    return Table(values=values, **head["fields"])
