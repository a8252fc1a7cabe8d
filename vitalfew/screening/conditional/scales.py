"""The scales on which a response may be modelled: its own and, if it is skewed, a logarithm."""

from dataclasses import dataclass

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.screening.standardize import standardized

_SKEWED = 1.0
_WILD = 1e4
"""Values this many spreads from the median, such as a code for failure, would swamp rounding."""


@dataclass(frozen=True)
class Scale:
    y: Floats
    """Standardized."""
    log_jacobian: float
    """Makes likelihoods on different scales comparable."""
    logarithmic: bool


def candidate_scales(y: Floats, robust: bool) -> list[Scale]:
    y = y / np.abs(y).max()
    if not robust:
        return [_scale(y, 0.0, logarithmic=False)]
    low, middle, high = np.sort(y)[[len(y) // 20, len(y) // 2, -1 - len(y) // 20]]
    reach = _WILD * (high - low) or np.inf
    scales = [_scale(y.clip(middle - reach, middle + reach), 0.0, logarithmic=False)]
    skew = _skew(y)
    if abs(skew) > _SKEWED and len(np.unique(y)) > 2:
        logs = _logarithm(y * np.sign(skew))
        scales.append(_scale(logs, -float(logs.sum()), logarithmic=True))
    return scales


def _logarithm(y: Floats) -> Floats:
    """Of the values themselves if that evens them out; else measured from just under the least."""
    if y.min() > 0 and abs(_skew(np.log(y))) < _SKEWED:
        return np.log(y)
    above = y - y.min()
    return np.asarray(np.log(above + np.quantile(above[above > 0], 0.1)))


def _scale(y: Floats, log_jacobian: float, logarithmic: bool) -> Scale:
    z = standardized(y[None])[0]
    return Scale(z, log_jacobian + len(y) * float(np.log(np.ptp(z) / np.ptp(y))), logarithmic)


def _skew(y: Floats) -> float:
    z = standardized(y[None])[0]
    return float(z @ z**2 * np.sqrt(len(y)))
