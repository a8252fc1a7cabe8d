"""The levels that were aimed at: behind settings recorded as reached, or in geometric steps."""

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.linear.spans import unit_lines

MOST_LEVELS = 9
_ROWS_SEEN = 120
_APART = 3
"""A gap between levels is this many times the scatter about one."""
_EXPLAINED = 0.5
_DECADE = 8
"""Near enough, as from 1 to 8 by doubling."""


def at_nominal_levels(x: Floats) -> Floats:
    """With each column that scatters about a few levels moved onto them. May be `x` itself.

    An output that follows the factors scatters about a few values too, but they explain it.
    """
    seen = x[:, :: x.shape[1] // _ROWS_SEEN + 1]
    gaps = -np.sort(-np.fmax(np.diff(np.sort(seen / 2)), 0))
    most = min(MOST_LEVELS, max(3, seen.shape[1] // 2), gaps.shape[1]) - 1
    exact = np.count_nonzero(gaps, axis=1) < np.clip(seen.shape[1] // 3, 4, MOST_LEVELS)
    if exact.all() or most < 1:
        return x
    # Were the k widest gaps those between levels: the widest other one, or a level's mean width.
    within = gaps.sum(axis=1, keepdims=True) - gaps[:, :most].cumsum(axis=1)
    widths = within / np.arange(2, most + 2)
    scatter = np.maximum(gaps[:, 1 : most + 1], widths) + 0.01 * gaps[:, :1]
    clarity = gaps[:, :most] / scatter.clip(1e-300)
    if not len(scattered := np.flatnonzero(~exact & (clarity.max(axis=1) > _APART))):
        return x
    x, lines, factors = x.copy(), unit_lines(seen), np.flatnonzero(exact).tolist()
    for at in scattered.tolist():
        explained = np.linalg.lstsq(lines[factors].T, lines[at])[0] @ lines[factors]
        if explained @ explained < _EXPLAINED and not is_geometric(seen[at]):
            factors.append(at)
            _snap(x[at], seen[at], least_gap=gaps[at, clarity[at].argmax()])
    return x


def is_geometric(column: Floats) -> bool:
    """Whether it spans about a decade or more, and its logarithms are the more evenly spread."""

    def skew(values: Floats) -> float:
        return abs(float((values - values.min()).mean() / np.ptp(values)) - 0.5)

    known = column[~np.isnan(column)]
    return 0 < _DECADE * known.min() <= known.max() and skew(np.log(known)) < skew(known) / 2


def _snap(column: Floats, seen: Floats, least_gap: float) -> None:
    """In place. `least_gap` is between the halves of the `seen` values."""
    halves = np.sort(seen[~np.isnan(seen)] / 2)
    lasts = np.flatnonzero(np.diff(halves) >= least_gap)
    levels = np.array([2 * part.mean() for part in np.split(halves, lasts + 1)])
    filled = ~np.isnan(column)
    column[filled] = levels[np.searchsorted(halves[lasts] + halves[lasts + 1], column[filled])]
