"""What new runs would tell of the rival models."""

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.model.fit import FittedModel
from vitalfew.model.rivals import Rivals

_LEAST_VARIANCE = 1e-8
"""Of the response's squared range, so that exact fits too have a distance."""
_LEAST_INCLUSION = 1e-4
_DISAGREEMENT_WEIGHT = 0.5


class Information:
    """The sum of two log determinants, each of a covariance of the new runs' means, plus noise.

    One is of the rivals' predictions: it rewards runs on which they disagree, each in another way.
    The other is of a model with all their terms, each as free as it is probable: it rewards runs
    that untangle those terms, which also serves the models that are in no list yet.
    """

    def __init__(self, fitted: FittedModel, rivals: Rivals) -> None:
        errors, self.rivals = fitted.errors, rivals
        self.run_variance = (1 + sum(errors.ratios)) / errors.typical_weight
        self.variances = np.maximum(rivals.variances, _LEAST_VARIANCE)

        # Runs that only confirm the first model teach little, so its rivals count for more.
        weights = np.sqrt(rivals.probabilities)
        weights /= weights.sum()
        gaps = rivals.coefficients - weights @ rivals.coefficients
        noise = self.run_variance * (weights @ self.variances)
        self._between = np.linalg.qr(gaps * np.sqrt(weights / noise)[:, None], mode="r")

        each = np.repeat(rivals.probabilities, rivals.places.shape[1])
        inclusion = np.bincount(rivals.places.ravel(), each)[: len(rivals.columns)]
        known = errors.whiten(rivals.columns)
        precision = self.run_variance * known @ known.T
        precision += np.diag(1 / np.maximum(inclusion, _LEAST_INCLUSION))
        self._within = np.linalg.inv(np.linalg.cholesky(precision))

    def gains(self, columns: Floats, n_fixed: int) -> Floats:
        """Of adding each other run to the first `n_fixed`. Runs are in columns."""
        between = added_log_determinant(self._between @ columns, n_fixed)
        return (
            added_log_determinant(self._within @ columns, n_fixed) + _DISAGREEMENT_WEIGHT * between
        )

    def separation(self, columns: Floats, rival: int) -> float:
        """The Mahalanobis distance between the first model's predictions and a rival's."""
        rivals, pair, count = self.rivals, [0, rival], columns.shape[1]
        own = np.vstack([columns, np.zeros(count)])[rivals.places[pair]]
        spreads = own.mT @ rivals.inverses[pair] @ own + self.run_variance * np.eye(count)
        covariance = np.mean(spreads * self.variances[pair, None, None], axis=0)
        gap = (rivals.coefficients[0] - rivals.coefficients[rival]) @ columns
        return float(np.sqrt(gap @ np.linalg.solve(covariance, gap)))


def added_log_determinant(roots: Floats, n_fixed: int) -> Floats:
    """How each later column raises log det(I + RᵀR) when it joins the first `n_fixed` in R."""
    fixed, others = roots[:, :n_fixed], roots[:, n_fixed:]
    shared = fixed.T @ others
    known = shared * np.linalg.solve(np.eye(n_fixed) + fixed.T @ fixed, shared)
    gains: Floats = np.log1p(np.maximum((others**2).sum(axis=0) - known.sum(axis=0), 0))
    return gains
