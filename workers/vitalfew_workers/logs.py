"""Logs as one JSON object a line, on standard error."""

import logging
from datetime import UTC, datetime

import orjson
import redis

from vitalfew_workers.errors import Refusal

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


class Outage:
    """Around a chore that is repeated: swallows what Redis raises, and logs each new cause once."""

    def __init__(self, message: str) -> None:
        self._message, self._cause = message, ""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, *__: object) -> bool:
        # A refusal is in Redis's own words, and a broken connection's could hold the password.
        told = isinstance(error, redis.ResponseError | Refusal)
        cause = str(error) if told else type(error).__name__
        swallowed = told or isinstance(error, redis.RedisError)
        if swallowed and cause != self._cause:
            log(self._message, logging.WARNING, cause=cause)
        self._cause = cause
        return swallowed
