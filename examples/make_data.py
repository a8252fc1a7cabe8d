"""Writes the example tables. Run it from the project's root: python -m examples.make_data

demo1.csv       y = 0.5 + 1.1 B + 1.5 E + 0.9 BG + EI + noise, on a 12-run design.
simulation.csv  y = 4 x1 + 8 (x2 - 0.5)² + 10 (x3 - 0.5)(x4 - 0.5) + noise, on a Latin hypercube
                of 80 runs and 100 inputs. holdout.csv has 40 more runs.
"""

from pathlib import Path

import numpy as np

from benchmarks.designs import Columns, demo1, write_csv
from benchmarks.scenarios import latin_hypercube


def simulation(runs: int, seed: int) -> Columns:
    random = np.random.default_rng(seed)
    x = latin_hypercube(random, runs, 100)
    y = 4 * x[0] + 8 * (x[1] - 0.5) ** 2 + 10 * (x[2] - 0.5) * (x[3] - 0.5)
    inputs = {f"x{number}": column for number, column in enumerate(x, 1)}
    return inputs | {"y": y + random.normal(0, 0.2, runs)}


if __name__ == "__main__":
    tables = {"demo1": demo1(), "simulation": simulation(80, 3), "holdout": simulation(40, 1)}
    for name, columns in tables.items():
        write_csv(columns, Path(__file__).with_name(f"{name}.csv"))
