"""Writes demo1.csv: y = 0.5 + 1.1 B + 1.5 E + 0.9 BG + EI + noise, on a 12-run design.

Run it from the project's root: python -m examples.make_demo1
"""

from pathlib import Path

import numpy as np

from benchmarks.designs import demo1

if __name__ == "__main__":
    columns = demo1()
    rows = np.column_stack(list(columns.values())).round(3)
    path = Path(__file__).with_name("demo1.csv")
    np.savetxt(path, rows, fmt="%g", delimiter=",", header=",".join(columns), comments="")
