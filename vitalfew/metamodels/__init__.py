"""Models fitted to chosen variables, and their validation."""

from vitalfew.metamodels.prediction import predict

__all__ = ["predict"]
