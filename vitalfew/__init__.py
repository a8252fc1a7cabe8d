"""Find the vital few variables in costly experiments and simulations."""

from typing import TYPE_CHECKING

from vitalfew.errors import InputError, JobFailed, LimitError, ServiceError, VitalfewError

if TYPE_CHECKING:
    from vitalfew.analysis import analyze

__all__ = ["InputError", "JobFailed", "LimitError", "ServiceError", "VitalfewError", "analyze"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `vitalfew --help` and the client start quickly.
    if name == "analyze":
        from vitalfew.analysis import analyze

        return analyze
    raise AttributeError(f"module 'vitalfew' has no attribute {name!r}")
