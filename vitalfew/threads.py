"""Parallel work on Python threads. numba's own thread pool does not survive a fork."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from vitalfew.cgroup import cpu_quota

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def core_count() -> int:
    """The cores that this process may run on, and that its container's quota pays for."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, cpu_quota()))


def thread_count() -> int:
    return max(1, int(os.environ.get("VITALFEW_THREADS") or core_count()))


def parallel_map(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """Outcomes in the order of `items`. If the caller stops early, waiting work is dropped."""
    pending = list(items)
    if len(pending) < 2 or (threads := min(thread_count(), len(pending))) < 2:
        yield from map(work, pending)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, pending)


@cache
def _native_pools() -> ThreadpoolController:
    import_module("scipy.linalg")  # It brings its own BLAS, and only loaded ones are found.
    return ThreadpoolController()


def single_threaded_blas() -> AbstractContextManager[object]:
    """Keeps rounding the same for any number of cores, and workers out of each other's way."""
    limiter: AbstractContextManager[object] = _native_pools().limit(limits=1, user_api="blas")
    return limiter
