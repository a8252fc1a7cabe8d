"""The helpers' side: warmed once and then forked, so that a lost one is replaced at once."""

import gc
import io
import logging
import os
import pickle
import signal
import socket
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import BinaryIO

import psutil
import redis

from vitalfew.errors import InputError
from vitalfew.tables.formats import gunzip
from vitalfew.threads import single_threaded_blas
from vitalfew.warmup import warm_up_checks
from vitalfew_service.helpers import tasks  # noqa: F401  (a helper must find it loaded)
from vitalfew_service.helpers.protocol import (
    ANSWER_HEAD,
    Budget,
    Call,
    OverBudget,
    Task,
    check_body_size,
)
from vitalfew_workers.errors import Refusal
from vitalfew_workers.execution.memory import cap_memory
from vitalfew_workers.processes.supervisor import Supervisor
from vitalfew_workers.settings import Settings
from vitalfew_workers.store.connection import as_refusal

_KEPT_BYTES = 40 << 20
"""An idle helper that has outgrown the pool by more exits, which gives the memory back."""
_HEAVY_MODULES = ("vitalfew.tables.bulk", "vitalfew.model.prediction", "vitalfew.report.page")


def run_helpers(
    settings: Settings, *, quick: list[socket.socket], heavy: list[socket.socket]
) -> None:
    """Forks a helper for each of these ends of lines."""
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # It logs each bad form.
    with single_threaded_blas(), Supervisor(settings.frozen_seconds) as supervisor:
        warm_up_checks()
        gc.freeze()
        for number, line in enumerate(quick, 1):
            supervisor.add(f"checker {number}", partial(_check, settings, line))
        for module in _HEAVY_MODULES:  # Only now, so that submissions need not wait for them.
            import_module(module)
        gc.freeze()
        for number, line in enumerate(heavy, 1):
            supervisor.add(f"helper {number}", partial(_serve, settings, line))
        supervisor.run([])


def _check(settings: Settings, line: socket.socket) -> None:
    os.environ["VITALFEW_THREADS"] = "1"  # A flood of submissions must not take every core.
    _serve(settings, line)


def _serve(settings: Settings, line: socket.socket) -> None:
    own = psutil.Process()
    least_bytes = own.parent().memory_info().rss
    line.settimeout(1)  # Waking shows the supervisor that it is not frozen.
    while True:
        kept_bytes = _KEPT_BYTES
        with suppress(TimeoutError, ConnectionError, EOFError, pickle.UnpicklingError):
            budget = _take_task(settings, line)
            kept_bytes = max(kept_bytes, budget.memory_bytes // 2)  # More may be coming.
        if own.memory_info().rss > least_bytes + kept_bytes:
            return


def _take_task(settings: Settings, line: socket.socket) -> Budget:
    _, (first, *rest), _, _ = socket.recv_fds(line, 1, 2)
    with socket.socket(fileno=first) as api, ExitStack() as opened:
        files = [opened.enter_context(os.fdopen(number, "rb")) for number in rest]
        api.setblocking(True)
        task: Task = pickle.load(opened.enter_context(api.makefile("rb")))
        with _ending_with(api):
            failed, content = _answer(settings, task, files[0] if files else None)
        api.sendall(ANSWER_HEAD.pack(failed, len(content)))
        api.sendall(content)
    return task.budget


@contextmanager
def _ending_with(api: socket.socket) -> Iterator[None]:
    """The API closes the socket when its caller has gone, and then the work is for nobody."""
    done = threading.Event()

    def watch() -> None:
        with suppress(ConnectionError):
            api.recv(1)
        if not done.is_set():
            os._exit(0)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        api.shutdown(socket.SHUT_RD)
        watcher.join()


def _answer(settings: Settings, task: Task, file: BinaryIO | None) -> tuple[bool, bytes]:
    cap_memory(task.budget.memory_bytes)
    # The kernel ends the process on this signal, whatever code it is in.
    signal.setitimer(signal.ITIMER_PROF, task.budget.cpu_seconds)
    try:
        try:
            body = _read_body(file or io.BytesIO(task.body), task.gzipped, settings)
            return False, task.work(Call(settings, task.tenant, body)) or b""
        except redis.RedisError as error:
            raise as_refusal(error) from None
    except (InputError, Refusal) as error:
        return True, pickle.dumps(error)
    except MemoryError:
        limit = f"{task.budget.memory_bytes:,} bytes of memory that it may take"
        cure = "Send less, or raise VITALFEW_MAX_MEMORY_BYTES."
        return True, pickle.dumps(OverBudget(f"The request needs more than the {limit}. {cure}"))
    except Exception:
        return True, pickle.dumps(RuntimeError(traceback.format_exc()))
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _read_body(file: BinaryIO, gzipped: bool, settings: Settings) -> bytes:
    file.seek(0)
    if not gzipped:
        return file.read()
    complaint = "The body is not whole gzip, as its Content-Encoding says: pack it again."
    return gunzip(file, partial(check_body_size, settings=settings), complaint)
