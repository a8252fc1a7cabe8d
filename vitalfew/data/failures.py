"""Runs that failed: their response is empty, or a code such as -1 or 1e6 and no result."""

from dataclasses import dataclass, replace

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.data.sample import Sample
from vitalfew.errors import InputError, listed
from vitalfew.tables.spelling import number_label

_FEWEST_TO_EXPLAIN = 3
_FEWEST_RESULTS = 8
"""Distinct values. With fewer, the response is a rating or a count, and no value stands out."""
_PENALTY = 999
_FAR = 1000


@dataclass(frozen=True)
class Failures:
    successes: Sample
    """Without the failed runs, which its `dropped_rows` name."""
    outcome: Sample | None
    """All runs, with the response 1 where one failed. None if too few did to ask why."""
    rows: list[int]

    @property
    def widest(self) -> Sample:
        """A variable that decides failure may be constant in the other runs."""
        return self.outcome or self.successes

    def places(self, sample: Sample) -> Ints:
        """Of its variables, among those of the `widest`."""
        names, own = self.widest.names, set(sample.names if self.outcome else ())
        return np.flatnonzero([name in own for name in names]) if own else np.arange(len(names))


def split_failures(sample: Sample) -> Failures:
    successes = without_codes(sample)
    runs = successes.all_runs or successes
    failed = np.isnan(runs.y)
    rows = runs.row_numbers[failed].tolist()
    if len(rows) < _FEWEST_TO_EXPLAIN:
        return Failures(successes, None, rows)
    outcome = replace(runs, y=failed.astype(np.float64), scale="identity", weights=None)
    counted = failed | np.isin(runs.row_numbers, successes.row_numbers)
    return Failures(successes, outcome.keep_rows(counted, "not used"), rows)


def without_codes(sample: Sample) -> Sample:
    """With a code for failure taken as an empty response, if the other runs can stand alone."""
    if not (coded := is_code(sample.y)).any():
        return sample
    codes = listed(map(number_label, np.unique(sample.y[coded])), most=3).replace("'", "")
    runs = sample.all_runs or sample
    blank = np.where(np.isin(runs.row_numbers, sample.row_numbers[coded]), np.nan, runs.y)
    try:
        successes = sample.keep_rows(~coded, f"failed: the response is {codes}")
    except InputError:
        return sample
    return replace(successes, all_runs=replace(runs, y=blank))


def is_code(y: Floats) -> Flags:
    values, counts = np.unique_counts(y[~np.isnan(y)])
    while len(values) > _FEWEST_RESULTS:
        if high := _codes_at_top(values, counts):
            values, counts = values[:-high], counts[:-high]
        elif low := _codes_at_top(-values[::-1], counts[::-1]):
            values, counts = values[low:], counts[low:]
        else:
            break
    return np.asarray(~np.isnan(y) & ~np.isin(y, values))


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
