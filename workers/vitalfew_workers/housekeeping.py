"""Chores that every pool of workers does twice a second. Doing one twice is harmless."""

from collections.abc import Sequence
from contextlib import suppress

from vitalfew_workers import keys
from vitalfew_workers.datasets import dataset_tenant, delete_dataset
from vitalfew_workers.errors import Conflict, NotFound
from vitalfew_workers.jobs import remove_finished_job
from vitalfew_workers.queues import LANES, lane_queue
from vitalfew_workers.record import JobRecord
from vitalfew_workers.store import WORKER_SILENCE, Redis, store_time
from vitalfew_workers.tickets import Ticket, TicketVoid

_EXPIRED_PER_ROUND = 200


def announce_workers(store: Redis, names: Sequence[str]) -> None:
    now = store_time(store)
    store.zadd(keys.WORKERS, dict.fromkeys(names, now))
    store.zremrangebyscore(keys.WORKERS, 0, now - WORKER_SILENCE)


def recover_lost_tickets(store: Redis) -> None:
    """Relies on no registry or lock of RQ's, since a killed worker leaves those stale."""
    snapshot = store.pipeline().hgetall(keys.TICKETS)
    for lane in LANES:
        snapshot.lrange(lane_queue(store, lane).key, 0, -1)
    tickets, *queued = snapshot.execute()
    for ticket in set(tickets).difference(*queued):
        if not store.exists(keys.lease(ticket.decode())):
            with suppress(TicketVoid):
                Ticket(store, tickets[ticket].decode(), ticket.decode()).recover_if_abandoned()


def remove_expired(store: Redis, retention_seconds: int) -> None:
    cutoff = store_time(store) - retention_seconds
    for job_id in store.zrangebyscore(keys.FINISHED_JOBS, 0, cutoff, 0, _EXPIRED_PER_ROUND):
        if stored := store.get(keys.job(job_id.decode())):
            remove_finished_job(store, JobRecord.model_validate_json(stored))
    for found in store.zrangebyscore(keys.ALL_DATASETS, 0, cutoff, 0, _EXPIRED_PER_ROUND):
        with suppress(Conflict, NotFound):
            delete_dataset(store, dataset_tenant(store, found.decode()), found.decode())
