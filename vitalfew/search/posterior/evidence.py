"""The marginal likelihood of a model, under a separate prior on each term's effect β/σ.

An effect is the root mean square of what a term adds to the response: for a ±1 column, its
coefficient. The prior mixes three kinds of experiment. In one, a few modest effects of about equal
size share the signal. In another, effects have any size, but seldom one near 0. In the last there
is little noise, so that all effects are large together.

The flat-prior marginal likelihood is multiplied by each term's prior, convolved with the variance
of its estimate, and summed over a grid of σ.
"""

from math import exp, lgamma, log, pi, sqrt
from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Flags, Floats, Ids, Ints
from vitalfew.compiled import inlined_kernel, inner_kernel, lean_kernel, signed
from vitalfew.model.problem import Problem
from vitalfew.model.rules import size_of
from vitalfew.search.cholesky import COEFFICIENTS, RSS, VARIANCES, Cholesky, fit_and_estimate

MODEST_SHARE = 0.65
MODEST_SIGNAL = 4.5
"""The squares of modest effects add up to about this."""
MODEST_SPREAD = 0.25
"""Their standard deviation, relative to their size."""
MOMENT_SCALE = 4.0
"""τ of the density b² N(b; 0, τ) / τ, for effects of any size."""
TAIL_SHARE = 0.1
TAIL_SCALE = 25.0
"""c of the density that is proportional to (1 + b² / c)^(-3/4), for dominant and tiny effects."""

QUIET_SHARE = 0.05
"""Taken from the other two kinds in proportion."""
QUIET_SHAPE, QUIET_SCALE = 0.25, 25.0
"""Of the inverse gamma law of the variance that all effects share when there is little noise."""

_TAIL_NORM = 0.19068994
_NODES = 12
_ROOTS, _WEIGHTS, _MODEST, _ANY = range(4)


class Prior(NamedTuple):
    n_runs: int
    degrees_of_freedom: int
    unit: float
    """Multiplies the scales above, which are for 12 runs: larger studies seek smaller effects."""
    grid: Floats
    """Rows of √RSS / σ, of weights, and of scratch. Each thread needs its own."""


def new_prior(n_runs: int, degrees_of_freedom: int) -> Prior:
    # Most nodes have a larger σ than least squares finds, since selection shrinks the RSS.
    logs = np.sqrt(2 / degrees_of_freedom) * (2.8 - 1.3 * np.arange(_NODES))
    weights = np.exp(degrees_of_freedom / 2 * (logs - np.expm1(logs)))
    grid = np.zeros((4, _NODES))
    grid[_ROOTS], grid[_WEIGHTS] = (
        np.sqrt(degrees_of_freedom * np.exp(logs)),
        weights / weights.sum(),
    )
    return Prior(n_runs, degrees_of_freedom, sqrt(12 / n_runs), grid)


@inlined_kernel
def _bell(square: float) -> float:
    """exp(-square / 2), to 0.1% out to 3 standard deviations, in a form that vectorises."""
    step = square * (1 / 32)
    value = 1 / (1 + step * (1 + step * (0.5 + step * (1 / 6))))
    return (((value**2) ** 2) ** 2) ** 2


@inlined_kernel
def _weigh_column(prior: Prior, n_terms: int, effect: float, variance: float) -> None:
    """Multiplies in the prior of an effect whose estimate is `effect` × √RSS / σ."""
    grid, typical = prior.grid, sqrt(prior.unit * MODEST_SIGNAL / n_terms)
    near = 1 / (variance + (MODEST_SPREAD * typical) ** 2)
    wide = 1 / (variance + prior.unit * MOMENT_SCALE)
    far = 1 / (variance + prior.unit * TAIL_SCALE)
    shrinkage = 1 - variance * wide
    modest_peak = 0.5 * sqrt(near / (2 * pi))
    moment_peak = (1 - TAIL_SHARE) * wide * sqrt(wide / (2 * pi))
    tail_peak = TAIL_SHARE * _TAIL_NORM * sqrt(far)
    for node in range(_NODES):
        size = effect * grid[_ROOTS, node]
        modest = _bell((size - typical) ** 2 * near) + _bell((size + typical) ** 2 * near)
        moment = (shrinkage * size**2 + variance) * _bell(size**2 * wide)
        root = sqrt(1 + size**2 * far)
        grid[_MODEST, node] *= modest_peak * modest
        grid[_ANY, node] *= moment_peak * moment + tail_peak / (root * sqrt(root))


