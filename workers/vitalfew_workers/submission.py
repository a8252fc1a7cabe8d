"""Turns a request into a queued job, or refuses it before anything is stored."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

import orjson

from vitalfew.analysis import plan_analysis
from vitalfew.errors import LimitError
from vitalfew.plan import Plan
from vitalfew.schema.analysis import parse
from vitalfew.schema.jobs import JobRequest, metadata_json
from vitalfew.tables.load import load_table, parse_json
from vitalfew.tables.table import Table
from vitalfew_workers.datasets import dataset_digest
from vitalfew_workers.jobs import create_job, earlier_try
from vitalfew_workers.listing import new_id
from vitalfew_workers.queues import SHORT_SECONDS
from vitalfew_workers.record import JobRecord, Order, Part
from vitalfew_workers.settings import Settings
from vitalfew_workers.store import Redis, ensure_room
from vitalfew_workers.tables import TableRef, fetch_table, stage_table

MAX_METADATA_BYTES = 16_384
_BYTES_PER_MODEL = 80
_BYTES_PER_COLUMN_OF_RESULT = 200
_ESTIMATE_ERROR = 3
"""How far off the estimate of a run time can be."""


def submit(settings: Settings, tenant: str, body: bytes, idempotency_key: str | None) -> JobRecord:
    store = settings.store
    fields = parse_json(body, settings.limits)
    job_id, fingerprint = new_id(tenant, idempotency_key), ""
    if idempotency_key is not None:
        fingerprint = hashlib.sha256(orjson.dumps(fields, option=orjson.OPT_SORT_KEYS)).hexdigest()
        if earlier := earlier_try(store, job_id, fingerprint):
            return earlier
    request = parse(JobRequest, fields)
    _check_metadata(request.metadata, body)

    named = [(request.dataset, request.data), (request.validation_dataset, request.validation_data)]
    sources = [_load(store, tenant, settings, *pair) for pair in named if pair != (None, None)]
    tables = [table for table, _ in sources]
    plan = plan_analysis(tables[0], request, next(iter(tables[1:]), None), settings.limits)
    _check_run_time(plan, settings)
    n_models, short = sum(part.n_models for part in plan.parts), plan.seconds < SHORT_SECONDS
    reserved = _BYTES_PER_MODEL * n_models
    reserved += _BYTES_PER_COLUMN_OF_RESULT * len(tables[0].names) * len(request.responses)
    inline_bytes = sum(table.values.nbytes for table, stored in sources if stored is None)
    ensure_room(store, reserved + inline_bytes, settings.max_store_bytes)

    references = [stored or stage_table(store, table, tenant) for table, stored in sources]
    draft = JobRecord(
        id=job_id,
        method=plan.spec.name,
        response=request.response,
        dataset=request.dataset,
        metadata=request.metadata,
        created_at=datetime.now(UTC),
        tenant=tenant,
        fingerprint=fingerprint,
        tables=[reference.digest for reference in references],
        datasets=[dataset_id for dataset_id, _ in named if dataset_id],
        lane="short" if short else "long",
        reserved_bytes=reserved,
        # A short job is not worth sharing out, but each chain has its own place in the stream.
        parts=[Part()] if short and not n_models else [Part() for _ in plan.parts],
    )
    order = Order(analysis=request, limits=settings.limits)
    try:
        return create_job(store, draft, order, references, settings.max_queued_jobs)
    finally:
        if staged := [reference.staged for reference in references if reference.staged]:
            store.unlink(*staged)


def _check_metadata(metadata: dict[str, Any], body: bytes) -> None:
    if len(metadata_json(metadata)) > MAX_METADATA_BYTES:
        raise LimitError(f"'metadata' is larger than {MAX_METADATA_BYTES:,} bytes. Shorten it.")
    if _has_huge_float(metadata):  # orjson may have rounded an integer, which `json` never does.
        metadata_json(json.loads(body, parse_float=len)["metadata"])


def _has_huge_float(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_huge_float, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float) and abs(value) >= 2**63


def _load(
    store: Redis, tenant: str, settings: Settings, dataset_id: str | None, data: Any
) -> tuple[Table, TableRef | None]:
    if dataset_id is None:
        return load_table(data, settings.limits), None
    digest = dataset_digest(store, tenant, dataset_id)
    return fetch_table(store, digest), TableRef(digest)


def _check_run_time(plan: Plan[Any, Any], settings: Settings) -> None:
    if plan.seconds > _ESTIMATE_ERROR * settings.max_run_seconds:
        raise LimitError(
            f"This job would run for about {plan.seconds:,.0f} s, and the limit is "
            f"{settings.max_run_seconds:,} s. Ask for less, or raise VITALFEW_MAX_RUN_SECONDS."
        )
