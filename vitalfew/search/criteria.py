"""AICc and BIC."""

import numpy as np

from vitalfew.arrays import Floats, Ids, Ints
from vitalfew.search.space import Space


def penalties(space: Space, widths: Ints) -> dict[str, Floats]:
    """For models with this many columns besides the forced ones. The intercept and σ count."""
    runs = space.n_runs
    parameters = widths + (runs - space.degrees_of_freedom) + 1
    spare = runs - parameters - 1
    return {
        "aicc": np.where(spare > 0, 2 * parameters * runs / np.maximum(spare, 1), np.inf),
        "bic": parameters * np.log(runs),
        "rss": np.zeros(len(widths)),
    }


def information_criteria(space: Space, models: Ids, rss: Floats) -> dict[str, Floats]:
    """`rss` is a share of the total sum of squares, and the criteria are in the user's units."""
    variance = np.maximum(rss, space.problem.floor) * (space.total / space.n_runs)
    return {
        name: space.n_runs * np.log(variance) + penalty
        for name, penalty in penalties(space, space.model_widths(models)).items()
    }
