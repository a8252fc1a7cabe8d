"""Starts the helpers' pool as a new interpreter, since allocators read their options only then."""

import os
import sys
from socket import socket

from vitalfew_service.helpers.protocol import QUICK_HELPERS, Lines
from vitalfew_workers.logs import configure_logs
from vitalfew_workers.processes.supervisor import run_as
from vitalfew_workers.settings import Settings

_ALLOCATORS = {
    # In small pages, the first touch of a large body and of its text is a fifth of an upload.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    # By default pyarrow maps a gigabyte at once, which would count against the cap on memory.
    "MIMALLOC_ARENA_RESERVE": "32MiB",
}


def become_helpers(settings: Settings, lines: Lines) -> None:
    """Replaces this process. An operator's own options for the allocators win."""
    ends = [line.helper_end.fileno() for line in lines.quick + lines.heavy]
    for end in ends:
        os.set_inheritable(end, True)
    command = [sys.executable, "-P", "-m", __name__, *map(str, ends)]
    os.execve(sys.executable, command, _ALLOCATORS | settings.environment())


def _run() -> None:
    from vitalfew_service.helpers.pool import run_helpers  # Too heavy for the supervisor.

    ends = [socket(fileno=int(number)) for number in sys.argv[1:]]
    run_helpers(Settings(), quick=ends[:QUICK_HELPERS], heavy=ends[QUICK_HELPERS:])


if __name__ == "__main__":
    configure_logs()
    run_as("helpers", _run)
