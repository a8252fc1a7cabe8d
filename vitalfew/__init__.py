"""Find the vital few variables in costly experiments and simulations."""

from importlib import import_module
from typing import TYPE_CHECKING

from vitalfew.errors import InputError, JobFailed, LimitError, ServiceError, VitalfewError

if TYPE_CHECKING:
    from vitalfew.analysis import analyze
    from vitalfew.schema.evaluation import EvaluateSpec
    from vitalfew.schema.greedy import LarsSpec, StepwiseSpec
    from vitalfew.schema.screening import CartSpec, FdrSpec
    from vitalfew.schema.search import ExhaustiveSpec, SamsSpec
    from vitalfew.schema.terms import HereditySpec

    __version__: str

__all__ = [
    "CartSpec",
    "EvaluateSpec",
    "ExhaustiveSpec",
    "FdrSpec",
    "HereditySpec",
    "InputError",
    "JobFailed",
    "LarsSpec",
    "LimitError",
    "SamsSpec",
    "ServiceError",
    "StepwiseSpec",
    "VitalfewError",
    "analyze",
]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `vitalfew --help` and the client start quickly.
    if name == "analyze":
        return import_module("vitalfew.analysis").analyze
    if name == "__version__":
        return import_module("importlib.metadata").version("vitalfew")
    if name == "HereditySpec":
        return import_module("vitalfew.schema.terms").HereditySpec
    if name.endswith("Spec"):
        for spec in import_module("vitalfew.schema.analysis").METHODS.values():
            if spec.__name__ == name:
                return spec
    raise AttributeError(f"module 'vitalfew' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
