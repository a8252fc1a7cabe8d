"""AICc and BIC."""

import numpy as np

from vitalfew.arrays import Floats, Ids, Ints
from vitalfew.model.problem import Problem
from vitalfew.search.regression import model_widths


def penalties(problem: Problem, n_runs: int, widths: Ints) -> dict[str, Floats]:
    """For models with this many columns besides the forced ones. The intercept and σ count."""
    parameters = widths + (n_runs - problem.freedom) + 1
    spare = n_runs - parameters - 1
    return {
        "aicc": np.where(spare > 0, 2 * parameters * n_runs / np.maximum(spare, 1), np.inf),
        "bic": parameters * np.log(n_runs),
        "rss": np.zeros(len(widths)),
    }


def information_criteria(
    problem: Problem, n_runs: int, models: Ids, rss: Floats
) -> dict[str, Floats]:
    """`rss` is a share of the total sum of squares, and the criteria are in the user's units."""
    variance = np.maximum(rss, problem.floor) * (problem.total / n_runs)
    return {
        name: n_runs * np.log(variance) + penalty
        for name, penalty in penalties(problem, n_runs, model_widths(problem, models)).items()
    }
