"""The exception tree, and the wording that messages share."""

from collections.abc import Iterable


class VitalfewError(Exception):
    """Base of every error that vitalfew raises on purpose."""


class InputError(VitalfewError, ValueError):
    """The data or settings cannot work. The message names the cause and the cure."""


class LimitError(InputError):
    """The input is past a stated limit."""


class ServiceError(VitalfewError):
    """The service refused a request, or could not be reached. The message is its own."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        """The HTTP status, or None if no answer came."""


class JobFailed(ServiceError):
    """A job failed or was canceled."""


def quoted(text: object, longest: int = 60) -> str:
    """A user's name or value, short enough for a message."""
    shown = str(text)
    return repr(shown if len(shown) <= longest else shown[:longest] + "…")


def listed(names: Iterable[object], most: int = 8) -> str:
    """The first few names, quoted, and how many more there are."""
    every = list(names)
    shown = ", ".join(quoted(name) for name in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def percent(share: float) -> str:
    """Never rounds a doubt away to 0% or 100%."""
    if share >= 0.995:
        return "over 99%"
    return "under 1%" if share < 0.005 else f"{share:.0%}"
