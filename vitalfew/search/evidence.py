"""The marginal likelihood of a model, under a separate prior on each term's effect β/σ.

The flat-prior marginal likelihood is multiplied by each term's prior, convolved with the variance
of its and summed over a grid of σ. An effect is the root mean square of what a term adds
to the response, which for a ±1 column is its coefficient.
"""

from math import exp, lgamma, log, pi, sqrt
from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Floats, Ids
from vitalfew.search.cholesky import (
    COEFFICIENTS,
    RSS,
    VARIANCES,
    Design,
    Factor,
    fit_and_estimate,
)
from vitalfew.terms.rules import inlined_kernel, inner_kernel, lean_kernel, size_of

_NODES = 12
_TAIL_SHARE = 0.1
_TAIL_SCALE = 6.0
_TAIL_NORM = 0.19068994
"""1 / ∫ (1 + b²)^(-3/4) db."""


class Prior(NamedTuple):
    n_runs: int
    degrees_of_freedom: int
    spreads: Floats
    """τ of the moment density, by the number of terms that are not forced."""
    nodes: Floats
    """The grid, as values of RSS / σ²."""
    weights: Floats
    products: Floats
    """Scratch, so each thread needs its own prior."""


def new_prior(n_runs: int, degrees_of_freedom: int, largest: int) -> Prior:
    logs = np.sqrt(2 / degrees_of_freedom) * (2.8 - 1.3 * np.arange(_NODES))
    weights = np.exp(degrees_of_freedom / 2 * (logs - np.expm1(logs)))
    spreads = np.full(largest + 1, 0.6)
    nodes = degrees_of_freedom * np.exp(logs)
    return Prior(n_runs, degrees_of_freedom, spreads, nodes, weights / weights.sum(), logs)


@inlined_kernel
def _weigh_column(prior: Prior, spread: float, square: float, variance: float) -> None:
    """Multiplies in the prior of an effect whose squared estimate is `square` × node."""
    shrinkage = spread / (spread + variance)
    peak = (1 - _TAIL_SHARE) * shrinkage / (spread * sqrt(2 * pi * (spread + variance)))
    width = _TAIL_SCALE + variance
    tail = _TAIL_SHARE * _TAIL_NORM / sqrt(width)
    decay, ratio = -square / (2 * (spread + variance)), square / width
    for node in range(_NODES):
        at = prior.nodes[node]
        root = sqrt(1 + ratio * at)
        moment = (shrinkage * square * at + variance) * exp(decay * at)
        prior.products[node] *= peak * moment + tail / (root * sqrt(root))


@inner_kernel
def _weigh_category(prior: Prior, count: int, square: float, variance: float) -> float:
    """The same for a term of several columns: a Cauchy density, alike in every direction.

    Returns the log of the part that is the same at every node.
    """
    width, power = (1 + variance) / count, (count + 1) / 2
    first = 1 + square * prior.nodes[_NODES - 1] / width
    for node in range(_NODES):
        prior.products[node] *= ((1 + square * prior.nodes[node] / width) / first) ** -power
    return lgamma(power) - power * log(pi * first) - count / 2 * log(width)


@inlined_kernel
def _log_evidence(design: Design, factor: Factor, prior: Prior, model: Ids, width: int) -> float:
    size, rss, runs = size_of(model), factor.vectors[RSS, width], prior.n_runs
    free = 0
    for at in range(size):
        free += design.start[model[at] + 1] > design.start[model[at]]
    for node in range(_NODES):
        prior.products[node] = prior.weights[node]
    logs, scale, column = -prior.degrees_of_freedom / 2 * log(rss), 1.0, 0
    for at in range(size):
        count = design.start[model[at] + 1] - design.start[model[at]]
        square = variance = 0.0
        for _ in range(count):
            square += factor.vectors[COEFFICIENTS, column] ** 2 / (rss * runs)
            variance += factor.vectors[VARIANCES, column] / runs
            scale *= sqrt(factor.lower[column, column] * 2 * pi / runs)
            column += 1
            if not 1e-100 < scale < 1e100:
                logs, scale = logs + log(scale), 1.0
        if count == 1:
            _weigh_column(prior, prior.spreads[free], square, variance)
        elif count > 1:
            logs += _weigh_category(prior, count, square, variance)
        if prior.products[_NODES - 1] < 1e-100:
            logs -= 100 * log(10)
            for node in range(_NODES):
                prior.products[node] *= 1e100
    total = 0.0
    for node in range(_NODES):
        total += prior.products[node]
    return logs + log(scale * total)


@lean_kernel
def score_models(
    design: Design, factor: Factor, prior: Prior, models: Ids, rss: Floats, evidence: Floats
) -> None:
    """Fills in each model's RSS and log evidence, which is -inf for a rank-deficient one."""
    for row in range(len(models)):
        width = fit_and_estimate(design, factor, models[row], size_of(models[row]))
        rss[row], evidence[row] = 1.0, -np.inf
        if width >= 0:
            rss[row] = factor.vectors[RSS, width]
            evidence[row] = _log_evidence(design, factor, prior, models[row], width)
