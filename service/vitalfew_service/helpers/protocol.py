"""What the API and its helpers say to each other.

Each helper waits on a line of its own. For each request the API passes a new socket down that line,
with the file of a large body. A pickled `Task` goes up the socket and one answer comes back.
"""

import socket
import struct
from collections.abc import Callable
from dataclasses import dataclass

from vitalfew.errors import LimitError
from vitalfew_workers.settings import Settings

QUICK_HELPERS, HEAVY_HELPERS = 3, 4
ANSWER_HEAD = struct.Struct("!?Q")
"""Whether a pickled exception follows instead of content, and its length."""


@dataclass(frozen=True)
class Call:
    """What a helper's work is given."""

    settings: Settings
    tenant: str
    body: bytes


Work = Callable[[Call], bytes | None]


@dataclass(frozen=True)
class Budget:
    cpu_seconds: float
    memory_bytes: int


@dataclass(frozen=True)
class Task:
    work: Work
    tenant: str
    budget: Budget
    body: bytes = b""
    """Unless it comes as a file."""
    gzipped: bool = False


class OverBudget(LimitError):
    """A helper ran out of the time or the memory that it was given."""


class Line:
    """Made before the API and the helpers are forked, so that it outlives both."""

    def __init__(self) -> None:
        self.api_end, self.helper_end = socket.socketpair(type=socket.SOCK_DGRAM)


class Lines:
    """Small submissions have helpers of their own, so that none waits behind an upload."""

    def __init__(self) -> None:
        self.quick = [Line() for _ in range(QUICK_HELPERS)]
        self.heavy = [Line() for _ in range(HEAVY_HELPERS)]


def check_body_size(size: int, settings: Settings) -> None:
    if size > settings.max_body_bytes:
        raise LimitError(
            f"The body is larger than the limit of {settings.max_body_bytes:,} bytes. "
            "Send less, or raise VITALFEW_MAX_BODY_BYTES."
        )
