"""Logs as one JSON object a line, on standard error."""

import logging
from datetime import UTC, datetime

import orjson

_logger = logging.getLogger("vitalfew")


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "pid": record.process,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return orjson.dumps(line).decode()


def configure_logs() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    _logger.setLevel(logging.INFO)


def log(message: str, level: int = logging.INFO, **fields: object) -> None:
    _logger.log(level, message, extra={"fields": fields})


def log_crash(message: str, **fields: object) -> None:
    _logger.exception(message, extra={"fields": fields})
