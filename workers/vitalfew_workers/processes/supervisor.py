"""Keeps child processes alive and moving, and leaves none behind."""

import ctypes
import logging
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from types import FrameType
from typing import Self

import psutil

from vitalfew_workers.logs import log, log_crash

TICK_SECONDS = 0.5
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 10
_STILL_SECONDS = 2
"""Even an idle child wakes every second."""
_PR_SET_PDEATHSIG, _PR_SET_NAME = 1, 15
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_PLANNED_ENDS = (0, -signal.SIGPROF)
"""It made way for a fresh process, or used up the time that it had given itself."""


@dataclass
class _Child:
    target: Callable[[], None]
    process: BaseProcess
    activity: object = None
    still_seconds: float = 0


class Supervisor:
    """Children are forks. They stop in the reverse of the order in which they were added."""

    def __init__(self, frozen_seconds: float) -> None:
        self._frozen_seconds = frozen_seconds
        self._children: dict[str, _Child] = {}
        self.stopping = False

    def __enter__(self) -> Self:
        for number in _STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._request_stop)
        return self

    def __exit__(self, *_: object) -> None:
        for name in list(reversed(self._children)):
            self.stop([name])

    def add(self, name: str, target: Callable[[], None]) -> None:
        arguments = (name, target, os.getpid())
        process = multiprocessing.get_context("fork").Process(target=_be_child, args=arguments)
        process.start()
        self._children[name] = _Child(target, process)
        log(f"{name} started", child=process.pid)

    def stop(self, names: Sequence[str], grace_seconds: float = _GRACE_SECONDS) -> None:
        processes = [self._children.pop(name).process for name in names if name in self._children]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + grace_seconds
        while any(process.is_alive() for process in processes) and time.monotonic() < deadline:
            time.sleep(0.01)
        for process in processes:
            _kill_group(process)

    def pids(self) -> list[int | None]:
        return [child.process.pid for child in self._children.values() if child.process.is_alive()]

    def is_alive(self, name: str) -> bool:
        return self._children[name].process.is_alive()

    def is_stirring(self, name: str) -> bool:
        return self.is_alive(name) and self._children[name].still_seconds < _STILL_SECONDS

    def run(self, chores: Sequence[Callable[[], None]]) -> None:
        """Replaces dead and frozen children, and does the chores each tick, until told to stop."""
        next_tick = last_tick = time.monotonic()
        while not self.stopping:
            tick = (now := time.monotonic()) >= next_tick
            for name, child in self._children.items():
                if tick:
                    # No one look condemns a child: this process may have been held up with it.
                    self._kill_if_frozen(
                        name, child, min(now - last_tick, self._frozen_seconds / 2)
                    )
                code = child.process.exitcode
                if code is not None and (tick or code <= 0):  # A crash may repeat, so it waits.
                    if code not in _PLANNED_ENDS:
                        log(
                            f"{name} died", logging.WARNING, child=child.process.pid, exit_code=code
                        )
                    _kill_group(child.process)
                    self.add(name, child.target)
            if tick:
                for chore in chores:
                    chore()
                last_tick, next_tick = now, time.monotonic() + TICK_SECONDS
            time.sleep(_POLL_SECONDS)

    def _kill_if_frozen(self, name: str, child: _Child, seconds: float) -> None:
        """A frozen process neither computes nor wakes, whatever it is that holds it."""
        with suppress(psutil.Error):
            process = psutil.Process(child.process.pid)
            activity = process.num_ctx_switches(), process.cpu_times()
            still = activity == child.activity and any(activity[0])  # Sandboxes count no wakes.
            child.activity = activity
            child.still_seconds = child.still_seconds + seconds if still else 0
            if child.still_seconds >= self._frozen_seconds:
                log(f"{name} is frozen", logging.WARNING, child=process.pid)
                process.kill()

    def _request_stop(self, signum: int, frame: FrameType | None) -> None:
        self.stopping = True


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
    _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
    if os.getppid() == parent_pid:
        run_as(name, target)


def _prctl(option: int, value: int | bytes) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value)


def run_as(name: str, target: Callable[[], None]) -> None:
    """Names this process, and logs a crash under that name."""
    _prctl(_PR_SET_NAME, name.encode())
    try:
        target()
    except Exception:
        log_crash(f"{name} crashed")
        sys.exit(1)
