"""Chores that every pool of workers does twice a second. Doing one twice is harmless."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from vitalfew_workers.errors import Conflict, NotFound
from vitalfew_workers.jobs.attempts import Attempt, AttemptRevoked, attempts_in_no_queue
from vitalfew_workers.jobs.lifecycle import delete_job
from vitalfew_workers.jobs.record import JobRecord
from vitalfew_workers.jobs.statistics import WORKER_SILENCE
from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import Redis, store_time
from vitalfew_workers.store.datasets import dataset_tenant, delete_dataset

_EXPIRED_PER_ROUND = 200


def announce_workers(store: Redis, present: Mapping[str, bool]) -> None:
    now = store_time(store)
    store.zadd(keys.WORKERS, {name: now if moving else 0 for name, moving in present.items()})
    store.zremrangebyscore(keys.WORKERS, 0, now - WORKER_SILENCE)


def recover_lost_attempts(store: Redis, has_died: Callable[[str], bool]) -> None:
    for attempt_id, holder in attempts_in_no_queue(store).items():
        if holder is None or has_died(holder):
            with suppress(AttemptRevoked):
                Attempt(store, attempt_id).recover_if_abandoned(has_died)


def hand_back_attempts(store: Redis, pool_id: str) -> None:
    for attempt_id, holder in attempts_in_no_queue(store).items():
        if holder and holder.startswith(pool_id):
            with suppress(AttemptRevoked):
                Attempt(store, attempt_id).hand_back()


def remove_expired(store: Redis, retention_seconds: int) -> None:
    cutoff = store_time(store) - retention_seconds
    for job_id in store.zrangebyscore(keys.FINISHED_JOBS, 0, cutoff, 0, _EXPIRED_PER_ROUND):
        if stored := store.get(keys.job(job_id.decode())):
            with suppress(NotFound):
                delete_job(store, JobRecord.model_validate_json(stored).tenant, job_id.decode())
    for found in store.zrangebyscore(keys.ALL_DATASETS, 0, cutoff, 0, _EXPIRED_PER_ROUND):
        with suppress(Conflict, NotFound):
            delete_dataset(store, dataset_tenant(store, found.decode()), found.decode())
