"""Timings and simulation studies. Run `python -m benchmarks --help`."""
