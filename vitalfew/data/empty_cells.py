"""The one rule for an empty cell of a predictor: it costs its row, or it counts as the mean."""

from collections.abc import Collection

import numpy as np

from vitalfew.arrays import Flags, Floats
from vitalfew.data.sample import FEWEST_ROWS, Sample
from vitalfew.errors import listed

_MOST_LOST = 1 / 3
_VITAL_FEW = 4
"""The share of rows lost is at most this over the predictors: the chance that a cell matters."""
_MOST_SETTINGS = 10


def settle_empty_cells(sample: Sample, used: Collection[str] | None = None) -> Sample:
    """Drops the rows that are empty in the `used` predictors, by default all, if that costs little.

    Any cell that stays empty counts as its coded column's mean.
    """
    names = sample.names if used is None else [name for name in sample.names if name in used]
    x = sample.x if used is None else sample.x[np.isin(sample.names, names)]
    most = len(sample.y) * min(_MOST_LOST, _VITAL_FEW / max(len(x), 1))
    if most < 1 or not np.isnan(x.min(initial=0)):
        return sample
    empty = np.isnan(x)
    counts = empty.sum(axis=1)
    cheap = np.flatnonzero((counts > 0) & (counts <= most))
    lost = np.logical_or.reduce(empty[cheap])
    if not 0 < lost.sum() <= most or _loses_a_setting(sample, x, lost):
        return sample
    worst_first = cheap[np.argsort(-counts[cheap], kind="stable")]
    return sample.keep_rows(~lost, f"empty in {listed(names[at] for at in worst_first)}")


def _loses_a_setting(sample: Sample, x: Floats, lost: Flags) -> bool:
    """As where a parameter is empty because another's setting turns it off."""
    if (~lost).sum() < FEWEST_ROWS or not np.ptp(sample.y[~lost]):
        return True
    for column in x:
        settings, counts = np.unique_counts(column[~np.isnan(column)])
        few = len(settings) <= _MOST_SETTINGS
        if few and not np.isin(settings[counts > 1], column[~lost]).all():
            return True
    return False


def empty_cell_remarks(sample: Sample, for_levels: str = "the mean") -> dict[str, str]:
    """For each predictor with empty cells, how many there are and what stood in for them."""
    counts = np.isnan(sample.x).sum(axis=1)
    return {
        name: f"{count} empty, taken as {for_levels if name in sample.levels else 'the mean'}"
        for name, count in zip(sample.names, counts.tolist(), strict=True)
        if count
    }
