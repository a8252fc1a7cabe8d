"""A Gaussian process on some runs, and the search for its likeliest parameters."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from vitalfew.arrays import Floats
from vitalfew.metamodels.covariance import (
    CURVE,
    DECAY,
    JOINT,
    NOISE,
    RELEVANCE,
    Points,
    covariance,
    matern,
    prior_variances,
)
from vitalfew.plan import Reporter

_SHARED_BOUNDS = [(-12.0, 7.0), (-17.0, 3.0)]
_VARIABLE_BOUNDS = [(-20.0, 6.5), (-25.0, 4.0), (0.0, 12.0)]
"""For a standardized response. They keep the covariance factorable in double precision."""
_LONGEST_STEP = 2.0
_DAMPING = 0.1


@dataclass(frozen=True)
class Process:
    """The covariance has one more factor, `variance`, which always takes its likeliest value."""

    points: Points
    y: Floats
    """Standardized."""
    precisions: Floats
    """Of each run's noise, relative to the others."""
    parameters: Floats

    @cached_property
    def _factored(self) -> tuple[Floats, Floats]:
        total, slope = covariance(self.points, self.points, self.parameters)
        diagonal = np.einsum("ii->i", total)
        diagonal += np.exp(self.parameters[NOISE]) / self.precisions + 1e-12 * diagonal
        factor, failed = lapack.dpotrf(total.T, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("The covariance is not positive definite.")
        return factor, slope

    def whiten(self, columns: Floats) -> Floats:
        """Rows that had this covariance come out uncorrelated, and of equal variance."""
        return np.asarray(blas.dtrsm(1.0, self._factored[0], columns.T, lower=True).T)

    @cached_property
    def duals(self) -> Floats:
        """The inverse covariance times the response."""
        return np.asarray(lapack.dpotrs(self._factored[0], self.y, lower=True)[0])

    @cached_property
    def variance(self) -> float:
        return max(float(self.y @ self.duals) / len(self.y), 1e-30)

    @cached_property
    def log_likelihood(self) -> float:
        spread = np.log(self._factored[0].diagonal()).sum()
        return float(-len(self.y) / 2 * np.log(self.variance) - spread)

    @cached_property
    def _inverse(self) -> Floats:
        lower = lapack.dpotri(self._factored[0], lower=True)[0]
        inverse: Floats = lower + lower.T
        np.einsum("ii->i", inverse)[:] /= 2
        return inverse

    def left_out(self) -> tuple[Floats, Floats]:
        """Each run's error when the others predict it, and that error's standard deviation."""
        diagonal = self._inverse.diagonal()
        return self.duals / diagonal, np.sqrt(self.variance / diagonal)

    def predict(self, points: Points) -> Floats:
        loads = self.points.weighted(self.parameters) @ self.duals
        joint = matern(points, self.points, self.parameters)[0] @ self.duals
        return np.asarray(joint + loads @ points.weighted(self.parameters) + self.duals.sum())

    def deviations(self, points: Points) -> Floats:
        """The standard deviation of a new run about its prediction."""
        known = (self.whiten(covariance(points, self.points, self.parameters)[0]) ** 2).sum(axis=1)
        doubt = np.maximum(prior_variances(points, self.parameters) - known, 0)
        return np.asarray(np.sqrt(self.variance * (doubt + np.exp(self.parameters[NOISE]))))

    def without(self, position: int) -> "Process":
        parameters = np.delete(self.parameters, np.arange(3) + 2 + 3 * position)
        return replace(self, points=self.points.without(position), parameters=parameters)

    def relevance_scores(self, coordinates: Floats) -> tuple[Floats, Floats]:
        """For each coordinate, the likelihood's derivative by its inverse squared length, and the
        covariance's derivative times `duals`."""
        slope, duals = self._factored[1], self.duals
        weights = np.outer(duals, duals / self.variance)
        weights -= self._inverse
        weights *= slope
        squares = coordinates**2
        gradient = np.einsum("ij,ij->i", coordinates @ weights, coordinates)
        gradient -= squares @ weights.sum(axis=1)
        spread = np.vstack([duals, coordinates * duals, squares * duals]) @ slope
        once, twice = np.split(spread[1:], 2)
        return gradient, 2 * coordinates * once - squares * spread[0] - twice

    def information(self, changes: Floats) -> Floats:
        """A root of the average information (Gilmour, Thompson and Cullis 1995)."""
        along = changes @ self.duals / (self.variance * len(self.y))
        return np.asarray(
            self.whiten(changes - np.outer(along, self.y)) / (2 * self.variance) ** 0.5
        )

    def derivatives(self) -> tuple[Floats, Floats]:
        """The log-likelihood's gradient, and an estimate of minus its Hessian."""
        points, duals, inverse = self.points, self.duals, self._inverse
        gradient = np.empty(len(self.parameters))
        changes = np.empty((len(gradient), len(duals)))
        variables = np.arange(len(points.axes))[:, None]

        owned = points.coordinate_owners == variables
        slopes, moves = self.relevance_scores(points.stretched(self.parameters))
        gradient[RELEVANCE], changes[RELEVANCE] = owned @ slopes, owned @ moves

        shapes = points.weighted(self.parameters)
        loads = shapes @ duals
        slopes = (loads**2 / self.variance - np.einsum("ij,ij->i", shapes @ inverse, shapes)) / 2
        owned = points.shape_owners == variables
        for at, weights in ((CURVE, owned), (DECAY, owned * -points.log_degrees)):
            gradient[at], changes[at] = weights @ slopes, (weights * loads) @ shapes

        noise = np.exp(self.parameters[NOISE]) / self.precisions
        gradient[NOISE] = noise @ (duals**2 / self.variance - inverse.diagonal()) / 2
        changes[NOISE] = noise * duals

        # Scaling all parts at once changes nothing, which gives the joint part's share.
        mean = (duals.sum() ** 2 / self.variance - inverse.sum()) / 2
        gradient[JOINT] = -(gradient[NOISE] + gradient[CURVE].sum() + mean)
        changes[JOINT] = self.y - changes[NOISE] - changes[CURVE].sum(axis=0) - duals.sum()
        root = self.information(changes)
        return gradient, root @ root.T


def maximized(process: Process, reporter: Reporter, steps: int, goal: float | None) -> Process:
    """Climbs the likelihood by damped Newton steps.

    With a `goal`, it stops once that log-likelihood is reached or plainly out of reach.
    """
    low, high = np.array(_SHARED_BOUNDS + _VARIABLE_BOUNDS * len(process.points.axes)).T
    damping = _DAMPING
    for _ in range(steps):
        reporter.check()
        if goal is not None and process.log_likelihood >= goal:
            break
        gradient, information = process.derivatives()
        at = process.parameters
        free = np.where(gradient > 0, at < high, at > low)
        curvature = information[np.ix_(free, free)]
        for _ in range(4):
            step = np.zeros(len(at))
            step[free] = _bounded_step(curvature, gradient[free], damping)
            moved = replace(process, parameters=(at + step).clip(low, high))
            if (gain := moved.log_likelihood - process.log_likelihood) > 0:
                break
            damping *= 8
        else:
            break
        process, damping = moved, max(damping / 3, _DAMPING)
        if gain < (0.05 if goal is None else max(0.05, (goal - process.log_likelihood) / 10)):
            break
    return process


def _bounded_step(curvature: Floats, gradient: Floats, damping: float) -> Floats:
    """Each parameter is damped by its own slope, so that none leaps and the rest still move."""
    ridge = damping + np.abs(gradient) * (damping / _DAMPING) ** 0.5 / (2 * _LONGEST_STEP)
    step = np.linalg.solve(curvature + np.diag(ridge), gradient)
    return np.asarray(step.clip(-_LONGEST_STEP, _LONGEST_STEP))


def predictive_scores(errors: Floats, deviations: Floats) -> Floats:
    """Log densities, up to a constant, under a t law, so that no single run decides."""
    return np.asarray(-np.log(deviations) - 2.5 * np.log1p((errors / deviations) ** 2 / 3))
