"""From the share of a sum of squares that a test explains, to its p-value."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, chdtrc

from vitalfew.arrays import Floats
from vitalfew.linear.saddlepoint import saddlepoint

CALIBRATED_BELOW = 0.1
"""Larger p-values decide nothing, and the F distribution is close enough for them."""

_SMALLEST_SHARE = 1e-15


def f_tail(explained: ArrayLike, df: ArrayLike, df_left: ArrayLike) -> Floats:
    """The textbook F test, or two-sided t test. It is 1 where there is nothing to test."""
    used, left = np.asarray(df, dtype=float), np.asarray(df_left, dtype=float)
    unexplained = np.clip(1 - np.asarray(explained), _SMALLEST_SHARE, 1)
    tail = betainc(np.maximum(left, 1) / 2, np.maximum(used, 1) / 2, unexplained)
    return np.where((used > 0) & (left > 0), tail, 1.0)


def calibrated_tail(
    explained: float, df: int, df_left: float, fitted: Floats, noise: Floats, tied: bool = False
) -> float:
    """The F test, weakened to what reshuffling `noise` against the `fitted` pattern supports.

    The two differ when a few rows carry the pattern and the noise has a long tail. The result is
    never below the textbook p-value. Luck can fit `tied` values perfectly, as it cannot fit
    continuous ones, so they get no more than the χ² tail of the score test.
    """
    if df < 1 or df_left <= 0:
        return 1.0
    z, w, u = saddlepoint(fitted, noise)
    if w == 0:
        return 1.0
    # At the edge of the possible sums u falls to 0, and the tail rises to Chernoff's bound.
    correction = min(max(w / u, 1.0), max(w * math.sqrt(math.pi / 2), 1.0))
    supported = max(w**2 - 2 * math.log(correction), 0.0)
    explained = min(explained, 1.0) * min(supported / z**2, 1.0)
    tail = betainc(df_left / 2, df / 2, max(1 - explained, _SMALLEST_SHARE))
    return float(max(tail, chdtrc(df, explained * (df + df_left))) if tied else tail)
