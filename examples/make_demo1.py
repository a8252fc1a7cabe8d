"""Writes demo1.csv: y = 0.5 + 1.1 B + 1.5 E + 0.9 BG + EI + noise, on a 12-run design.

Run it from the project's root: python -m examples.make_demo1
"""

from pathlib import Path

from benchmarks.designs import demo1, write_csv

if __name__ == "__main__":
    write_csv(demo1(), Path(__file__).with_name("demo1.csv"))
