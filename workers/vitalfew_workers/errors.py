"""Refusals that come from the state of the service, each with its HTTP status."""

import re

from vitalfew.errors import InputError, LimitError, VitalfewError, quoted
from vitalfew.limits import Limits

_LIMIT_NAME = re.compile(rf"(?<=\()({'|'.join(Limits.model_fields)})(?=\))")


class Refusal(VitalfewError):
    status: int


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooBusy(Refusal):
    status = 429


class Unavailable(Refusal):
    status = 503


class StoreFull(Refusal):
    status = 507


class StartupError(VitalfewError):
    """The service cannot run as it is set up."""


def not_found(kind: str, identifier: str) -> NotFound:
    return NotFound(f"There is no {kind} {quoted(identifier)}. Check the id and the API key.")


def status_and_detail(error: InputError) -> tuple[int, str]:
    """The library names a limit by its field, but the service is set by variables."""
    if isinstance(error, LimitError):
        return 413, _LIMIT_NAME.sub(lambda name: f"VITALFEW_{name[0].upper()}", str(error))
    return 422, str(error)
