"""Screens 100 inputs of a costly simulator, then lets Optuna tune only those that matter.

Needs the `optuna` extra. Run it with: python examples/screen_then_optimize.py
"""

from collections.abc import Mapping, Sequence

import numpy as np
import optuna
from scipy.stats.qmc import LatinHypercube

import vitalfew
from vitalfew.schema.screening import FdrResult

INPUTS = [f"x{index}" for index in range(100)]
MIDDLE = dict.fromkeys(INPUTS, 0.5)


def simulate(x: Mapping[str, float]) -> float:
    """A stand-in for the simulator: a cost whose minimum is 0."""
    bowl = 4 * (x["x7"] - 0.2) ** 2 + 3 * (x["x31"] - 0.7) ** 2 + 2 * (x["x64"] - 0.9) ** 2
    return bowl + x["x7"] * (x["x88"] - 0.1) ** 2


def screen(runs: int) -> list[str]:
    design = LatinHypercube(len(INPUTS), rng=np.random.default_rng(1)).random(runs)
    points = [dict(zip(INPUTS, row, strict=True)) for row in design.tolist()]
    result = vitalfew.analyze([x | {"cost": simulate(x)} for x in points], "cost", {"name": "fdr"})
    assert isinstance(result, FdrResult)
    return result.selected_variables


def optimize(names: Sequence[str], trials: int) -> float:
    """The other inputs stay in the middle of their range."""

    def objective(trial: optuna.Trial) -> float:
        return simulate(MIDDLE | {name: trial.suggest_float(name, 0, 1) for name in names})

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=1))
    study.optimize(objective, n_trials=trials)
    return study.best_value


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    vital = screen(runs=80)
    print(f"Kept {len(vital)} of {len(INPUTS)} inputs: {', '.join(vital)}")
    print(f"Cost in the middle of the region: {simulate(MIDDLE):.4f}")
    print(f"Cost after 80 trials on the kept inputs: {optimize(vital, trials=80):.4f}")


if __name__ == "__main__":
    main()
