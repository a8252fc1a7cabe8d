"""What callers do to jobs: create, list, cancel and delete them."""

from vitalfew.schema.jobs import JobSummary, Page
from vitalfew_workers import keys
from vitalfew_workers.change import Change, change_job
from vitalfew_workers.errors import Conflict, QueueFull, not_found
from vitalfew_workers.listing import check_retry, list_entry, read_page
from vitalfew_workers.logs import log
from vitalfew_workers.record import JobRecord, Order, owned_job
from vitalfew_workers.store import Pipeline, Redis, transact
from vitalfew_workers.tables import TableRef, own_table


def earlier_try(store: Redis, job_id: str, fingerprint: str) -> JobRecord | None:
    """The job that an earlier request with the same Idempotency-Key made."""
    if (stored := store.get(keys.job(job_id))) is None:
        return None
    job = JobRecord.model_validate_json(stored)
    check_retry(job.fingerprint, fingerprint)
    return job


def create_job(
    store: Redis, draft: JobRecord, order: Order, tables: list[TableRef], max_queued: int
) -> JobRecord:
    """Stores the job and queues its parts, all or nothing."""
    unfinished = keys.tenant_unfinished_jobs(draft.tenant)

    def create(pipeline: Pipeline) -> JobRecord:
        if earlier := earlier_try(pipeline, draft.id, draft.fingerprint):
            return earlier
        for dataset_id in draft.datasets:
            if not pipeline.exists(keys.dataset(dataset_id)):
                raise not_found("data set", dataset_id)
        if pipeline.scard(unfinished) >= max_queued:
            raise QueueFull(
                f"You have {max_queued:,} unfinished jobs, the most that VITALFEW_MAX_QUEUED_JOBS "
                "allows. Wait for some, or cancel some."
            )
        change = Change(store, pipeline, draft.model_copy(deep=True))
        job, writes = change.job, change.writes
        for table in tables:
            own_table(writes, table, keys.job(job.id))
        for dataset_id in job.datasets:
            writes.sadd(keys.dataset_jobs(dataset_id), job.id)
        writes.set(keys.order(job.id), order.model_dump_json(exclude_unset=True))
        writes.sadd(unfinished, job.id).incrby(keys.RESERVED_BYTES, job.reserved_bytes)
        writes.zadd(keys.tenant_jobs(job.tenant), {list_entry(job.created_at, job.id): 0})
        change.set_status("queued")
        for part in job.parts:
            change.issue_ticket(part)
        change.save()
        return job

    watched = [keys.job(draft.id), unfinished, *map(keys.dataset, draft.datasets)]
    job = transact(store, create, *watched)
    log("job queued", job=job.id, tenant=job.tenant, method=job.method)
    return job


def fetch_order(store: Redis, job_id: str) -> tuple[JobRecord, Order]:
    job, order = store.mget(keys.job(job_id), keys.order(job_id))
    if job is None:
        raise not_found("job", job_id)
    return JobRecord.model_validate_json(job), Order.model_validate_json(order)


def fetch_result(store: Redis, tenant: str, job_id: str) -> bytes:
    stored, result = store.mget(keys.job(job_id), keys.result(job_id))
    job = owned_job(stored, tenant, job_id)
    if result is None:
        cure = "Submit it again." if job.finished else "Wait for it with 'Prefer: wait=30'."
        reason = job.error.detail if job.error else cure
        raise Conflict(f"The job has no result: its status is '{job.status}'. {reason}")
    return bytes(result)


def list_jobs(store: Redis, tenant: str, limit: int, after: str | None) -> Page[JobSummary]:
    ids, cursor = read_page(store, keys.tenant_jobs(tenant), limit, after)
    records = store.mget([keys.job(job_id) for job_id in ids]) if ids else []
    items = [JobSummary.model_validate_json(stored) for stored in records if stored]
    return Page[JobSummary](items=items, next=cursor)


def cancel_job(store: Redis, tenant: str, job_id: str) -> JobRecord:
    """The job ends here. Its workers find their tickets void and stop."""
    job = owned_job(store.get(keys.job(job_id)), tenant, job_id)
    change_job(store, job_id, lambda change: change.finish("canceled"))
    return job


def delete_job(store: Redis, tenant: str, job_id: str) -> None:
    remove_finished_job(store, cancel_job(store, tenant, job_id))


def remove_finished_job(store: Redis, job: JobRecord) -> None:
    writes = store.pipeline()
    writes.unlink(*(key(job.id) for key in (keys.job, keys.order, keys.result, keys.events)))
    writes.zrem(keys.tenant_jobs(job.tenant), list_entry(job.created_at, job.id))
    writes.zrem(keys.FINISHED_JOBS, job.id).publish(keys.CHANGES, job.id).execute()
    log("job deleted", job=job.id, tenant=job.tenant)
