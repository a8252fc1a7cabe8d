"""Keeps child processes alive, and leaves none behind."""

import ctypes
import logging
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.process import BaseProcess
from types import FrameType
from typing import Self

from vitalfew_workers.logs import log, log_crash

TICK_SECONDS = 0.5
_PR_SET_PDEATHSIG, _PR_SET_NAME = 1, 15
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Supervisor:
    """Children are forks. They stop in the reverse of the order in which they were added."""

    def __init__(self, grace_seconds: float) -> None:
        self._grace_seconds = grace_seconds
        self._targets: dict[str, Callable[[], None]] = {}
        self._children: dict[str, BaseProcess] = {}
        self.stopping = False

    def __enter__(self) -> Self:
        for number in _STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._request_stop)
        return self

    def __exit__(self, *_: object) -> None:
        for child in reversed(self._children.values()):
            child.terminate()
            deadline = time.monotonic() + self._grace_seconds
            while child.is_alive() and time.monotonic() < deadline:
                time.sleep(0.01)
            _kill_group(child)

    def add(self, name: str, target: Callable[[], None]) -> None:
        self._targets[name] = target
        self._start(name)

    def is_alive(self, name: str) -> bool:
        return self._children[name].is_alive()

    def run(self, chores: Sequence[Callable[[], None]]) -> None:
        """Restarts dead children and does the chores twice a second, until a signal says stop."""
        while not self.stopping:
            for name, child in self._children.items():
                if not child.is_alive():
                    log(f"{name} died", logging.WARNING, child=child.pid, exit_code=child.exitcode)
                    _kill_group(child)
                    self._start(name)
            for chore in chores:
                chore()
            time.sleep(TICK_SECONDS)

    def _request_stop(self, signum: int, frame: FrameType | None) -> None:
        self.stopping = True

    def _start(self, name: str) -> None:
        arguments = (name, self._targets[name], os.getpid())
        child = multiprocessing.get_context("fork").Process(target=_be_child, args=arguments)
        child.start()
        self._children[name] = child
        log(f"{name} started", child=child.pid)


def _kill_group(child: BaseProcess) -> None:
    assert child.pid is not None
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.join()


def _be_child(name: str, target: Callable[[], None], parent_pid: int) -> None:
    os.setpgrp()  # Ctrl-C reaches the supervisor alone, which then stops its children in order.
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # It may log to the terminal all the same.
    if sys.platform == "linux":
        prctl = ctypes.CDLL(None).prctl
        prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
        prctl(_PR_SET_NAME, name.encode())
    if os.getppid() != parent_pid:
        return
    try:
        target()
    except Exception:
        log_crash(f"{name} crashed")
        sys.exit(1)
