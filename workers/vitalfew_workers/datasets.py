"""Data sets: a tenant's named hold on a table."""

from datetime import UTC, datetime

from vitalfew.errors import listed
from vitalfew.schema.jobs import Dataset, DatasetSummary, Page
from vitalfew.tables.load import describe_columns
from vitalfew.tables.table import Table
from vitalfew_workers import keys
from vitalfew_workers.errors import Conflict, not_found
from vitalfew_workers.listing import check_retry, list_entry, read_page
from vitalfew_workers.logs import log
from vitalfew_workers.store import Pipeline, Redis, transact
from vitalfew_workers.tables import own_table, release_table, stage_table


def create_dataset(
    store: Redis, tenant: str, dataset_id: str, table: Table, name: str | None
) -> bytes:
    """Stores the table, and gives the data set as JSON."""
    stored = stage_table(store, table, tenant)
    summary = DatasetSummary(
        id=dataset_id,
        name=name,
        created_at=datetime.now(UTC),
        rows=table.n_rows,
        n_columns=len(table.names),
    )
    dataset = Dataset(**dict(summary), columns=describe_columns(table), notes=table.notes)
    description = dataset.model_dump_json().encode()
    key = keys.dataset(dataset_id)

    def create(pipeline: Pipeline) -> bytes:
        earlier_digest, earlier = pipeline.hmget(key, "table", "description")
        if earlier:
            pipeline.unlink(stored.staged)
            check_retry(earlier_digest.decode(), stored.digest)
            return bytes(earlier)
        pipeline.multi()
        own_table(pipeline, stored, key)
        record = {"tenant": tenant, "table": stored.digest, "summary": summary.model_dump_json()}
        pipeline.hset(key, mapping=record | {"description": description})
        pipeline.zadd(keys.tenant_datasets(tenant), {list_entry(summary.created_at, dataset_id): 0})
        pipeline.zadd(keys.ALL_DATASETS, {dataset_id: summary.created_at.timestamp()})
        return description

    created = transact(store, create, key)
    log("data set stored", dataset=dataset_id, tenant=tenant)
    return created


def _read(store: Redis, tenant: str, dataset_id: str, field: str) -> bytes:
    owner, value = store.hmget(keys.dataset(dataset_id), "tenant", field)
    if owner != tenant.encode():
        raise not_found("data set", dataset_id)
    return bytes(value)


def dataset_json(store: Redis, tenant: str, dataset_id: str) -> bytes:
    return _read(store, tenant, dataset_id, "description")


def dataset_digest(store: Redis, tenant: str, dataset_id: str) -> str:
    return _read(store, tenant, dataset_id, "table").decode()


def list_datasets(store: Redis, tenant: str, limit: int, after: str | None) -> Page[DatasetSummary]:
    ids, cursor = read_page(store, keys.tenant_datasets(tenant), limit, after)
    reads = store.pipeline(False)
    for dataset_id in ids:
        reads.hget(keys.dataset(dataset_id), "summary")
    items = [DatasetSummary.model_validate_json(found) for found in reads.execute() if found]
    return Page[DatasetSummary](items=items, next=cursor)


def delete_dataset(store: Redis, tenant: str, dataset_id: str) -> None:
    key = keys.dataset(dataset_id)

    def delete(pipeline: Pipeline) -> None:
        digest = dataset_digest(pipeline, tenant, dataset_id)
        summary = DatasetSummary.model_validate_json(_read(pipeline, tenant, dataset_id, "summary"))
        if users := pipeline.smembers(keys.dataset_jobs(dataset_id)):
            raise Conflict(
                f"The data set is in use by job {listed(job.decode() for job in users)}. "
                "Wait for it, or cancel it."
            )
        pipeline.multi()
        release_table(pipeline, digest, key)
        pipeline.unlink(key)
        pipeline.zrem(keys.tenant_datasets(tenant), list_entry(summary.created_at, dataset_id))
        pipeline.zrem(keys.ALL_DATASETS, dataset_id)

    transact(store, delete, key, keys.dataset_jobs(dataset_id))
    log("data set deleted", dataset=dataset_id, tenant=tenant)


def dataset_tenant(store: Redis, dataset_id: str) -> str:
    return bytes(store.hget(keys.dataset(dataset_id), "tenant") or b"").decode()
