"""What a table shows of how its runs were planned."""

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.data.nominal import MOST_LEVELS, at_nominal_levels, is_geometric
from vitalfew.data.roles import MOST_LEVELS_UNASKED
from vitalfew.data.sample import Sample
from vitalfew.data.structure import counts_up, is_even, with_mixture
from vitalfew.linear.spans import unit_lines

_MOST_FACTORS = 150
_ROWS_SEEN = 2000
_LONGEST_SERIES, _FEWEST_FOR_SPLINES = 30, 20
"""With replicates and without. A longer one shows its shape to screening's splines."""


def is_designed(sample: Sample) -> bool:
    """Whether most factors were set at a few levels, evenly and independently of each other.

    Space-filling samples have many levels. Observed data are uneven. In one-at-a-time paths and
    optimizers' histories, inputs are far more correlated than chance would make them.
    """
    if len(sample.names) > _MOST_FACTORS:
        return False
    if with_mixture(sample).mixture:
        return True  # Its components can be neither even nor independent.
    x = at_nominal_levels(sample.x[:, :: len(sample.y) // _ROWS_SEEN + 1])
    n_rows = x.shape[1]
    levels = [np.unique(column[~np.isnan(column)], return_counts=True)[1] for column in x]
    few = [at for at, counts in enumerate(levels) if _are_few(counts, sample, at)]
    few += _with_many_levels(x, {at: levels[at] for at in range(len(x)) if at not in few})
    if len(few) < 0.75 * len(x):
        return False
    imbalance = [np.abs(levels[at] - levels[at][::-1]).sum() / n_rows for at in few]
    units = unit_lines(x[few])
    squares = (units @ units.T)[np.triu_indices(len(few), 1)] ** 2
    # A squared correlation averages 1 / rows by chance. The median overlooks a few aliases.
    independent = len(few) < 3 or np.median(squares) * n_rows < 1.5
    return bool(independent and np.median(imbalance) < 0.2 + 2 / np.sqrt(n_rows))


def _are_few(counts: Ints, sample: Sample, variable: int) -> bool:
    is_label = sample.names[variable] in sample.levels
    return is_label or 1 < len(counts) <= min(MOST_LEVELS, max(3, counts.sum() // 2))


def _with_many_levels(x: Floats, levels: dict[int, Ints]) -> list[int]:
    """One series, as of doses, or two columns that number varieties or subjects.

    More such columns make a grid or a hypercube.
    """
    if len(x) == 1 and x.size < _FEWEST_FOR_SPLINES and is_geometric(x[0]):
        return list(levels)
    even = [at for at, counts in levels.items() if is_even(counts)]
    if len(even) == 1 and len(levels[even[0]]) <= _LONGEST_SERIES:
        return even
    numbered = [at for at in even if len(levels[at]) <= MOST_LEVELS_UNASKED and counts_up(x[at])]
    return numbered if len(even) <= 2 else []
