"""How much the predictions of rival models overlap on a set of new runs.

The measure is Bhattacharyya's coefficient, whose weighted sum over pairs bounds the chance of
picking the wrong model afterwards. Unlike Meyer, Steinberg and Box's sum of divergences, it stops
rewarding a pair that is already apart.
"""

from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.model.rivals import Rivals

_MOST_PAIRS = 500
_LEAST_VARIANCE = 1e-8
"""Of the response's squared range, so that exact fits too have a distance."""


class Overlaps(NamedTuple):
    """By pair of models and by candidate."""

    coefficients: Floats
    distances: Floats
    """Squared, in standard deviations."""


class Pairs:
    """The pairs of rivals that are most easily mistaken for each other."""

    def __init__(self, rivals: Rivals, run_variance: float) -> None:
        self.rivals, self.run_variance = rivals, run_variance
        self.variances = np.maximum(rivals.variances, _LEAST_VARIANCE)
        firsts, seconds = np.triu_indices(len(rivals.models), 1)
        weights = np.sqrt(rivals.probabilities[firsts] * rivals.probabilities[seconds])
        kept = np.argsort(-weights, kind="stable")[:_MOST_PAIRS]
        self.firsts: Ints = firsts[kept]
        self.seconds: Ints = seconds[kept]
        self.weights: Floats = weights[kept]
        self._df = (rivals.df[self.firsts] + rivals.df[self.seconds])[:, None] / 2

    def overlaps(self, columns: Floats, n_fixed: int) -> Overlaps:
        """Of the first `n_fixed` runs together with each of the others. Runs are in columns."""
        rivals, count = self.rivals, columns.shape[1]
        own = np.vstack([columns, np.zeros(count)])[rivals.places]
        spread = rivals.inverses @ own * self.variances[:, None, None]
        noise = self.run_variance * self.variances[:, None]
        # Each model's variance at every run, and its covariance with each fixed one.
        variances = np.einsum("kij,kij->kj", own, spread) + noise
        covariances = own[:, :, :n_fixed].mT @ spread
        means = rivals.coefficients @ columns
        firsts, seconds = self.firsts, self.seconds
        volumes = _conditioned(variances, covariances, means)[0]
        shared, distances = _conditioned(
            (variances[firsts] + variances[seconds]) / 2,
            (covariances[firsts] + covariances[seconds]) / 2,
            means[firsts] - means[seconds],
        )
        # σ is uncertain too, so the overlap falls off as a t distribution does.
        logs = (volumes[firsts] + volumes[seconds]) / 4 - shared / 2
        logs -= self._df / 2 * np.log1p(distances / (4 * self._df))
        return Overlaps(np.exp(logs), distances)


def _conditioned(variances: Floats, covariances: Floats, gaps: Floats) -> tuple[Floats, Floats]:
    """The log determinant and squared distance of the fixed runs with each other one."""
    n_fixed = covariances.shape[1]
    block = covariances[:, :, :n_fixed].copy()
    block[:, range(n_fixed), range(n_fixed)] = variances[:, :n_fixed]
    whitener = np.linalg.inv(np.linalg.cholesky(block))
    parts, known = whitener @ covariances[:, :, n_fixed:], whitener @ gaps[:, :n_fixed, None]
    left = variances[:, n_fixed:] - np.einsum("kij,kij->kj", parts, parts)
    surprise = gaps[:, n_fixed:] - (known.mT @ parts)[:, 0]
    volume = np.log(left) - 2 * np.log(np.diagonal(whitener, axis1=1, axis2=2)).sum(axis=1)[:, None]
    return volume, (known**2).sum(axis=1) + surprise**2 / left
