"""Tables in Redis: packed, in chunks, and stored once however many owners they have."""

import hashlib
from dataclasses import dataclass

import numpy as np
import orjson

from vitalfew.arrays import Floats
from vitalfew.tables.table import Table
from vitalfew.threads import parallel_map
from vitalfew_workers.errors import NotFound
from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import Redis
from vitalfew_workers.store.quota import charge
from vitalfew_workers.store.staging import Fields, Staging
from vitalfew_workers.store.transaction import Transaction

CHUNK_CELLS = 1 << 17
"""Part of the stored format. Small enough that Redis answers other callers between chunks."""


@dataclass(frozen=True)
class PackedTable:
    tenant: str
    digest: str
    fields: Fields

    @property
    def size(self) -> int:
        return sum(map(len, self.fields.values()))

    def room_needed(self, store: Redis) -> int:
        return 0 if store.exists(keys.table(self.digest)) else self.size


def pack_table(table: Table, tenant: str) -> PackedTable:
    fields = {name: value for name, value in vars(table).items() if name != "values"}
    head = orjson.dumps({"shape": table.values.shape, "fields": fields})
    cells = table.values.reshape(-1)

    def pack_chunk(start: int) -> tuple[memoryview, bytes]:
        chunk = _packed(cells[start : start + CHUNK_CELLS])
        return chunk, hashlib.sha256(chunk).digest()

    starts = range(0, len(cells), CHUNK_CELLS)
    chunks = dict(zip(map(str, starts), parallel_map(pack_chunk, starts), strict=True))
    whole = b"\0".join([tenant.encode(), head, *(digest for _, digest in chunks.values())])
    stored: Fields = {"head": head, **{start: chunk for start, (chunk, _) in chunks.items()}}
    return PackedTable(tenant, hashlib.sha256(whole).hexdigest(), stored)


def _packed(cells: Floats) -> memoryview:
    """A byte a cell if that loses nothing, as with coded levels and 0/1 columns; else eight."""
    for trial in (cells[:64], cells):
        with np.errstate(invalid="ignore"):
            narrow = trial.astype(np.int8)
        if not np.array_equal(narrow.astype(np.float64).view(np.int64), trial.view(np.int64)):
            return cells.astype("<f8", copy=False).view(np.uint8).data
    return narrow.view(np.uint8).data


def put_table(transaction: Transaction, staging: Staging, table: PackedTable) -> int:
    """Stores the table unless a whole copy is there. Gives what that adds to the tenant's bytes."""
    key = keys.table(table.digest)
    if transaction.read("HLEN", key) == len(table.fields) + 1:
        return 0
    added = table.size - int(transaction.read("HGET", key, "bytes") or 0)
    staging.put_hash(transaction, key, {**table.fields, "bytes": b"%d" % table.size})
    charge(transaction, table.tenant, added)
    return added


def hold_table(transaction: Transaction, digest: str, owner: str) -> None:
    transaction.writes.sadd(keys.table_owners(digest), owner)


def release_table(transaction: Transaction, digest: str, *, owner: str, tenant: str) -> None:
    transaction.writes.srem(keys.table_owners(digest), owner)
    if transaction.read("SCARD", keys.table_owners(digest)) <= 1:
        size = int(transaction.store.hget(keys.table(digest), "bytes") or 0)
        charge(transaction, tenant, -size)
        transaction.erase(keys.table(digest))


def fetch_table(store: Redis, digest: str) -> Table:
    def part(name: str) -> bytes:
        content: bytes | None = store.hget(keys.table(digest), name)
        if content is None:
            raise NotFound("The data set is no longer in the store. Upload it again.")
        return content

    head = orjson.loads(part("head"))
    values = np.empty(head["shape"])
    for start in range(0, values.size, CHUNK_CELLS):
        cells, chunk = values.reshape(-1)[start : start + CHUNK_CELLS], part(str(start))
        cells[:] = np.frombuffer(chunk, "i1" if len(chunk) == len(cells) else "<f8")
    return Table(values=values, **head["fields"])
