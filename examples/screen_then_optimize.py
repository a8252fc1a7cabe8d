"""Does screening pay? Optuna tunes the inputs that screening keeps, or all, on one budget of runs.

Needs the `optuna` extra. Run it with: python examples/screen_then_optimize.py
"""

import statistics
from collections.abc import Callable, Sequence

import numpy as np
import optuna
from optuna.distributions import FloatDistribution
from scipy.stats.qmc import LatinHypercube

import vitalfew
from vitalfew.schema.screening import FdrResult

Point = dict[str, float]
Simulator = Callable[[Point], float]

INPUTS = [f"x{index}" for index in range(40)]
BUDGET, SCREENING_RUNS, SEEDS = 120, 50, 5


def few_matter(x: Point) -> float:
    """A stand-in for a simulator: a cost of four inputs, whose minimum is 0."""
    bowl = 4 * (x["x7"] - 0.2) ** 2 + 3 * (x["x13"] - 0.7) ** 2 + 2 * (x["x24"] - 0.9) ** 2
    return bowl + x["x7"] * (x["x38"] - 0.1) ** 2


def many_matter(x: Point) -> float:
    """Every input counts, each a little less than the last."""
    return sum(0.95**rank * (x[name] - 0.1) ** 2 for rank, name in enumerate(INPUTS))


def optimize(
    simulate: Simulator, names: Sequence[str], seed: int, runs: Sequence[Point] = ()
) -> float:
    """The least cost within the budget, of which `runs` are spent already.

    The other inputs stay where the best of those runs had them.
    """
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    ranges = dict.fromkeys(names, FloatDistribution(0, 1))
    for run in runs:
        kept = {name: run[name] for name in names}
        study.add_trial(optuna.create_trial(params=kept, distributions=ranges, value=run["cost"]))
    fixed = min(runs, key=lambda run: run["cost"], default={})

    def objective(trial: optuna.Trial) -> float:
        return simulate(fixed | {name: trial.suggest_float(name, 0, 1) for name in names})

    study.optimize(objective, n_trials=BUDGET - len(runs))
    return study.best_value


def screen_then_optimize(simulate: Simulator, seed: int) -> tuple[FdrResult, float]:
    design = LatinHypercube(len(INPUTS), rng=np.random.default_rng(seed)).random(SCREENING_RUNS)
    points = [dict(zip(INPUTS, row, strict=True)) for row in design.tolist()]
    runs = [point | {"cost": simulate(point)} for point in points]
    result = vitalfew.analyze(runs, "cost", "fdr")
    assert isinstance(result, FdrResult)
    return result, optimize(simulate, result.selected_variables, seed, runs)


def main(simulators: Sequence[Simulator] = (few_matter, many_matter), seeds: int = SEEDS) -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    for simulate in simulators:
        print(f"{simulate.__name__}: {BUDGET} runs of {len(INPUTS)} inputs")
        pairs = []
        for seed in range(seeds):
            result, screened = screen_then_optimize(simulate, seed)
            pairs.append((screened, optimize(simulate, INPUTS, seed)))
            print(
                f"  seed {seed}: kept {', '.join(result.selected) or 'nothing'} (cv_r2 "
                f"{result.fit.cv_r2:.2f}); cost {screened:.4f}, against {pairs[-1][1]:.4f}"
            )
        wins = sum(screened < unscreened for screened, unscreened in pairs)
        medians = [statistics.median(costs) for costs in zip(*pairs, strict=True)]
        print(f"  Screening won {wins} of {seeds}. Medians: {medians[0]:.4f} and {medians[1]:.4f}")


if __name__ == "__main__":
    main()
