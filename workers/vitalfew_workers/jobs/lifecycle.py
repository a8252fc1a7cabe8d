"""What callers do to stored jobs: list, cancel and delete them, and fetch their results."""

from collections.abc import Iterator

from vitalfew.schema.jobs import JobSummary, Page, Status
from vitalfew_workers.errors import not_found
from vitalfew_workers.jobs.change import JobChange
from vitalfew_workers.jobs.record import JobRecord, owned_job
from vitalfew_workers.logs import log
from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import Redis
from vitalfew_workers.store.listing import list_entry, read_page
from vitalfew_workers.store.quota import charge
from vitalfew_workers.store.transaction import Transaction, transact_durably


def fetch_result(store: Redis, tenant: str, job_id: str) -> bytes:
    owned_job(store.get(keys.job(job_id)), tenant, job_id).require_result()
    if (result := store.get(keys.result(job_id))) is None:
        raise not_found("job", job_id)
    return bytes(result)


def list_jobs(
    store: Redis,
    tenant: str,
    *,
    limit: int,
    after: str | None,
    status: Status | None = None,
    dataset: str | None = None,
) -> Page[JobSummary]:
    def fetch(ids: list[str]) -> Iterator[bytes | None]:
        for stored in store.mget([keys.job(job_id) for job_id in ids]):
            job = stored and JobRecord.model_validate_json(stored)
            wanted = job and status in (None, job.status) and dataset in (None, *job.datasets)
            yield stored if wanted else None

    found, cursor = read_page(store, keys.tenant_jobs(tenant), fetch, limit=limit, after=after)
    return Page[JobSummary](items=list(map(JobSummary.model_validate_json, found)), next=cursor)


def cancel_job(store: Redis, tenant: str, job_id: str) -> None:
    """The job ends here. Its workers find their attempts revoked, and stop."""
    transact_durably(store, lambda each: _cancel(each, tenant, job_id), even_if_full=True).log()


def delete_job(store: Redis, tenant: str, job_id: str) -> None:
    def delete(transaction: Transaction) -> None:
        job, writes = _cancel(transaction, tenant, job_id).job, transaction.writes
        charge(transaction, tenant, -job.charged_bytes)
        for key in (keys.job, keys.spec, keys.result, keys.events):
            transaction.erase(key(job_id))
        writes.zrem(keys.tenant_jobs(tenant), list_entry(job.created_at, job_id))
        writes.zrem(keys.FINISHED_JOBS, job_id).publish(keys.CHANGES, job_id)

    transact_durably(store, delete, even_if_full=True)
    log("job deleted", job=job_id, tenant=tenant)


def _cancel(transaction: Transaction, tenant: str, job_id: str) -> JobChange:
    job = owned_job(transaction.read("GET", keys.job(job_id)), tenant, job_id)
    change = JobChange(transaction, job)
    if not job.finished:
        change.finish("canceled")
        change.save()
    return change
