"""Flexible models of a response, which screening and `evaluate` fit."""

from vitalfew.metamodels.prediction import predict

__all__ = ["predict"]
