"""MARS beside R's `earth`, and stepwise regression beside R's `step`, on generated problems."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks import scenarios
from benchmarks.scenarios import Scenario
from benchmarks.timing import duration, median_seconds, print_table, run_peer
from vitalfew import analyze
from vitalfew.data.sample import select_samples
from vitalfew.metamodels import predict
from vitalfew.metamodels.fitting import fit_mars
from vitalfew.schema.analysis import Roles
from vitalfew.tables.load import load_table
from vitalfew.threads import single_threaded_blas

SEED = 2024
VALIDATION_ROWS = 1600
MAX_TERMS = {1: 100, 2: 60}
"""By degree. `earth` counts the intercept too, so it gets one more."""


def save(problem: Scenario, path: Path) -> Path:
    header = ",".join([*problem.names, "y"])
    np.savetxt(path, np.vstack([problem.x, problem.y]).T, "%.17g", ",", header=header, comments="")
    return path


def mars_rows(folder: Path) -> Iterator[list[object]]:
    for make, n, p in [
        (scenarios.air, 500, 211),
        (scenarios.fleet, 3562, 476),
        (scenarios.concave, 3562, 476),
    ]:
        problem = make(SEED, n + VALIDATION_ROWS, p)
        design, holdout = problem.rows(0, n), problem.rows(n, n + VALIDATION_ROWS)
        paths = save(design, folder / "design.csv"), save(holdout, folder / "holdout.csv")
        sample = select_samples(load_table(design.columns()), Roles(response="y"))[0]
        for degree, max_terms in MAX_TERMS.items():
            fit = partial(fit_mars, sample, sample.names, degree, max_terms)
            with single_threaded_blas():
                seconds, model = median_seconds(fit, repeats=3), fit()
            rmse = np.sqrt(np.mean((holdout.y - predict(model, holdout.columns())) ** 2))
            peer = run_peer("earth.R", *paths, degree, max_terms)
            yield [
                f"{make.__name__}, {n} × {p}",
                degree,
                *times(seconds, peer),
                f"{rmse:.4g}",
                f"{peer['rmse']:.4g}",
                f"{len(model.terms)} / {peer['terms']}",
            ]


def stepwise_rows(folder: Path) -> Iterator[list[object]]:
    problem = scenarios.air(SEED, 500, 211)
    path = save(problem, folder / "design.csv")
    for label, penalty in [("AIC", 2), ("BIC", np.log(500))]:
        run = partial(analyze, problem.columns(), "y", {"name": "stepwise", "penalty": penalty})
        peer, selected = run_peer("step.R", path, penalty), run().model_dump()["selected"]
        agrees = "yes" if set(selected) == set(peer["terms"]) else "no"
        yield [label, *times(median_seconds(run), peer), len(selected), agrees]


def times(seconds: float, peer: dict[str, Any]) -> list[str]:
    return [duration(seconds), duration(peer["seconds"]), f"{peer['seconds'] / seconds:.1f}"]


def main() -> None:
    with TemporaryDirectory() as folder:
        print_table(
            "Stepwise regression in both directions: air, 500 × 211",
            ["Penalty", "vitalfew", "R step", "Times faster", "Terms", "Same terms"],
            stepwise_rows(Path(folder)),
        )
        errors = ["Validation RMSE", "earth's RMSE", "Terms, ours / earth's"]
        print_table(
            "MARS on one core",
            ["Problem", "Degree", "vitalfew", "R earth", "Times faster", *errors],
            mars_rows(Path(folder)),
        )


if __name__ == "__main__":
    main()
