"""Deleted data stays in Redis's append-only file until that is rewritten."""

import time
from typing import Any

from vitalfew_workers.errors import StoreFull
from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import Redis
from vitalfew_workers.store.transaction import Transaction, transact


def erase_deleted(store: Redis) -> None:
    """Returns once nothing that was deleted before this call is in the file."""
    with store.client() as connection:  # One connection, so a restart of Redis cannot go unseen.
        deletions = connection.get(keys.DELETIONS)
        if deletions is None or not _await_rewrite(connection).get("aof_enabled"):
            return
        start_rewrite(connection)
        if _await_rewrite(connection)["aof_last_bgrewrite_status"] != "ok":
            raise StoreFull("Redis could not rewrite its append-only file. Is its disk full?")

        def settle(transaction: Transaction) -> None:
            if transaction.read("GET", keys.DELETIONS) == deletions:
                transaction.writes.unlink(keys.DELETIONS)

        transact(connection, settle, even_if_full=True)


def start_rewrite(store: Redis) -> None:
    store.ping()  # Fails while Redis holds writes that a rewrite would then repeat.
    store.bgrewriteaof()


def is_rewriting(facts: dict[str, Any]) -> bool:
    return bool(facts.get("aof_rewrite_in_progress") or facts.get("aof_rewrite_scheduled"))


def _await_rewrite(store: Redis) -> dict[str, Any]:
    while is_rewriting(facts := store.info("persistence")):
        time.sleep(0.02)
    return dict(facts)
