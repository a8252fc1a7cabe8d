"""A pool of workers: warmed once, then forked, so that each job starts with compiled kernels."""

import gc
import logging
import secrets
import time
from contextlib import suppress
from functools import partial

import redis

from vitalfew.compiled import FIRST_RUN_NOTICE, on_first_compile
from vitalfew.threads import single_threaded_blas
from vitalfew.warmup import warm_up
from vitalfew_workers import horse, keys  # noqa: F401  (a horse must find its module loaded)
from vitalfew_workers.housekeeping import announce_workers, recover_lost_tickets, remove_expired
from vitalfew_workers.logs import log
from vitalfew_workers.queues import LANES
from vitalfew_workers.record import Lane
from vitalfew_workers.settings import Settings
from vitalfew_workers.supervisor import Supervisor
from vitalfew_workers.worker import run_worker


def run_pool(settings: Settings) -> None:
    """Runs `settings.workers` workers, and one more that takes short jobs only."""
    url = settings.redis_url.get_secret_value()
    store = settings.store
    lanes: dict[str, tuple[Lane, ...]] = {f"worker {n + 1}": LANES for n in range(settings.workers)}
    lanes["short worker"] = ("short",)
    pool_id = secrets.token_hex(6)
    names = [f"{pool_id} {name}" for name in lanes]

    def do_chores() -> None:
        try:
            announce_workers(store, names)
            recover_lost_tickets(store)
            if settings.retention_seconds:
                remove_expired(store, settings.retention_seconds)
        except redis.RedisError as error:
            log("Redis is away", logging.WARNING, cause=type(error).__name__)

    _warm_up()
    with single_threaded_blas(), Supervisor(grace_seconds=2) as supervisor:
        for name, worker_lanes in lanes.items():
            supervisor.add(name, partial(run_worker, url, worker_lanes))
        supervisor.run([do_chores])
    with suppress(redis.RedisError):
        store.zrem(keys.WORKERS, *names)


def _warm_up() -> None:
    start = time.monotonic()
    with on_first_compile(lambda: log(FIRST_RUN_NOTICE)):
        warm_up()
    gc.collect()
    gc.freeze()  # A collection in a horse would otherwise copy every page of this process.
    log("kernels loaded", seconds=round(time.monotonic() - start, 1))
