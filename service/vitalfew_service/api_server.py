"""The API process."""

import gc
import logging
import resource
import sys
from contextlib import suppress
from types import FrameType

import uvicorn

from vitalfew_service.app import create_app
from vitalfew_service.helpers.protocol import Lines
from vitalfew_service.pieces import UNFINISHED_NOTICE
from vitalfew_workers.jobs.reader import JobReader
from vitalfew_workers.settings import Settings

_OPEN_FILES = (10_240, 65_536)
"""macOS allows only the first."""


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, reader: JobReader) -> None:
        super().__init__(config)
        self._reader = reader

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._reader.closing = True  # Or open streams would hold up the shutdown.
        super().handle_exit(sig, frame)


def run_api(settings: Settings, lines: Lines) -> None:
    _allow_many_connections()
    logging.getLogger("uvicorn.error").addFilter(lambda record: record.msg != UNFINISHED_NOTICE)
    app = create_app(settings, lines)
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
    sys.setswitchinterval(0.001)  # A thread that reads a long list must let polls through.
    gc.freeze()
    _Server(config, app.state.shared.reader).run()


def _allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in _OPEN_FILES:
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(wanted, hard)), hard))
