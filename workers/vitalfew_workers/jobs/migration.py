"""Opens a store, and brings one that an earlier release wrote up to the present format.

Each item changes in a transaction of its own, so a migration can be cut off, or run twice at once.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import orjson
from rq.job import Job

from vitalfew_workers.errors import StartupError
from vitalfew_workers.jobs.change import JobChange
from vitalfew_workers.jobs.events import event_size
from vitalfew_workers.jobs.record import JobRecord, PartState
from vitalfew_workers.logs import log
from vitalfew_workers.settings import Settings
from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import Redis
from vitalfew_workers.store.quota import ITEM_BYTES, charge
from vitalfew_workers.store.transaction import Transaction, transact

FORMAT_VERSION = 2

_RETIRED = ("vitalfew:tickets", "vitalfew:staged-table:*", "vitalfew:term-counts:*")
_RETIRED_QUEUES = ("rq:queue:vitalfew-short", "rq:queue:vitalfew-long")


def open_store(settings: Settings) -> None:
    store = settings.store
    version = int(store.get(keys.FORMAT) or 0)
    if version > FORMAT_VERSION:
        raise StartupError(
            f"The store has format {version} and this release reads {FORMAT_VERSION}. "
            "Upgrade vitalfew."
        )
    if version == 1:
        log("migrating the store", stored_format=version, new_format=FORMAT_VERSION)
        _from_format_1(store, settings.max_store_bytes)
    if version < FORMAT_VERSION:
        transact(
            store, lambda each: each.writes.set(keys.FORMAT, FORMAT_VERSION), even_if_full=True
        )


def _from_format_1(store: Redis, share_bytes: int) -> None:
    """Format 2 counts each tenant's bytes, and has queues for each tenant."""
    for key in _matching(store, keys.dataset("*")):
        transact(store, partial(_count_dataset, key), even_if_full=True)
    for key in _matching(store, "vitalfew:order:*"):
        convert = partial(_convert_job, key.rpartition(":")[2], share_bytes)
        transact(store, convert, even_if_full=True)
    for pattern in (
        *_RETIRED,
        *(f"{queue}{end}" for queue in _RETIRED_QUEUES for end in ("", ":*")),
    ):
        for key in _matching(store, pattern):
            store.unlink(key)
    store.srem("rq:queues", *_RETIRED_QUEUES)
    # All that was ever deleted under format 1 is still in Redis's file.
    transact(store, lambda each: each.writes.incr(keys.DELETIONS), even_if_full=True)


def _matching(store: Redis, pattern: str) -> Iterator[str]:
    return map(bytes.decode, store.scan_iter(pattern, count=1000))


def _count_dataset(key: str, transaction: Transaction) -> None:
    if transaction.read("HGET", key, "bytes") is None:
        tenant, digest = map(bytes.decode, transaction.store.hmget(key, "tenant", "table"))
        size = ITEM_BYTES + transaction.store.hstrlen(key, "description")
        transaction.writes.hset(key, "bytes", size)
        charge(transaction, tenant, size)
        _count_table(transaction, digest, tenant)


def _count_table(transaction: Transaction, digest: str, tenant: str) -> None:
    store, key = transaction.store, keys.table(digest)
    if transaction.read("HGET", key, "bytes") is None:
        size = sum(store.hstrlen(key, field) for field in store.hkeys(key))
        transaction.writes.hset(key, "bytes", size)
        charge(transaction, tenant, size)


def _convert_job(job_id: str, share_bytes: int, transaction: Transaction) -> None:
    store, order = transaction.store, f"vitalfew:order:{job_id}"
    if not (spec_bytes := transaction.read("STRLEN", order)):
        return
    old = orjson.loads(store.get(keys.job(job_id)))
    job = JobRecord.model_validate(old | {"parts": [], "reserved_bytes": 0})
    job.share_bytes, job.result_bytes = share_bytes, store.strlen(keys.result(job_id))
    job.stored_bytes = ITEM_BYTES + spec_bytes + job.result_bytes + _events_size(store, job_id)
    change = JobChange(transaction, job, is_new=True)
    change.writes.rename(order, keys.spec(job_id))
    if not job.finished:
        _start_again(change, old)
    change.save()


def _start_again(change: JobChange, old: dict[str, Any]) -> None:
    """Every chain walks again, and skips the steps that its stream holds."""
    job, transaction = change.job, change.transaction
    for digest in set(job.tables):
        _count_table(transaction, digest, job.tenant)
    change.writes.decrby(keys.RESERVED_BYTES, old["reserved_bytes"])
    for ticket in filter(None, (part["ticket"] for part in old["parts"])):
        change.writes.unlink(Job.key_for(ticket), keys.lease(ticket))
    if counts := transaction.store.get(f"vitalfew:term-counts:{job.id}"):
        tally = np.append(old["best_rss"], np.frombuffer(counts, "<u4")).astype("<f8")
        change.writes.hset(keys.tallies(job.id), old["response"], tally.tobytes())
    job.parts = [PartState(steps=part["steps"]) for part in old["parts"]]
    if job.status == "running":
        change.set_status("queued")
    change.queue_attempt(job.parts[0], at_front=False)


def _events_size(store: Redis, job_id: str) -> int:
    size, start = 0, b"-"
    while entries := store.xrange(keys.events(job_id), start, count=32):
        size, start = size + sum(event_size(event) for _, event in entries), b"(" + entries[-1][0]
    return size
