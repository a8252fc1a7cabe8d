"""A cap on a process's memory, past which an allocation raises MemoryError before it is made."""

import resource
import sys

import psutil

from vitalfew.threads import thread_count

_UNTOUCHED_BYTES_PER_THREAD = 40 << 20
"""A stack and a BLAS buffer count against the cap in full, though little of them is ever used."""


def cap_memory(more_bytes: int) -> None:
    """Allows this much more than the process has now. Only Linux can."""
    if sys.platform == "linux":
        cap = psutil.Process().memory_info().data + more_bytes
        cap += _UNTOUCHED_BYTES_PER_THREAD * thread_count()
        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        cap = cap if hard == resource.RLIM_INFINITY else min(cap, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (cap, hard))
