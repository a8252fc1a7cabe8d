"""The tests that look at one variable at a time, on the rows where it is filled."""

import numpy as np
from scipy.special import chdtrc

from vitalfew.arrays import Floats, Ints
from vitalfew.data.sample import Sample
from vitalfew.linear.tails import CALIBRATED_BELOW, calibrated_tail, f_tail
from vitalfew.plan import Reporter
from vitalfew.screening.evidence import Evidence, categorical_flags, map_chunks
from vitalfew.screening.quantile_groups import group_tops, quantile_anova
from vitalfew.screening.standardize import project, standardized


def inverse_evidence(
    sample: Sample, n_groups: int, calibrated: bool, reporter: Reporter
) -> Evidence:
    """Compares the response between the quantile groups, or the levels, of each variable."""
    y = standardized(sample.y[None])[0]
    categorical = categorical_flags(sample)

    def test(chunk: slice) -> tuple[Floats, Ints]:
        x, levelled = sample.x[chunk], categorical[chunk]
        explained, df, df_left = quantile_anova(x, y, n_groups)
        p_values = f_tail(explained, df, df_left)
        for column in np.flatnonzero(levelled | calibrated & (p_values < CALIBRATED_BELOW)):
            filled = ~np.isnan(x[column])
            groups = x[column, filled]
            if not levelled[column]:
                groups = np.searchsorted(group_tops(groups, n_groups), groups)
            p_values[column] = anova(y[filled], groups.astype(np.int64), calibrated)
        return p_values, len(y) - (1 + df + df_left).astype(np.int64)

    cells = len(y) * (1 + n_groups // 8)
    return _joined(map_chunks(test, len(sample.names), cells, reporter))


def response_groups(y: Floats, split: str) -> Ints:
    """1 above the median or mean. Ties at the cut go low, unless that leaves no high group."""
    cut = np.median(y) if split == "median" else np.clip(y.mean(), y.min(), y.max())
    return (y > cut if cut < y.max() else y >= cut).astype(np.int64)


def grouped_evidence(
    sample: Sample, groups: Ints, calibrated: bool, reporter: Reporter
) -> Evidence:
    """Compares each variable between `groups` of runs, which are numbered from 0."""
    members = (groups == np.arange(groups.max() + 1)[:, None]).astype(np.float64)
    categorical = categorical_flags(sample)

    def test(chunk: slice) -> tuple[Floats, Ints]:
        x, levelled = sample.x[chunk], categorical[chunk]
        sums, filled = project(x, members[1:])
        sums = np.column_stack([-sums.sum(axis=1), sums])
        sizes = np.tile(members.sum(axis=1), (len(x), 1))
        gaps = filled < len(groups)
        sizes[gaps] = ~np.isnan(x[gaps]) @ members.T
        present = np.count_nonzero(sizes, axis=1)
        p_values = f_tail((sums**2 / sizes.clip(min=1)).sum(axis=1), present - 1, filled - present)
        for column in np.flatnonzero(levelled | calibrated & (p_values < CALIBRATED_BELOW)):
            rows = ~np.isnan(x[column])
            compare = _contingency if levelled[column] else anova
            p_values[column] = compare(x[column, rows], groups[rows], calibrated)
        return p_values, len(groups) - filled

    cells = len(groups) * (1 + len(members) // 8)
    return _joined(map_chunks(test, len(sample.names), cells, reporter))


def anova(values: Floats, groups: Ints, calibrated: bool) -> float:
    """The one-way F test; for two groups, the pooled t test."""
    values = standardized(values[None])[0]
    sizes = np.bincount(groups)
    fitted = (np.bincount(groups, values) / sizes.clip(min=1))[groups]
    present = int(np.count_nonzero(sizes))
    test = float(fitted @ fitted), present - 1, len(values) - present
    return calibrated_tail(*test, fitted, values) if calibrated else float(f_tail(*test))


def _joined(chunks: list[tuple[Floats, Ints]]) -> Evidence:
    p_values, empty_cells = map(np.concatenate, zip(*chunks, strict=True))
    return Evidence(p_values, empty_cells)


def _contingency(codes: Floats, groups: Ints, calibrated: bool) -> float:
    """Whether a categorical variable's levels depend on the group."""
    levels = np.unique(codes, return_inverse=True)[1]
    groups = np.unique(groups, return_inverse=True)[1]
    n_levels, n_groups = levels.max() + 1, groups.max() + 1
    if n_groups < 2:
        return 1.0
    if calibrated:
        # Pearson's tail fails on rare levels, so each group is set against the rest.
        tested = range(n_groups if n_groups > 2 else 1)
        least = min(anova((groups == group).astype(float), levels, True) for group in tested)
        return min(1.0, least * len(tested))
    counts = np.bincount(levels * n_groups + groups, minlength=n_levels * n_groups)
    expected = np.outer(np.bincount(levels), np.bincount(groups)).ravel() / len(codes)
    statistic = np.sum((counts - expected) ** 2 / expected)
    return float(chdtrc((n_levels - 1) * (n_groups - 1), statistic))
