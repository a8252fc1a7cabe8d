"""The error models that a posterior weighs: scales of the response, and sizes of random effects."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.data.sample import Sample
from vitalfew.model.error_model import ErrorModel, Grouping
from vitalfew.model.scales import TRANSFORMS
from vitalfew.schema.base import Scale

SCALES: dict[Scale, float] = {
    "identity": 0.7,
    "log": 0.2,
    "sqrt": 0.05,
    "reciprocal": 0.05,
    "logit": 0.05,
    "percent_logit": 0.01,
}
RATIOS = (0.0, *(3.0**power for power in range(-2, 16)))
"""A random effect's variance over that of a run's own error."""

_NAMED, _REPEATS = (0.05, 4.0, 0.8), (0.95, 6.0, 1.0)
"""The chance of a ratio of 0; and the median and tail index of the log-logistic law otherwise."""
_NEAR_ALL = 90
"""Further below 100, nothing suggests that a response is a percentage."""
_FEWEST_SETTINGS = 8
"""With fewer, the error of a setting cannot be told from the effects."""


@dataclass(frozen=True)
class ErrorPrior:
    sample: Sample
    base: ErrorModel
    """On the first of the scales, with every ratio at 0."""
    scales: dict[Scale, float]

    @classmethod
    def given(cls, sample: Sample) -> "ErrorPrior":
        """Only what the caller gave."""
        errors = ErrorModel.of(sample)
        return cls(sample, errors, {errors.scale: 1.0})

    @classmethod
    def open(cls, sample: Sample, repeats: bool) -> "ErrorPrior":
        """Also the scales that the response allows and, if `repeats`, an error for each setting.

        Only where most settings are repeated: a few centre points cannot show such an error.
        """
        errors = ErrorModel.of(sample)
        labels = errors.cells(sample.settings)
        n_cells = labels.max() + 1
        known = any(grouping.n_groups == n_cells for grouping in errors.groupings)
        usual = 2 * (np.bincount(labels) > 1).sum() >= n_cells >= _FEWEST_SETTINGS
        if repeats and usual and not known:
            errors = errors.with_grouping(Grouping(None, labels))
        scales = {scale: chance for scale, chance in SCALES.items() if _suits(scale, sample.y)}
        return cls(sample, errors, scales if sample.scale == "auto" else {errors.scale: 1.0})

    def log_weight(self, errors: ErrorModel, freedom: int) -> float:
        """An error model's prior, and the Jacobian that makes evidence comparable across scales."""
        weight = np.log(self.scales[errors.scale]) + freedom * self._log_slopes[errors.scale]
        for grouping, ratio in zip(errors.groupings, errors.ratios, strict=True):
            weight += _log_chances(*_NAMED if grouping.column else _REPEATS)[RATIOS.index(ratio)]
        return float(weight)

    def rounding(self, scale: Scale) -> float:
        """The variance, on a scale, of rounding the response to its last digit."""
        return float((self._resolution * np.exp(self._log_slopes[scale])) ** 2 / 12)

    @cached_property
    def _resolution(self) -> float:
        y = self.sample.y
        steps = 10.0 ** (np.floor(np.log10(np.ptp(y))) - np.arange(7))
        counts = y[:200] / steps[:, None]
        whole = (np.abs(counts - counts.round()) < 1e-6).all(axis=1)
        return float(steps[whole].max(initial=0))

    @cached_property
    def _log_slopes(self) -> dict[Scale, float]:
        """Each scale's mean log slope. A response of 0 stands for what rounds to it."""
        y = self.sample.y
        least = self._resolution or np.abs(y[y != 0]).min()
        inside = np.where(y == 0, least / 2, y)
        return {scale: np.log(TRANSFORMS[scale].slope(inside)).mean() for scale in self.scales}


def _suits(scale: Scale, y: Floats) -> bool:
    if scale == "identity":
        return True
    if not TRANSFORMS[scale].takes(y).all() or not 1e-100 < y[y > 0].min() <= y.max() < 1e100:
        return False
    if scale == "percent_logit" and y.max() < _NEAR_ALL:
        return False
    # With two values, or far from 0 for its range, a response is a straight line on every scale.
    return bool(np.ptp(y) > 1e-3 * y.max() and ((y > y.min()) & (y < y.max())).any())


@cache
def _log_chances(of_zero: float, median: float, tail: float) -> Floats:
    odds = (np.array(RATIOS[1:]) / median) ** tail
    densities = odds / (1 + odds) ** 2
    logs: Floats = np.log(np.append(of_zero, (1 - of_zero) * densities / densities.sum()))
    return logs
