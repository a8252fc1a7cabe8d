"""What the spread of a column's values shows of how they were chosen."""

import math
from itertools import pairwise

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.linear.spans import unit_lines


def unskewed(x: Floats) -> Floats:
    """With logarithms of the columns that were plainly drawn on that scale."""
    positive = np.flatnonzero(np.fmin.reduce(x, axis=1) > 0)
    x, logs = x.copy(), np.log(x[positive])
    evener = _skewness(x[positive]) > _skewness(logs) + 1
    x[positive[evener]] = logs[evener]
    return x


def is_balanced(column: Floats) -> bool:
    """Equal counts, or symmetric ones as with centre and star points, but for some lost runs."""
    values = np.sort(column[~np.isnan(column)])
    starts = np.flatnonzero(values[1:] > values[:-1]).tolist()
    counts = [stop - start for start, stop in pairwise([-1, *starts, len(values) - 1])]
    gaps = sum(abs(count - mirror) for count, mirror in zip(counts, counts[::-1], strict=True)) / 2
    return gaps <= max(2, len(values) / 25)


def is_evenly_spread(column: Floats) -> bool:
    """One value in each of n equal strata, or so near it that chance is unlikely."""
    values = np.sort(column[~np.isnan(column)])
    if (n := len(values)) < 2 or values[0] == values[-1]:
        return False
    gaps = (values / 2 - values[0] / 2) / (values[-1] / 2 - values[0] / 2) - np.arange(n) / (n - 1)
    if n < 16:  # A few measurements often look even by chance.
        return bool(np.abs(gaps).max() < 0.01 or (np.floor(values * n) == np.arange(n)).all())
    return bool(np.abs(gaps).max() <= max(1 / (n - 1), 0.3 / math.sqrt(n)))


def _skewness(x: Floats) -> Floats:
    """Of each column, without its sign."""
    lines = unit_lines(x)
    return np.asarray(np.abs(np.vecdot(lines, lines * lines)) * math.sqrt(x.shape[1]))
