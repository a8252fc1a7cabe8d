"""Least squares by QR, for everything that is reported."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import norm, qr, solve_triangular

from vitalfew.arrays import Floats

RSS_FLOOR = 1e-12
"""An RSS under this share of the total sum of squares is an exact fit, to every method."""

_RANK_TOLERANCE = 1e-11


@dataclass(frozen=True)
class LinearFit:
    intercept: float
    coefficients: Floats
    """0 for a column that the others already span."""
    residuals: Floats
    rss: float
    r2: float
    rank: int


def least_squares(columns: Floats, y: Floats) -> LinearFit:
    """Fits `y` on an intercept and `columns`, which holds one column per row."""
    means = columns.mean(axis=1)
    centred = (columns - means[:, None]).T
    norms = np.linalg.norm(centred, axis=0)
    norms[norms == 0] = 1
    deviations = y - y.mean()
    q, r, order = qr(centred / norms, mode="economic", pivoting=True, check_finite=False)
    rank = int((np.abs(np.diag(r)) > _RANK_TOLERANCE).sum())
    projection = q[:, :rank].T @ deviations
    coefficients = np.zeros(len(columns))
    coefficients[order[:rank]] = solve_triangular(r[:rank, :rank], projection, check_finite=False)
    coefficients /= norms
    residuals = deviations - q[:, :rank] @ projection
    rss = float(residuals @ residuals)
    # Lengths stay in range in units where sums of squares vanish.
    left, total = (float(norm(part, check_finite=False)) for part in (residuals, deviations))
    r2 = 1 - (left / total) ** 2 if total else 0
    intercept = float(y.mean() - means @ coefficients)
    return LinearFit(intercept, coefficients, residuals, rss, r2, rank)
