"""Runs that failed: their response is empty, or a code such as -1 or 1e6 and no result."""

from dataclasses import dataclass, replace

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.data.codes import FEWEST_TO_EXPLAIN, is_code
from vitalfew.data.sample import Sample
from vitalfew.errors import InputError, listed
from vitalfew.tables.spelling import number_label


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
    if len(rows) < FEWEST_TO_EXPLAIN:
        return Failures(successes, None, rows)
    x = _with_stand_ins(runs.x, failed)
    outcome = replace(runs, x=x, y=failed.astype(np.float64), scale="identity", weights=None)
    counted = failed | np.isin(runs.row_numbers, successes.row_numbers)
    return Failures(successes, outcome.keep_rows(counted, "not used"), rows)


def _with_stand_ins(x: Floats, failed: Flags) -> Floats:
    """A parameter that no failed run got as far as setting is no cause, but its gaps would tell."""
    unset = np.flatnonzero(np.isnan(x[:, failed.argmax()]))
    if not len(unset := unset[np.isnan(x[unset][:, failed]).all(axis=1)]):
        return x
    rows = np.resize(np.random.default_rng(0).permutation(np.flatnonzero(~failed)), failed.sum())
    x = x.copy()
    x[np.ix_(unset, np.flatnonzero(failed))] = x[np.ix_(unset, rows)]
    return x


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
