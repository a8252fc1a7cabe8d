"""Turns a request into a queued job, or refuses it before anything is stored."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

import orjson

from vitalfew.errors import LimitError
from vitalfew.schema.analysis import parse
from vitalfew.schema.base import as_list
from vitalfew.schema.jobs import JobRequest, metadata_json
from vitalfew.tables.load import load_table, parse_json
from vitalfew.tables.table import Table
from vitalfew_workers.errors import TooBusy, not_found
from vitalfew_workers.jobs.change import JobChange
from vitalfew_workers.jobs.planning import needs_of, plan_job
from vitalfew_workers.jobs.record import JobRecord, JobSpec
from vitalfew_workers.logs import log
from vitalfew_workers.settings import Settings
from vitalfew_workers.store import keys
from vitalfew_workers.store.datasets import dataset_digest
from vitalfew_workers.store.listing import check_retry, list_entry
from vitalfew_workers.store.quota import ITEM_BYTES, admit
from vitalfew_workers.store.staging import Staging
from vitalfew_workers.store.tables import (
    PackedTable,
    fetch_table,
    hold_table,
    pack_table,
    put_table,
)
from vitalfew_workers.store.transaction import Transaction, await_disk, transact_durably

MAX_METADATA_BYTES = 16_384
MAX_RESPONSE_CHARACTERS = 16_384
"""Both are in the job's record, which every poll reads."""


def submit(
    settings: Settings, tenant: str, body: bytes, *, job_id: str, retriable: bool, check: bool
) -> None:
    """Stores the job and queues it, all or nothing. A repeat with the same id makes nothing.

    Checking the request against its data is the costly step. Left out here, a worker does it.
    """
    store, fields, fingerprint = settings.store, parse_json(body, settings.limits), ""
    if retriable:
        fingerprint = hashlib.sha256(orjson.dumps(fields, option=orjson.OPT_SORT_KEYS)).hexdigest()
    if retriable and _made_earlier(Transaction(store), job_id, fingerprint):
        return await_disk(store)
    request = parse(JobRequest, fields)
    _check_record_size(request, body)
    spec = JobSpec(analysis=request, limits=settings.limits)
    stacked, held_out = as_list(request.dataset), as_list(request.validation_dataset)
    digests = {name: dataset_digest(store, tenant, name) for name in stacked + held_out}

    def sources(ids: list[str], data: Any) -> list[Table | str]:
        """An inline table, or the digests of stored ones."""
        return [digests[name] for name in ids] if data is None else [load_table(data, spec.limits)]

    tables = sources(stacked, request.data) + sources(held_out, request.validation_data)
    draft = JobRecord(
        id=job_id,
        method=request.method.name if request.method else "default",
        response=request.response,
        dataset=request.dataset,
        metadata=request.metadata,
        created_at=datetime.now(UTC),
        tenant=tenant,
        fingerprint=fingerprint,
        tables=[],
        datasets=list(digests),
    )
    stored_spec = spec.model_dump_json(exclude_unset=True).encode()
    draft.stored_bytes = ITEM_BYTES + len(stored_spec) + len(draft.json_before_result())
    if check:
        loaded = [fetch_table(store, each) if isinstance(each, str) else each for each in tables]
        needs_of(plan_job(spec, draft, loaded), spec).apply_to(draft)
    packed = [each if isinstance(each, str) else pack_table(each, tenant) for each in tables]
    draft.tables = [each if isinstance(each, str) else each.digest for each in packed]
    inline = {each.digest: each for each in packed if not isinstance(each, str)}
    return _queue(settings, draft, stored_spec, list(inline.values()))


def _queue(settings: Settings, draft: JobRecord, spec: bytes, inline: list[PackedTable]) -> None:
    store = settings.store
    needed = draft.charged_bytes + sum(table.room_needed(store) for table in inline)
    share = admit(settings, draft.tenant, needed)
    draft.share_bytes = share.size

    def create(transaction: Transaction) -> None:
        if _made_earlier(transaction, draft.id, draft.fingerprint):
            return
        _check_preconditions(transaction, draft, settings.max_queued_jobs)
        added = sum(put_table(transaction, staging, table) for table in inline)
        staging.put_string(transaction, keys.spec(draft.id), spec)
        share.require(transaction, draft.charged_bytes + added)
        _register(JobChange(transaction, draft.model_copy(deep=True), is_new=True))

    with Staging(store) as staging:
        transact_durably(store, create)
    log("job queued", job=draft.id, tenant=draft.tenant, method=draft.method)


def _made_earlier(transaction: Transaction, job_id: str, fingerprint: str) -> bool:
    if stored := transaction.read("GET", keys.job(job_id)):
        check_retry(JobRecord.model_validate_json(stored).fingerprint, fingerprint)
    return stored is not None


def _check_preconditions(transaction: Transaction, job: JobRecord, max_queued: int) -> None:
    for dataset_id in job.datasets:
        digest = transaction.read("HGET", keys.dataset(dataset_id), "table") or b""
        if digest.decode() not in job.tables:
            raise not_found("data set", dataset_id)
    if transaction.read("SCARD", keys.tenant_unfinished_jobs(job.tenant)) >= max_queued:
        raise TooBusy(
            f"You have {max_queued:,} unfinished jobs, the most that VITALFEW_MAX_QUEUED_JOBS "
            "allows. Wait for some, or cancel some."
        )


def _register(change: JobChange) -> None:
    job, writes = change.job, change.writes
    for digest in job.tables:
        hold_table(change.transaction, digest, keys.job(job.id))
    for dataset_id in job.datasets:
        writes.sadd(keys.dataset_jobs(dataset_id), job.id)
    writes.sadd(keys.tenant_unfinished_jobs(job.tenant), job.id)
    writes.zadd(keys.tenant_jobs(job.tenant), {list_entry(job.created_at, job.id): 0})
    change.set_status("queued")
    change.queue_attempt(job.parts[0], at_front=False)
    change.save()


def _check_record_size(request: JobRequest, body: bytes) -> None:
    if sum(map(len, request.responses)) > MAX_RESPONSE_CHARACTERS:
        raise LimitError(
            f"The names in 'response' have over {MAX_RESPONSE_CHARACTERS:,} characters in all. "
            "Shorten them."
        )
    metadata = request.metadata
    if len(metadata_json(metadata)) > MAX_METADATA_BYTES:
        raise LimitError(f"'metadata' is larger than {MAX_METADATA_BYTES:,} bytes. Shorten it.")
    if _has_huge_float(metadata):  # orjson may have rounded an integer, which `json` never does.
        metadata_json(json.loads(body, parse_float=len)["metadata"])


def _has_huge_float(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_huge_float, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float) and abs(value) >= 2**63
