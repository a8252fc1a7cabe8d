"""The API process."""

import gc
import os
import resource
import sys
from contextlib import suppress
from pkgutil import resolve_name
from types import FrameType

import uvicorn

from vitalfew.schema.analysis import METHODS
from vitalfew.threads import single_threaded_blas
from vitalfew_service.app import create_app
from vitalfew_workers.reader import JobReader
from vitalfew_workers.settings import Settings

_OPEN_FILES = 10_240


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, reader: JobReader) -> None:
        super().__init__(config)
        self._reader = reader

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._reader.closing = True  # Or open streams would hold up the shutdown.
        super().handle_exit(sig, frame)


def run_api(settings: Settings) -> None:
    _allow_many_connections()
    # For the helper processes: page faults are a third of the cost of a large upload.
    os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
    for spec in METHODS.values():
        resolve_name(spec.method.plan)  # Now, and not during the first submission.
    app = create_app(settings)
    config = uvicorn.Config(
        app,
        host=settings.host,
        port=settings.port,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=2,
    )
    sys.setswitchinterval(0.001)  # A thread that checks a large request must let polls through.
    gc.freeze()
    with single_threaded_blas():
        _Server(config, app.state.reader).run()


def _allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(_OPEN_FILES, hard)), hard))
