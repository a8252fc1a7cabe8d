"""Large values, written in pieces so that Redis answers other callers meanwhile.

A value waits under a key of its own until a transaction adopts it.
"""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Self

import redis

from vitalfew.errors import LimitError
from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import Redis, store_time
from vitalfew_workers.store.transaction import Transaction, transact

PIECE_BYTES = 1 << 20
MAX_VALUE_BYTES = 500 << 20
"""Just under what Redis takes."""
ABANDONED_SECONDS = 60

Fields = Mapping[str, bytes | memoryview]


class Staging:
    """Lasts over all tries of a transaction, and removes what none of them adopted."""

    def __init__(self, store: Redis) -> None:
        self._store = store
        self._whole: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for staged in self._whole.values():
            self._discard(staged)

    def _discard(self, staged: str) -> None:
        with suppress(redis.RedisError):  # Then `drop_abandoned` does it.
            transact(self._store, partial(_drop, staged), even_if_full=True)

    def put_string(self, transaction: Transaction, key: str, value: bytes) -> None:
        check_value_size(len(value))
        if len(value) <= PIECE_BYTES:
            transaction.writes.set(key, value)
            return
        # The last piece goes first, so that Redis allocates once.
        starts = reversed(range(0, len(value), PIECE_BYTES))
        pieces = [("SETRANGE", at, memoryview(value)[at : at + PIECE_BYTES]) for at in starts]
        self._adopt(transaction, key, pieces, ("STRLEN", len(value)))

    def put_hash(self, transaction: Transaction, key: str, fields: Fields) -> None:
        check_value_size(max(map(len, fields.values())))
        if sum(map(len, fields.values())) <= PIECE_BYTES:
            transaction.writes.hset(key, mapping=fields)
            return
        pieces = [("HSET", name, piece) for name, piece in fields.items()]
        self._adopt(transaction, key, pieces, ("HLEN", len(fields)))

    def _adopt(
        self,
        transaction: Transaction,
        key: str,
        pieces: list[tuple[str, int, memoryview]] | list[tuple[str, str, bytes | memoryview]],
        length: tuple[str, int],
    ) -> None:
        """Writes the value again if any of it went missing while it waited."""
        measure, expected = length
        if (
            key not in self._whole
            or self._store.execute_command(measure, self._whole[key]) != expected
        ):
            if key in self._whole:
                self._discard(self._whole.pop(key))
            staged = keys.staged(secrets.token_hex(12))
            try:
                for command, *words in pieces:
                    self._store.zadd(keys.STAGED, {staged: store_time(self._store)})
                    self._store.execute_command(command, staged, *words)
            except redis.RedisError:
                self._discard(staged)
                raise
            self._whole[key] = staged
        transaction.expect(expected, measure, self._whole[key])
        transaction.writes.rename(self._whole[key], key).zrem(keys.STAGED, self._whole[key])


def check_value_size(size: int) -> None:
    if size > MAX_VALUE_BYTES:
        raise LimitError(
            f"The names, labels or result take {size:,} bytes, and the limit is "
            f"{MAX_VALUE_BYTES:,}. Use fewer or shorter names and labels."
        )


def drop_abandoned(store: Redis, seconds: float = ABANDONED_SECONDS) -> None:
    """Removes the values whose writer has been gone for this long."""
    for staged in store.zrangebyscore(keys.STAGED, 0, store_time(store) - seconds):
        transact(store, partial(_drop, staged.decode()), even_if_full=True)


def _drop(staged: str, transaction: Transaction) -> None:
    if transaction.store.zscore(keys.STAGED, staged) is not None:
        transaction.erase(staged)
        transaction.writes.zrem(keys.STAGED, staged)
