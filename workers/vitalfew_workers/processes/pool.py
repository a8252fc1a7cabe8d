"""A pool of workers: warmed once, then forked, so that each job starts with compiled kernels."""

import gc
import secrets
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

import redis

from vitalfew.compiled import FIRST_RUN_NOTICE, on_first_compile
from vitalfew.threads import single_threaded_blas
from vitalfew.warmup import warm_up
from vitalfew_workers.execution import perform  # noqa: F401  (a worker must find it loaded)
from vitalfew_workers.execution.post import Post, ShortLane
from vitalfew_workers.execution.worker import run_worker
from vitalfew_workers.logs import Outage, log
from vitalfew_workers.processes import housekeeping
from vitalfew_workers.processes.supervisor import Supervisor
from vitalfew_workers.settings import Settings
from vitalfew_workers.store import keys

_GRACE_SECONDS = 0.2
"""Enough for an idle worker to sign off. A busy one is killed, and its work is handed back."""


def run_pool(settings: Settings) -> None:
    """Runs `settings.workers` workers, and two more that take short jobs only."""
    store, pool_id = settings.store, secrets.token_hex(6)
    post, outage = Post(settings, pool_id, ShortLane()), Outage("workers are waiting for Redis")
    posts = {f"worker {number + 1}": post for number in range(settings.workers)}
    posts |= {f"short worker {place + 1}": replace(post, short_place=place) for place in (0, 1)}

    def has_died(holder: str) -> bool:
        return holder.startswith(pool_id) and holder not in map(post.holder, supervisor.pids())

    def do_chores() -> None:
        with outage:  # Announcing comes last, since a full Redis refuses it alone.
            housekeeping.recover_lost_attempts(store, has_died)
            if settings.retention_seconds:
                housekeeping.remove_expired(store, settings.retention_seconds)
            present = {f"{pool_id} {name}": supervisor.is_stirring(name) for name in posts}
            housekeeping.announce_workers(store, present)

    _warm_up()
    with single_threaded_blas(), Supervisor(settings.frozen_seconds) as supervisor:
        for name, own_post in posts.items():
            supervisor.add(name, partial(run_worker, own_post))
        supervisor.run([do_chores])
        supervisor.stop(list(posts), _GRACE_SECONDS)
    with suppress(redis.RedisError):
        housekeeping.hand_back_attempts(store, pool_id)
        store.zrem(keys.WORKERS, *(f"{pool_id} {name}" for name in posts))


def _warm_up() -> None:
    start = time.monotonic()
    with on_first_compile(lambda: log(FIRST_RUN_NOTICE)):
        warm_up()
    gc.collect()
    gc.freeze()  # A collection in a horse would otherwise copy every page of this process.
    log("kernels loaded", seconds=round(time.monotonic() - start, 1))
