"""Requests and results as pydantic models. Nothing here imports NumPy or numba."""