@inner_kernel
def _weigh_category(prior: Prior, count: int, square: float, variance: float) -> float:
    """The same for a term of several columns: a Cauchy density, alike in every direction.

    Returns the log of the part that is the same at every node.
    """
    grid, width, power = prior.grid, (2 * prior.unit + variance) / count, (count + 1) / 2
    last = 1 + square * grid[_ROOTS, _NODES - 1] ** 2 / width
    for node in range(_NODES):
        density = ((1 + square * grid[_ROOTS, node] ** 2 / width) / last) ** -power
        grid[_MODEST, node] *= density
        grid[_ANY, node] *= density
    return lgamma(power) - power * log(pi * last) - count / 2 * log(width)


@inner_kernel
def _log_quiet(prior: Prior, count: int, square: float, variance: float) -> float:
    """The log prior of `count` normal effects whose shared variance is unknown, and large."""
    grid, scale, power = prior.grid, prior.unit * QUIET_SCALE, QUIET_SHAPE + count / 2
    least = scale + (variance + square * grid[_ROOTS, _NODES - 1] ** 2) / 2
    total = 0.0
    for node in range(_NODES):
        spread = scale + (variance + square * grid[_ROOTS, node] ** 2) / 2
        total += grid[_WEIGHTS, node] * (spread / least) ** -power
    norm = lgamma(power) - lgamma(QUIET_SHAPE) + QUIET_SHAPE * log(scale) - count / 2 * log(2 * pi)
    return norm - power * log(least) + log(total)


@inlined_kernel
def _log_evidence(
    problem: Problem, cholesky: Cholesky, prior: Prior, model: Ids, width: int
) -> float:
    size, rss, runs, grid = size_of(model), cholesky.vectors[RSS, width], prior.n_runs, prior.grid
    free = signed(0)
    for at in range(size):
        free += problem.start[model[at] + 1] > problem.start[model[at]]
    for node in range(_NODES):
        grid[_MODEST, node] = MODEST_SHARE * grid[_WEIGHTS, node]
        grid[_ANY, node] = (1 - MODEST_SHARE) * grid[_WEIGHTS, node]
    flat, volume, column = -prior.degrees_of_freedom / 2 * log(rss), 1.0, 0
    separate = squares = variances = 0.0
    for at in range(size):
        count = problem.start[model[at] + 1] - problem.start[model[at]]
        square = variance = 0.0
        for _ in range(count):
            square += cholesky.vectors[COEFFICIENTS, column] ** 2
            variance += cholesky.vectors[VARIANCES, column]
            volume *= cholesky.lower[column, column] * (2 * pi / runs)
            column += 1
            if not 1e-100 < volume < 1e100:
                flat, volume = flat + log(volume) / 2, 1.0
        squares, variances = squares + square, variances + variance
        if count == 1:
            _weigh_column(prior, free, sqrt(square / (rss * runs)), variance / runs)
        elif count > 1:
            separate += _weigh_category(prior, count, square / (rss * runs), variance / runs)
        if grid[_ANY, _NODES - 1] < 1e-100 and grid[_MODEST, _NODES - 1] < 1e-100:
            separate -= 50 * log(10)
            for node in range(_NODES):
                grid[_MODEST, node] *= 1e50
                grid[_ANY, node] *= 1e50
    total = 0.0
    for node in range(_NODES):
        total += grid[_MODEST, node] + grid[_ANY, node]
    separate += log((1 - QUIET_SHARE) * total)
    shared = _log_quiet(prior, signed(width), squares / (rss * runs), variances / runs)
    shared += log(QUIET_SHARE)
    either = max(separate, shared) + log(1 + exp(-abs(separate - shared)))
    return flat + log(volume) / 2 + either


@lean_kernel
def score_models(
    problem: Problem, cholesky: Cholesky, prior: Prior, models: Ids, rss: Floats, evidence: Floats
) -> None:
    """Fills in each model's RSS and log evidence, which is -inf for a rank-deficient one."""
    for row in range(len(models)):
        width = fit_and_estimate(problem, cholesky, models[row], size_of(models[row]))
        rss[row], evidence[row] = 1.0, -np.inf
        if width >= 0:
            rss[row] = cholesky.vectors[RSS, width]
            evidence[row] = _log_evidence(problem, cholesky, prior, models[row], width)


@lean_kernel
def classify(is_main: Flags, models: Ids, sizes: Ints, mains: Ints) -> None:
    for row in range(len(models)):
        sizes[row] = size_of(models[row])
        for at in range(sizes[row]):
            mains[row] += is_main[models[row, at]]
