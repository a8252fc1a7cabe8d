"""A model's prior times its marginal likelihood.

The marginal likelihood under flat priors is multiplied by each term's prior at its estimate, and
summed over a grid of σ.
"""

from math import exp, lgamma, log, pi, sqrt
from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Flags, Floats, Ids
from vitalfew.compiled import inlined_kernel, inner_kernel, lean_kernel, unsigned
from vitalfew.model.problem import Problem
from vitalfew.model.rules import Rules, mark, size_of
from vitalfew.search.cholesky import COEFFICIENTS, RSS, VARIANCES, Cholesky, estimate, refactor
from vitalfew.search.posterior.effects import (
    ALIKE,
    ANY,
    HIERARCHY,
    LANES,
    LEAST_TYPICAL,
    LOGS,
    MODEST,
    NODES,
    SPREAD,
    SQUARES,
    STRAY_SCALE,
    EffectPrior,
    Effects,
    spread_density,
    start_laws,
    weigh_dense,
    weigh_sparse,
)
from vitalfew.search.posterior.model_prior import ModelPrior, log_priors

_HOPELESS, _USUAL_COST = 20.0, 3.0
"""This far below the best before its effects' priors, a model pays the usual cost a column."""


class Judge(NamedTuple):
    """All that scores a model. Each thread needs its own."""

    problem: Problem
    cholesky: Cholesky
    rules: Rules
    models: ModelPrior
    effects: EffectPrior
    present: Flags
    """Marks the terms of the model in hand."""
    estimates: Floats
    """A row for each of them: its columns, and the sums of their squares and variances."""


@inlined_kernel
def _effects(judge: Judge, model: Ids, size: int, rss: float) -> Effects:
    """Fills in `estimates`, as effects over √RSS."""
    problem, vectors, runs = judge.problem, judge.cholesky.vectors, judge.effects.n_runs
    column, count, product = unsigned(0), 0, 1.0
    logs = sizes = variances = 0.0
    for at in range(size):
        width = problem.start[model[at] + 1] - problem.start[model[at]]
        square = variance = 0.0
        for _ in range(width):
            square += vectors[COEFFICIENTS, column] ** 2
            variance += vectors[VARIANCES, column]
            column += unsigned(1)
        square, variance = square / (rss * runs), variance / runs
        judge.estimates[at, 0], judge.estimates[at, 1], judge.estimates[at, 2] = (
            width,
            square,
            variance,
        )
        if width and model[at] < len(judge.models.weights):
            count, sizes, variances = count + 1, sizes + sqrt(square), variances + variance
            product *= square + variance / problem.freedom
            product *= 1.0 if judge.rules.is_main[model[at]] else HIERARCHY**2
            if not 1e-100 < product < 1e100:
                logs, product = logs + log(product), 1.0
    count = max(count, 1)
    least = judge.effects.unit * LEAST_TYPICAL**2 / (3 * problem.freedom)
    centre = max(exp((logs + log(product)) / count), least)
    return Effects(count, centre, sizes / count + 1e-30, variances / count)


@inlined_kernel
def _weigh_shared(judge: Judge, model: Ids, size: int) -> float:
    """Multiplies in what all laws share: strays' shifts, and the directions of wide terms' effects.

    Returns the log of a factor that it took out.
    """
    grid, runs, constant, needed = judge.effects.grid, judge.effects.n_runs, 0.0, False
    for node in range(NODES):
        grid[LOGS, node] = 0.0
    for at in range(size):
        width, square, variance = (
            judge.estimates[at, 0],
            judge.estimates[at, 1],
            judge.estimates[at, 2],
        )
        if model[at] >= len(judge.models.weights):
            needed = True
            for node in range(NODES):
                shift = square * grid[SQUARES, node]
                grid[LOGS, node] += log(spread_density(shift, variance, STRAY_SCALE**2 / runs))
        elif width > 1:
            needed, constant = True, constant + lgamma(width / 2) - width / 2 * log(pi)
            for node in range(NODES):
                grid[LOGS, node] -= (
                    (width - 1) / 2 * log(max(square * grid[SQUARES, node], variance))
                )
    if not needed:
        return 0.0
    peak = -np.inf
    for node in range(NODES):
        peak = max(peak, grid[LOGS, node])
    for node in range(NODES):
        weight = exp(grid[LOGS, node] - peak)
        for law in range(MODEST, SPREAD):
            grid[law, node] *= weight
        for lane in range(node, LANES, NODES):
            grid[SPREAD, lane] *= weight
    return constant + peak


