"""Optimistic transactions: the writes apply together, and only if every read still holds.

A script does this, and not WATCH and MULTI, since only a script can delete from a full Redis.
"""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import redis

from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import (
    Pipeline,
    Redis,
    disk_failed,
    reconnecting_if_read_only,
)

Outcome = TypeVar("Outcome")

_DISK_WAIT_SECONDS = 3
"""Time for the private Redis to be given its reserve of disk, and to write again."""
# ARGV: the number of reads, then each command as its length and words, and each read's reply.
_COMMIT = """
local reads, at = tonumber(ARGV[1]), 2
while at <= #ARGV do
    local length = tonumber(ARGV[at])
    local reply = redis.call(unpack(ARGV, at + 1, at + length))
    at = at + length + 1
    if reads > 0 then
        if tostring(reply) ~= ARGV[at] then return 0 end
        reads, at = reads - 1, at + 1
    end
end
return 1
"""


class Transaction:
    def __init__(self, store: Redis) -> None:
        self.store = store
        self.writes: Pipeline = store.pipeline(False)
        """Only collects commands, which reads do not see."""
        self.writes.multi()  # Or RQ would, too late, as it adds a job.
        self._reads: list[tuple[tuple[str, ...], Any]] = []

    def read(self, *command: str) -> Any:
        """For a command that gives one string, one number or nothing."""
        reply = self.store.execute_command(*command)
        self.expect(reply, *command)
        return reply

    def expect(self, reply: object, *command: str) -> None:
        self._reads.append((command, reply))

    def erase(self, key: str) -> None:
        """Deletes a user's data, and has it removed from Redis's files in time."""
        self.writes.unlink(key).incr(keys.DELETIONS)

    def commit(self, even_if_full: bool) -> bool:
        if not self.writes.command_stack:
            return True
        words: list[object] = [len(self._reads)]
        for command, reply in self._reads:
            words += [len(command), *command, "false" if reply is None else reply]
        for command, _ in self.writes.command_stack:
            words += [len(command), *command]
        flags = "#!lua flags=allow-oom" if even_if_full else "#!lua"
        with reconnecting_if_read_only(self.store):
            return bool(self.store.eval(flags + _COMMIT, 0, *words))


def transact(
    store: Redis, edit: Callable[[Transaction], Outcome], *, even_if_full: bool = False
) -> Outcome:
    """Runs `edit` until it commits.

    It also runs again when the connection broke during the commit, so it must notice its own work.
    """
    while True:
        transaction = Transaction(store)
        outcome = edit(transaction)
        if transaction.commit(even_if_full):
            return outcome


def transact_durably(
    store: Redis, edit: Callable[[Transaction], Outcome], *, even_if_full: bool = False
) -> Outcome:
    """For what a caller is told is done. Redis answers even when its write to disk has failed."""
    with store.client() as connection:  # One connection, so a restart of Redis cannot go unseen.
        if even_if_full:
            await_disk(connection)
        outcome = transact(connection, edit, even_if_full=even_if_full)
        await_disk(connection)
        return outcome


def await_disk(store: Redis) -> None:
    """Returns once Redis has written all that it has answered: until then it refuses a PING."""
    deadline = time.monotonic() + _DISK_WAIT_SECONDS
    while True:
        try:
            store.ping()
            return
        except redis.ResponseError as error:
            if not disk_failed(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.05)
