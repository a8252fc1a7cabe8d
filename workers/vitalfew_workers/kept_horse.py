"""A forked process that does one piece of work after another.

RQ forks for every job, and the page faults of a fork cost more than a short job does.
"""

import os
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress

from vitalfew_workers.logs import log_crash

_MOST_JOBS = 1000
_QUICK_SECONDS = 1
"""After a slower job the horse exits, which gives back all the memory that the job took."""


class KeptHorse:
    def __init__(self, work: Callable[[str], None]) -> None:
        self._line, theirs = socket.socketpair()
        self.pid = os.fork()
        if self.pid == 0:
            self._line.close()
            _serve(theirs, work)
        theirs.close()

    def give(self, order: str) -> None:
        with suppress(ConnectionError):  # If it has just died, `wait` finds out.
            self._line.sendall(f"{order}\n".encode())

    def wait(self) -> int:
        """0 when the work is done, else the horse's wait status. Safe to interrupt and repeat."""
        with suppress(ConnectionError):
            if self._line.recv(1, socket.MSG_PEEK):
                return 0
        with suppress(ChildProcessError):
            return os.waitpid(self.pid, 0)[1]
        return 0

    def can_take_more(self) -> bool:
        with suppress(ChildProcessError):
            if os.waitpid(self.pid, os.WNOHANG)[0] == 0:
                return bool(self._line.recv(1))
        return False

    def dismiss(self) -> None:
        with suppress(ChildProcessError):
            if os.waitpid(self.pid, os.WNOHANG)[0] == 0:
                os.kill(self.pid, signal.SIGKILL)
                os.waitpid(self.pid, 0)
        self._line.close()


def _serve(line: socket.socket, work: Callable[[str], None]) -> None:
    """Ends when the worker does, since the line then closes."""
    status = 1
    try:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        for count, order in enumerate(line.makefile(), 1):
            start = time.monotonic()
            work(order.strip())
            if time.monotonic() - start > _QUICK_SECONDS or count == _MOST_JOBS:
                break
            line.sendall(b".")
        status = 0
    except ConnectionError:
        pass
    except Exception:
        log_crash("horse crashed")
    finally:
        os._exit(status)
