"""The scales on which a response may be modelled: its own and, if it is skewed, a logarithm."""

from dataclasses import dataclass

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.data.sample import Sample
from vitalfew.screening.standardize import standardized

_SKEWED = 1.0


@dataclass(frozen=True)
class Response:
    """The response on one scale."""

    y: Floats
    """Standardized."""
    log_slopes: Floats
    """Of the transformation at each run. They make likelihoods on different scales comparable."""
    logarithmic: bool


def candidate_scales(sample: Sample, robust: bool) -> list[Response]:
    y = sample.y / np.abs(sample.y).max()
    scales = [_scale(y, np.zeros(len(y)), logarithmic=False)]
    skew = _skew(y)
    if robust and sample.scale == "auto" and abs(skew) > _SKEWED and len(np.unique(y)) > 2:
        logs = _logarithm(y * np.sign(skew))
        scales.append(_scale(logs, -logs, logarithmic=True))
    return scales


def _logarithm(y: Floats) -> Floats:
    """Of the values themselves if that evens them out; else measured from just under the least."""
    if y.min() > 0 and abs(_skew(np.log(y))) < _SKEWED:
        return np.log(y)
    above = y - y.min()
    return np.asarray(np.log(above + np.quantile(above[above > 0], 0.1)))


def _scale(y: Floats, log_slopes: Floats, logarithmic: bool) -> Response:
    z = standardized(y[None])[0]
    return Response(z, log_slopes + np.log(np.ptp(z) / np.ptp(y)), logarithmic)


def _skew(y: Floats) -> float:
    z = standardized(y[None])[0]
    return float(z @ z**2 * np.sqrt(len(y)))
