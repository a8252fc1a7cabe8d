"""The API's side: takes turns among tenants, and hands each task to a free helper."""

import asyncio
import pickle
import socket
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from vitalfew.threads import thread_count
from vitalfew_service.helpers.protocol import ANSWER_HEAD, Line, OverBudget, Task
from vitalfew_service.spool import Spool
from vitalfew_workers.errors import Unavailable
from vitalfew_workers.jobs.turns import Turns

_READ_AT_ONCE = 1 << 18


class HelperLost(Unavailable):
    """Something else than its budget ended a helper."""


class Helpers:
    def __init__(self, lines: Sequence[Line]) -> None:
        self._free = list(reversed(lines))
        self._turns = Turns(total=len(lines), each=len(lines) - 1)
        for line in lines:
            line.api_end.setblocking(False)

    async def run(self, task: Task, body: Spool | None, answer: Spool) -> None:
        """Raises what the work raised. If canceled, it stops the work."""
        async with self._turns.take(task.tenant):
            (body or answer).check_room()  # Not later, when the work may have stored something.
            line, start = self._free.pop(), time.monotonic()
            place = 0  # A helper that is being replaced goes to the back, and a warm one in front.
            try:
                error = await _exchange(line, task, body, answer)
                place = len(self._free)
            except (asyncio.IncompleteReadError, ConnectionError, BlockingIOError):
                error = _loss(task, time.monotonic() - start)
            finally:
                self._free.insert(place, line)
        if error:
            raise error


async def _exchange(line: Line, task: Task, body: Spool | None, answer: Spool) -> Exception | None:
    files = [] if body is None or body.in_memory else [body.descriptor()]
    if body is not None and body.in_memory:
        task = replace(task, body=body.read(0, body.size))
    ours, theirs = socket.socketpair()
    with theirs:
        reader, writer = await asyncio.open_unix_connection(sock=ours, limit=_READ_AT_ONCE)
        with closing(writer):
            socket.send_fds(line.api_end, [b"."], [theirs.fileno(), *files])
            theirs.close()
            writer.write(pickle.dumps(task))
            failed, size = ANSWER_HEAD.unpack(await reader.readexactly(ANSWER_HEAD.size))
            if failed:
                error: Exception = pickle.loads(await reader.readexactly(size))
                return error
            while left := size - answer.size:
                answer.write(await reader.readexactly(min(left, _READ_AT_ONCE)))
    return None


def _loss(task: Task, seconds: float) -> Exception:
    if seconds * thread_count() >= task.budget.cpu_seconds:
        return OverBudget(
            f"The request takes more than the {task.budget.cpu_seconds:,.4g} s of processor time "
            "that it may. Send less."
        )
    return HelperLost("The process that worked on this request was lost. Try again shortly.")
