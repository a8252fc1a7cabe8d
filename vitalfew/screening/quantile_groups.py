"""Cuts a column into groups of near-equal size, and never between equal values.

Counting the values under a trial cut takes vector instructions and moves nothing, so a few
counts find a quantile many times faster than a sort does. An empty cell fails every comparison.
"""

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.compiled import ANY_ORDER, kernel

_MAGNITUDE = 0x7FFF_FFFF_FFFF_FFFF
_INTERPOLATED_TRIALS = 10


@kernel
def quantile_anova(x: Floats, y: Floats, n_groups: int) -> Floats:
    """For each column: the share of y's variance between its groups, and the F test's two df."""
    table = np.zeros((3, len(x)))
    squares = np.empty(len(y))
    for row in range(len(y)):
        squares[row] = y[row] ** 2
    for column in range(len(x)):
        tops = group_tops(x[column], n_groups)
        count, total, between = 0, 0.0, 0.0
        for top in tops:
            new_count, new_total = _sum_up_to(x[column], top, y)
            between += (new_total - total) ** 2 / (new_count - count)
            count, total = new_count, new_total
        all_squares = _sum_up_to(x[column], np.inf, squares)[1]
        variation = all_squares - total**2 / count
        if variation > 1e-12 * all_squares:
            table[0, column] = (between - total**2 / count) / variation
        table[1, column], table[2, column] = len(tops) - 1, count - len(tops)
    return table


@kernel
def group_tops(values: Floats, n_groups: int) -> Floats:
    """Ascending upper bounds of at most `n_groups` groups. Few distinct values get a group each."""
    tops = np.empty(n_groups)
    low, high = _extent(values, -np.inf, np.inf)
    if _starts_with_ties(values, n_groups + 1):
        top = low
        for group in range(n_groups):
            tops[group] = top
            if top == high:
                return tops[: group + 1]
            top = _extent(values, top, np.inf)[0]
    n = _count_up_to(values, high)
    found = done = 0
    tied = False
    while done < n:
        # After ties have moved a cut, the remaining groups share what is left.
        even = done + (n - done - 1) // (n_groups - found) + 1
        target = even if tied else (found + 1) * (n - 1) // n_groups + 1
        tops[found], done = _cut(values, low, high, done, n, max(target, done + 1))
        tied |= done != target
        low = np.nextafter(tops[found], np.inf)
        found += 1
    return tops[:found]


@kernel(inline="always")
def _cut(
    values: Floats, low: float, high: float, done: int, n: int, target: int
) -> tuple[float, int]:
    """A bound that leaves the count nearest `target`, and that count. `done` values are < `low`."""
    below, within, trials = done, n, 0
    while within != target and low < high:
        trials += 1
        if trials > _INTERPOLATED_TRIALS and trials % 2:
            # Halving the bit patterns ends the search soon, however skewed the values are.
            trial = _from_key((_key(low) >> 1) + (_key(high) >> 1))
        else:
            share = (target - below) / (within - below)
            trial = low * (1 - share) + high * share
        trial = trial if low <= trial < high else low
        count = _count_up_to(values, trial)
        stalled = count in (below, within)
        if count < target:
            low, below = np.nextafter(trial, np.inf), count
        else:
            high, within = trial, count
        if stalled and within != target:
            low, high = _extent(values, np.nextafter(low, -np.inf), high)
    if within != target and below > done and (within == n or target - below < within - target):
        return np.nextafter(low, -np.inf), below
    return high, within


@kernel
def _starts_with_ties(values: Floats, length: int) -> bool:
    for later in range(min(length, len(values))):
        for earlier in range(later):
            if not abs(values[later] - values[earlier]) > 0:
                return True
    return length > len(values)


@kernel
def _count_up_to(values: Floats, top: float) -> int:
    count = 0
    for row in range(len(values)):
        count += values[row] <= top
    return count


@kernel(fastmath=ANY_ORDER)
def _sum_up_to(values: Floats, top: float, y: Floats) -> tuple[int, float]:
    count, total = 0, 0.0
    for row in range(len(values)):
        inside, addend = values[row] <= top, y[row]
        count += inside
        total += addend if inside else 0.0
    return count, total


@kernel
def _extent(values: Floats, above: float, up_to: float) -> tuple[float, float]:
    """The least and greatest values in a range. Compared as integers, which vectorizes."""
    least, greatest = _MAGNITUDE, -_MAGNITUDE
    for row in range(len(values)):
        inside, key = (values[row] > above) & (values[row] <= up_to), _key(values[row])
        least = min(least, key if inside else _MAGNITUDE)
        greatest = max(greatest, key if inside else -_MAGNITUDE)
    return _from_key(least), _from_key(greatest)


@kernel
def _key(value: float) -> int:
    """An integer that sorts as the value does."""
    bits = int(np.float64(value).view(np.int64))
    return bits ^ _MAGNITUDE if bits < 0 else bits


@kernel
def _from_key(key: int) -> float:
    return float(np.int64(key ^ _MAGNITUDE if key < 0 else key).view(np.float64))
