"""False discoveries and power of the default test on the samples that platforms make.

python -m benchmarks.simulator_study [samples] [peer] [importance] [--seeds 3]
"""

import argparse
import statistics
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

import vitalfew
from benchmarks.fdr_study import Discoveries, discoveries
from benchmarks.functions import FUNCTIONS
from benchmarks.samples import simulate
from benchmarks.scenarios import Scenario
from benchmarks.timing import duration, print_table

NOISES = (0.0, 0.1)
FIRST_SEED = 10
"""Earlier seeds served to choose the method."""
IMPORTANT = 0.01
"""Power counts the inputs whose total Sobol index is at least this."""
SAMPLES = [
    ("Latin hypercube", (100, 50)),
    ("Latin hypercube", (250, 50)),
    ("Sobol", (128, 50)),
    ("Sobol", (256, 100)),
    ("Morris", (204, 50)),
    ("Saltelli", (208, 50)),
    ("Saltelli", (416, 50)),
    ("repeats", (240, 30)),
    ("TPE", (100, 20)),
    ("CMA-ES", (200, 20)),
]


@dataclass(frozen=True)
class Score:
    power: float
    false_share: float
    """Of the selected variables: every inert member of a group counts."""
    seconds: float


def score(name: str, case: Scenario, screen: Callable[[Scenario], Discoveries]) -> Score:
    indices, start = FUNCTIONS[name].total_indices, time.process_time()
    selected = {int(variable[1:]) for group in screen(case) for variable in group}
    seconds = time.process_time() - start
    false = selected.difference(case.active_indices[indices > 1e-20])
    found = [variable in selected for variable in case.active_indices[indices >= IMPORTANT]]
    return Score(statistics.mean(found), len(false) / max(len(selected), 1), seconds)


def scores(
    names: Sequence[str],
    sample: tuple[str, tuple[int, int]],
    seeds: int,
    screen: Callable[[Scenario], Discoveries] = discoveries,
) -> list[Score]:
    return [
        score(name, simulate(name, *sample, noise, seed), screen)
        for name in names
        for noise in NOISES
        for seed in range(FIRST_SEED, FIRST_SEED + seeds)
    ]


def cell(results: Sequence[Score]) -> str:
    false = [result.false_share for result in results]
    error = statistics.stdev(false) / len(false) ** 0.5
    power = statistics.mean(result.power for result in results)
    return f"{power:.2f} ({statistics.mean(false):.3f} ± {error:.3f})"


def of_kind(kind: str) -> list[str]:
    return [name for name, function in FUNCTIONS.items() if function.kind == kind]


def samples_study(seeds: int) -> None:
    kinds = ["usual", "hard"]

    def rows() -> Iterator[list[str]]:
        for sampler, (n, p) in SAMPLES:
            parts = [scores(of_kind(kind), (sampler, (n, p)), seeds) for kind in kinds]
            every = [result for part in parts for result in part]
            seconds = [result.seconds for result in every]
            times = duration(statistics.median(seconds)), duration(max(seconds))
            yield [f"{sampler}, {n} × {p}", cell(every), *map(cell, parts), *times]

    title = f"Power (and FDR ± its standard error), {seeds} seeds with and without noise"
    print_table(title, ["Sample", "all", *kinds, "Median CPU time", "Longest"], rows())


def ard(case: Scenario) -> Discoveries:
    """scikit-learn's Gaussian process, which keeps the inputs whose length is under ten ranges."""
    shape = kernels.Matern(np.ones(len(case.x)), (1e-2, 1e3), nu=2.5)
    kernel = kernels.ConstantKernel() * shape + kernels.WhiteKernel(1e-2, (1e-8, 1))
    with warnings.catch_warnings(action="ignore"):
        fit = GaussianProcessRegressor(kernel, normalize_y=True).fit(case.x.T, case.y)
    return [{f"x{index}"} for index in np.flatnonzero(fit.kernel_.k1.k2.length_scale < 10)]


def peer_study(seeds: int) -> None:
    def rows() -> Iterator[list[str]]:
        for sample, names in (
            (SAMPLES[0], list(FUNCTIONS)[:8]),
            (SAMPLES[1], of_kind("hard")[1:4]),
        ):
            both = [scores(names, sample, max(seeds // 3, 1), way) for way in (discoveries, ard)]
            ours, theirs = (statistics.mean(one.seconds for one in part) for part in both)
            times = duration(ours), duration(theirs), f"{theirs / ours:.0f}"
            yield ["{} × {}".format(*sample[1]), str(len(both[0])), *map(cell, both), *times]

    header = ["Latin hypercube", "Data sets", "conditional", "ARD", "CPU time", "ARD's", "Ratio"]
    print_table("Beside scikit-learn's Gaussian process with ARD", header, rows())


def importance_study(_: int) -> None:
    def largest_error(name: str, seed: int) -> float:
        case = simulate(name, "Latin hypercube", (200, 20), 0, seed)
        truth = np.zeros(len(case.x))
        truth[case.active_indices] = FUNCTIONS[name].total_indices
        tests = vitalfew.analyze(case.table, "y", {"name": "fdr"}).variables
        return float(np.abs([test.importance for test in tests] - truth).max())

    def rows() -> Iterator[list[str]]:
        for name in ("ishigami", "friedman", "borehole", "hartmann"):
            errors = [largest_error(name, seed) for seed in range(FIRST_SEED, FIRST_SEED + 10)]
            yield [name, f"{statistics.median(errors):.3f}", f"{max(errors):.3f}"]

    title = "Largest error of an importance at 200 × 20, over 10 data sets"
    print_table(title, ["Function", "Median", "Worst"], rows())


def main() -> None:
    studies = {"samples": samples_study, "peer": peer_study, "importance": importance_study}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help="default: all")
    parser.add_argument("--seeds", type=int, default=3, help="for each function and noise")
    arguments = parser.parse_args()
    discoveries(simulate("branin", *SAMPLES[0], 0.1, 0))
    for name in arguments.studies or studies:
        studies[name](arguments.seeds)


if __name__ == "__main__":
    main()
