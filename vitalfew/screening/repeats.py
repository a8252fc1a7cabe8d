"""Rows with equal inputs, which are one run unless they prove to be independent."""

from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from vitalfew.arrays import Floats
from vitalfew.data.sample import Sample
from vitalfew.linear.tolerances import RSS_FLOOR
from vitalfew.model.error_model import Grouping

_MANY_RUNS = 24
_LEVEL = 0.3
"""Of the test for a shared error, were all rows repeats. To miss one costs most when many are."""


def share_an_error(sample: Sample, residuals: Floats, n_columns: int) -> bool:
    """The test for lack of fit of a model with `n_columns`, whose residuals are whitened."""
    runs, n = Grouping(None, sample.settings), len(residuals)
    roots = np.ones(n) if sample.weights is None else np.sqrt(sample.weights)
    between = float((runs.sums(residuals * roots) ** 2 / runs.sums(roots**2)).sum())
    within, df = float(residuals @ residuals) - between, runs.n_groups - n_columns
    if runs.n_groups >= _MANY_RUNS and df < runs.n_groups / 2:
        return True  # The model may have taken up what the repeats share.
    if df < 1 or within <= RSS_FLOOR * between:
        return df >= 1
    f = between / df / (within / (n - runs.n_groups))
    return bool(fdtrc(df, n - runs.n_groups, f) < _LEVEL * (1 - runs.n_groups / n))


def merged_repeats(sample: Sample) -> Sample:
    """One row for each setting, in the order of the table, with the mean of its responses."""
    runs, firsts = Grouping(None, sample.settings), np.unique(sample.settings, return_index=True)[1]
    weights = np.ones(len(sample.y)) if sample.weights is None else sample.weights
    totals = runs.sums(weights)
    origins = sample.y[firsts]  # Measured from these, the mean of equal responses is exact.
    means = origins + runs.sums(weights * (sample.y - origins[runs.labels])) / totals
    return replace(
        sample,
        x=np.ascontiguousarray(sample.x[:, firsts]),
        y=means,
        row_numbers=sample.row_numbers[firsts],
        weights=None if sample.weights is None else totals / np.bincount(runs.labels),
    )
