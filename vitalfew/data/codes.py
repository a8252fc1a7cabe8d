"""Values of a response, such as -1 or 1e6, that stand for failure and are no result."""

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints

FEWEST_TO_EXPLAIN = 3
"""Failed runs. With fewer, no cause is looked for."""
_FEWEST_RESULTS = 8
"""Distinct values. With fewer, the response is a rating or a count, and no value stands out."""
_PENALTY = 999
_FAR = 1000


def is_code(y: Floats) -> Flags:
    values, counts = np.unique_counts(y[~np.isnan(y)])
    while len(values) > _FEWEST_RESULTS:
        if high := _codes_at_top(values, counts):
            values, counts = values[:-high], counts[:-high]
        elif low := _codes_at_top(-values[::-1], counts[::-1]):
            values, counts = values[low:], counts[low:]
        else:
            break
    return np.asarray((y < values.min(initial=np.inf)) | (y > values.max(initial=-np.inf)))


def _codes_at_top(values: Floats, counts: Ints) -> int:
    """How many of the highest distinct `values` are codes.

    A penalty lies far beyond all results. Any other code stands apart from them, and comes back
    exactly, either more often than a result does or with fewer digits than results have.
    """
    halves = values / 2
    gaps, spans = np.diff(halves), halves[:-1] - halves[0]
    far = (gaps / _FAR > spans) & (np.abs(values[1:]) >= _PENALTY)
    if len(cuts := np.flatnonzero(far[_FEWEST_RESULTS - 1 :])):
        return int(len(values) - _FEWEST_RESULTS - cuts[-1])
    edge = halves[-2] - halves[-2 - max(len(values) // 20, 2)]
    if gaps[-1] <= edge:
        return 0
    typed = _is_round(values[-1:]).all() and _is_round(values[:-1]).mean() < 0.05
    often = counts[-1] >= 3 * counts[:-1].max() and np.mean(counts[:-1] > 1) < 0.5
    alone = gaps[-1] / 10 > spans[-1]
    return int(often or (typed and (counts[-1] > 1 or alone)))


def _is_round(values: Floats) -> Flags:
    """With at most two digits, or all nines."""
    sizes = np.abs(values).clip(1e-300, 1e300)
    digits = sizes / 10 ** np.floor(np.log10(sizes) - 1)
    return np.asarray((np.abs(digits - digits.round()) < 1e-9) | (digits >= 99.89))