@inlined_kernel
def _totals(grid: Floats) -> tuple[float, float]:
    """Of the sparse laws and of the dense ones."""
    sparse = dense = 1e-300
    for node in range(NODES):
        sparse += grid[MODEST, node] + grid[ANY, node]
        dense += grid[ALIKE, node]
    for lane in range(LANES):
        dense += grid[SPREAD, lane]
    return sparse, dense


@inlined_kernel
def _rescale(grid: Floats) -> tuple[float, float]:
    """Keeps long products in range. Returns the logs of what it took out."""
    sparse, dense = _totals(grid)
    for lane in range(LANES):
        for law in range(MODEST, SPREAD + 1):
            grid[law, lane] /= dense if law >= ALIKE else sparse
    return log(sparse), log(dense)


@inner_kernel
def log_score(judge: Judge, model: Ids, size: int, width: int, bar: float) -> float:
    """For the marked model, which `cholesky` has fitted. Rough, if it cannot reach the `bar`."""
    prior, freedom = judge.effects, judge.problem.freedom
    sparse, dense = log_priors(judge.models, judge.rules, judge.present, model, size)
    rss = max(judge.cholesky.vectors[RSS, width], freedom * prior.rounding)
    flat, volume = -freedom / 2 * log(rss), 1.0
    ceiling = flat + max(sparse, dense)
    if ceiling < bar:
        return ceiling - _USUAL_COST * width
    estimate(judge.cholesky, width)
    for column in range(width):
        volume *= judge.cholesky.lower[column, column] * (2 * pi / prior.n_runs)
        if not 1e-100 < volume < 1e100:
            flat, volume = flat + log(volume) / 2, 1.0
    effects = _effects(judge, model, size, rss)
    start_laws(prior, effects)
    flat += log(volume) / 2 + _weigh_shared(judge, model, size)
    for at in range(size):
        count, variance = judge.estimates[at, 0], judge.estimates[at, 2]
        if count and model[at] < len(judge.models.weights):
            # The estimate of several columns is seldom shorter than its noise.
            term = judge.estimates[at, 1], variance if count > 1 else 0.0, variance
            if sparse > -np.inf:
                weigh_sparse(prior, effects, term)
            weigh_dense(prior, effects, term, judge.rules.is_main[model[at]])
        if at % 16 == 15:
            taken = _rescale(prior.grid)
            sparse, dense = sparse + taken[0], dense + taken[1]
    totals, higher = _totals(prior.grid), max(sparse, dense)
    return flat + higher + log(exp(sparse - higher) * totals[0] + exp(dense - higher) * totals[1])


@lean_kernel
def score_models(judge: Judge, models: Ids, figures: Floats, best: float) -> float:
    """Fills in each model's RSS and log score, which is -inf for a rank-deficient one.

    Takes and returns the best score so far.
    """
    for row in range(len(models)):
        model, size = models[row], size_of(models[row])
        width = refactor(judge.problem, judge.cholesky, model, size)
        figures[row, 0], figures[row, 1] = 1.0, -np.inf
        if width >= 0:
            mark(judge.present, model, size, True)
            figures[row, 0] = judge.cholesky.vectors[RSS, width]
            figures[row, 1] = log_score(judge, model, size, width, best - _HOPELESS)
            best = max(best, figures[row, 1])
            mark(judge.present, model, size, False)
    return best
