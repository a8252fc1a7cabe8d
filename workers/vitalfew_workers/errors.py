"""Refusals that come from the state of the service, each with its HTTP status."""

from vitalfew.errors import VitalfewError, quoted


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
