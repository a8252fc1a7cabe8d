"""Data sets: a tenant's named hold on a table."""

from datetime import UTC, datetime

from vitalfew.errors import listed
from vitalfew.schema.jobs import Dataset, DatasetSummary, Page
from vitalfew.tables.load import describe_columns
from vitalfew.tables.table import Table
from vitalfew_workers.errors import Conflict, not_found
from vitalfew_workers.logs import log
from vitalfew_workers.settings import Settings
from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import Redis
from vitalfew_workers.store.listing import check_retry, list_entry, read_page
from vitalfew_workers.store.quota import ITEM_BYTES, admit, charge
from vitalfew_workers.store.staging import Staging
from vitalfew_workers.store.tables import hold_table, pack_table, put_table, release_table
from vitalfew_workers.store.transaction import Transaction, transact_durably


def create_dataset(
    settings: Settings, tenant: str, table: Table, *, dataset_id: str, name: str | None
) -> bytes:
    """Stores the table, and gives the data set as JSON."""
    store, key, packed = settings.store, keys.dataset(dataset_id), pack_table(table, tenant)
    summary = DatasetSummary(
        id=dataset_id,
        name=name,
        created_at=datetime.now(UTC),
        rows=table.n_rows,
        n_columns=len(table.names),
    )
    dataset = Dataset(**dict(summary), columns=describe_columns(table), notes=table.notes)
    description = dataset.model_dump_json().encode()
    record = {
        "tenant": tenant.encode(),
        "table": packed.digest.encode(),
        "summary": summary.model_dump_json().encode(),
        "description": description,
    }
    size = ITEM_BYTES + len(description)
    record["bytes"] = b"%d" % size
    needed = 0 if store.exists(key) else size + packed.room_needed(store)
    share = admit(settings, tenant, needed)

    def create(transaction: Transaction) -> bytes:
        if earlier_digest := transaction.read("HGET", key, "table"):
            check_retry(earlier_digest.decode(), packed.digest)
            return dataset_json(store, tenant, dataset_id)
        table_size = put_table(transaction, staging, packed)
        staging.put_hash(transaction, key, record)
        share.require(transaction, size + table_size)
        charge(transaction, tenant, size)
        hold_table(transaction, packed.digest, key)
        entry = list_entry(summary.created_at, dataset_id)
        transaction.writes.zadd(keys.tenant_datasets(tenant), {entry: 0})
        transaction.writes.zadd(keys.ALL_DATASETS, {dataset_id: summary.created_at.timestamp()})
        return description

    with Staging(store) as staging:
        created = transact_durably(store, create)
    log("data set stored", dataset=dataset_id, tenant=tenant)
    return created


def _read(store: Redis, tenant: str, dataset_id: str, field: str) -> bytes:
    if dataset_tenant(store, dataset_id) == tenant:  # First, as the field may be large.
        value: bytes | None = store.hget(keys.dataset(dataset_id), field)
        if value is not None:
            return value
    raise not_found("data set", dataset_id)


def dataset_tenant(store: Redis, dataset_id: str) -> str:
    return bytes(store.hget(keys.dataset(dataset_id), "tenant") or b"").decode()


def dataset_json(store: Redis, tenant: str, dataset_id: str) -> bytes:
    return _read(store, tenant, dataset_id, "description")


def dataset_name(store: Redis, tenant: str, dataset_id: str) -> str:
    """Its id, if it has no name or has been deleted."""
    owner, summary = store.hmget(keys.dataset(dataset_id), ["tenant", "summary"])
    name = DatasetSummary.model_validate_json(summary).name if owner == tenant.encode() else None
    return name or f"data set {dataset_id}"


def dataset_digest(store: Redis, tenant: str, dataset_id: str) -> str:
    return _read(store, tenant, dataset_id, "table").decode()


def dataset_bytes(store: Redis, tenant: str, dataset_id: str) -> int:
    table = keys.table(dataset_digest(store, tenant, dataset_id))
    return int(_read(store, tenant, dataset_id, "bytes")) + int(store.hget(table, "bytes") or 0)


def list_datasets(
    store: Redis, tenant: str, *, limit: int, after: str | None
) -> Page[DatasetSummary]:
    def fetch(ids: list[str]) -> list[bytes | None]:
        reads = store.pipeline(False)
        for dataset_id in ids:
            reads.hget(keys.dataset(dataset_id), "summary")
        return list(reads.execute())

    found, cursor = read_page(store, keys.tenant_datasets(tenant), fetch, limit=limit, after=after)
    items = [DatasetSummary.model_validate_json(summary) for summary in found]
    return Page[DatasetSummary](items=items, next=cursor)


def delete_dataset(store: Redis, tenant: str, dataset_id: str) -> None:
    key, users = keys.dataset(dataset_id), keys.dataset_jobs(dataset_id)

    def delete(transaction: Transaction) -> None:
        digest = (transaction.read("HGET", key, "table") or b"").decode()
        summary = DatasetSummary.model_validate_json(_read(store, tenant, dataset_id, "summary"))
        if transaction.read("EXISTS", users):
            jobs = listed(map(bytes.decode, store.smembers(users)))
            raise Conflict(f"The data set is in use by job {jobs}. Wait for it, or cancel it.")
        release_table(transaction, digest, owner=key, tenant=tenant)
        charge(transaction, tenant, -int(store.hget(key, "bytes") or 0))
        transaction.erase(key)
        entry = list_entry(summary.created_at, dataset_id)
        transaction.writes.zrem(keys.tenant_datasets(tenant), entry)
        transaction.writes.zrem(keys.ALL_DATASETS, dataset_id)

    transact_durably(store, delete, even_if_full=True)
    log("data set deleted", dataset=dataset_id, tenant=tenant)
