"""Numbers that stand for a categorical variable."""

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.screening.standardize import standardized


def indicators(codes: Floats, most: int) -> Floats:
    """Standardized 0/1 columns for the commonest levels, at most `most` and never all of them."""
    levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    common = levels[np.argsort(-counts, kind="stable")[: min(most, len(levels) - 1)]]
    return standardized(np.where(np.isnan(codes), np.nan, codes == common[:, None]))


def level_means(codes: Floats, target: Floats) -> Floats:
    """Each cell replaced by the mean of `target` at its level. Empty cells stay empty."""
    known = ~np.isnan(codes) & ~np.isnan(target)
    levels = np.nan_to_num(codes).astype(np.int64)
    sums = np.bincount(levels[known], target[known], levels.max() + 1)
    counts = np.bincount(levels[known], minlength=len(sums))
    means = np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)
    return np.where(np.isnan(codes), np.nan, means[levels])
