"""Clears what nobody owns any more: abandoned uploads in Redis, and deleted data on its disk."""

import time

from vitalfew_workers.logs import Outage
from vitalfew_workers.processes.supervisor import TICK_SECONDS
from vitalfew_workers.settings import Settings
from vitalfew_workers.store.erasure import erase_deleted
from vitalfew_workers.store.staging import drop_abandoned

_NOT_ERASED = "deleted data is still in Redis's append-only file"


def run_janitor(settings: Settings) -> None:
    """In a process of its own, since it waits for each rewrite to end."""
    dropping, erasing, due = Outage("the janitor is waiting for Redis"), Outage(_NOT_ERASED), 0.0
    while True:
        with dropping:
            drop_abandoned(settings.store)
        if time.monotonic() >= due:
            due = time.monotonic() + settings.erase_seconds
            with erasing:
                erase_deleted(settings.store)
        time.sleep(TICK_SECONDS)


def sweep(settings: Settings) -> None:
    """For a clean stop. An upload that another API is storing just then is written again."""
    with Outage(_NOT_ERASED):
        drop_abandoned(settings.store, seconds=0)
        erase_deleted(settings.store)
