"""The two tables of Shih, Pilla, Kim, Rosenberger and Chen, on generated stand-ins.

The paper's data are not public. These problems have their shape, so the methods can be compared
with each other, but the figures cannot be compared with the paper's.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from benchmarks import scenarios
from benchmarks.scenarios import Scenario
from benchmarks.timing import print_table
from vitalfew import analyze
from vitalfew.schema.evaluation import EvaluateResult, SubsetScore

Methods = Mapping[str, dict[str, Any]]

SEEDS = range(5)
VALIDATION_ROWS = 1600
LABELS = {"all": "None", "random": "Random subset"}
AIR_WIDE: Methods = {
    "Forward-backward stepwise, default penalty": {"name": "stepwise"},
    "FDR, response split at the median": {"name": "fdr", "test": "response_split"},
    "FDR, conditional (default)": {"name": "fdr"},
}
AIR: Methods = {
    "Forward-backward stepwise, AIC": {"name": "stepwise", "penalty": "aic"},
    "FDR, regression coefficients": {"name": "fdr", "test": "coefficients"},
    **AIR_WIDE,
}
FLEET: Methods = {
    "CART importance": {"name": "cart"},
    **{
        f"FDR, {label}, {p_values} p-values": {"name": "fdr", "p_values": p_values, **settings}
        for label, settings in {
            "3 tree groups": {"test": "tree_groups", "n_groups": 3},
            "4 tree groups": {"test": "tree_groups", "n_groups": 4},
            "inverse": {"test": "inverse", "n_groups": 3},
        }.items()
        for p_values in ("textbook", "calibrated")
    },
    "FDR, conditional (default)": {"name": "fdr"},
}


def scores(
    problem: Scenario, methods: Methods, screened: int, metamodel: str, seed: int
) -> list[SubsetScore]:
    """Selects on the first `screened` rows, fits on all design rows, and validates on the rest."""
    rows = len(problem.y) - VALIDATION_ROWS
    first = problem.rows(0, screened).columns()
    subsets = {
        label: analyze(first, "y", method, seed=seed).model_dump()["selected_variables"]
        for label, method in methods.items()
    }
    result = analyze(
        problem.rows(0, rows).columns(),
        "y",
        {"name": "evaluate", "subsets": subsets, "metamodel": metamodel},
        validation=problem.rows(rows, len(problem.y)).columns(),
        seed=seed,
    )
    assert isinstance(result, EvaluateResult)
    return result.subsets


def averaged(
    problems: list[Scenario], methods: Methods, screened: int, metamodel: str
) -> Iterator[list[str]]:
    runs = [scores(p, methods, screened, metamodel, seed) for seed, p in enumerate(problems)]
    for same in zip(*runs, strict=True):
        figures = [
            (
                score.n_variables,
                len(problem.active.intersection(score.variables)),
                100 * score.training_r2,
                100 * (score.r2 or 0),
                score.relative_error.median,
                score.relative_error.max,
            )
            for score, problem in zip(same, problems, strict=True)
        ]
        *counts_and_fits, median, largest = np.mean(figures, axis=0)
        label = LABELS.get(same[0].name, same[0].name)
        yield [label, *(f"{v:.1f}" for v in counts_and_fits), f"{median:.4f}", f"{largest:.4f}"]


def main() -> None:
    header = ["Selection", "Variables", "Active, of 20", "Fitted R² (%)", "Validation R² (%)"]
    note = f"generated stand-in, mean of {len(SEEDS)} problems"
    for rows, methods in [(500, AIR), (150, AIR_WIDE)]:
        problems = [scenarios.air(seed, rows + VALIDATION_ROWS, 211) for seed in SEEDS]
        print_table(
            f"Air quality ({note}): {rows} × 211, linear metamodel",
            header,
            # This response is centred on 0, so its relative errors mean little.
            (row[: len(header)] for row in averaged(problems, methods, rows, "linear")),
        )
    problems = [scenarios.fleet(seed, 3562 + VALIDATION_ROWS, 1264) for seed in SEEDS]
    print_table(
        f"Fleet assignment ({note}): selected on 141 × 1264, MARS fitted to 3,562 points and "
        f"validated on {VALIDATION_ROWS:,}",
        [*header, "Median relative error", "Largest relative error"],
        averaged(problems, FLEET, 141, "mars"),
    )


if __name__ == "__main__":
    main()
