"""Runs every timing, each in a process of its own, and prints Markdown tables."""

import argparse
import subprocess
import sys

TIMINGS = [
    "search_speed",
    "screening_speed",
    "metamodel_speed",
    "table_speed",
    "service_speed",
    "interfaces",
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"default: {' '.join(TIMINGS)}")
    for name in parser.parse_args().names or TIMINGS:
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
