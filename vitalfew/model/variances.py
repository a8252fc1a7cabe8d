"""The sizes of random effects by restricted maximum likelihood, and what their doubt costs."""

from dataclasses import replace

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.linear.least_squares import LinearFit, least_squares
from vitalfew.linear.tolerances import RSS_FLOOR
from vitalfew.model.error_model import ErrorModel

_LARGEST_LOG_RATIO = 25.0
_NO_GAIN = 1e-6
_STEP = 0.01


def whitened_fit(errors: ErrorModel, columns: Floats, y: Floats) -> LinearFit:
    return least_squares(errors.whiten(columns), errors.whiten(y[None])[0], errors.intercept)


def estimate_ratios(errors: ErrorModel, columns: Floats, y: Floats) -> ErrorModel:
    """`y` has a range of about 1. A ratio that the data say nothing for is 0."""
    from scipy.optimize import minimize  # Slow to import, and most fits have no random effect.

    def deviance(logs: Floats) -> float:
        return _profile(errors, np.expm1(logs), columns, y)[0]

    bounds = [(0, _LARGEST_LOG_RATIO)] * len(errors.ratios)
    start = np.log1p(np.maximum(errors.ratios, 0.5))
    logs = minimize(deviance, start, bounds=bounds, options={"eps": 1e-6, "ftol": 1e-12}).x
    for at in range(len(logs)):
        without = np.where(np.arange(len(logs)) == at, 0, logs)
        if deviance(without) < deviance(logs) + _NO_GAIN:
            logs = without
    return replace(errors, ratios=tuple(np.expm1(logs).tolist()))


def satterthwaite(errors: ErrorModel, columns: Floats, y: Floats, residual_df: int) -> Floats:
    """Degrees of freedom for the intercept, for each column, and last for a new run's error."""
    ratios = np.array(errors.ratios)
    steps = _STEP * np.eye(len(ratios))[ratios > 0]
    spread = np.full(len(columns) + 2, 2 / residual_df)

    def at(move: Floats) -> tuple[float, Floats]:
        return _profile(errors, ratios * np.exp(move), columns, y)

    if len(steps):
        slopes = np.array([at(step)[1] - at(-step)[1] for step in steps]) / 2
        curvature = [
            [(at(a + b)[0] - at(a - b)[0] - at(b - a)[0] + at(-a - b)[0]) / 8 for a in steps]
            for b in steps
        ]
        spread += (slopes * (np.linalg.pinv(curvature) @ slopes)).sum(axis=0).clip(0)
    degrees: Floats = np.maximum(2 / spread, 1)
    return degrees


def _profile(
    errors: ErrorModel, ratios: Floats, columns: Floats, y: Floats
) -> tuple[float, Floats]:
    """Twice the negative restricted log likelihood, and the logs of the variances that it gives."""
    errors = replace(errors, ratios=tuple(ratios.tolist()))
    fit = whitened_fit(errors, columns, y)
    log_rss = np.log(max(fit.rss, RSS_FLOOR * errors.typical_weight))
    deviance = (errors.n_runs - 1 - fit.rank) * log_rss + errors.log_determinant
    deviance += 2 * np.log(np.abs(np.diag(fit.triangle))).sum()
    variances = np.append(np.vecdot(fit.covariance_root, fit.covariance_root), 1 + ratios.sum())
    return float(deviance), log_rss + np.log(np.maximum(variances, 1e-300))
