"""A start for responses with so many effects that each drowns in the others' variance.

Forward selection cannot begin there, but a fit of all variables at once can rank them.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import qr
from scipy.special import betaln, gammaln

from vitalfew.arrays import Floats, Ints
from vitalfew.linear.least_squares import least_squares
from vitalfew.linear.tolerances import RSS_FLOOR
from vitalfew.plan import Reporter
from vitalfew.schema.screening import FdrSpec
from vitalfew.screening.coefficients import coefficient_evidence, count_coefficients
from vitalfew.screening.conditional.expansion import Expansion
from vitalfew.screening.conditional.linear_model import LinearModel
from vitalfew.screening.conditional.stepwise import room
from vitalfew.screening.standardize import project
from vitalfew.screening.step_up import step_up

_FULL_FIT_COST = 2e9
"""The most n p² for a least-squares fit of all variables."""
_SWEEPS = 14
_LENIENT = FdrSpec.model_construct(alpha=0.3)


def dense_model(empty: LinearModel, expansion: Expansion, reporter: Reporter) -> LinearModel:
    """The lines that a joint fit picks out, to be pruned. It is `empty` if none beats chance."""
    model = empty
    for variable in _jointly_chosen(empty, expansion, reporter):
        effect = expansion.blocks(np.array([variable]), 2).effect(0, 0)
        if len(effect.columns) <= room(model):
            model = model.plus(effect)
        reporter.check()
    return model


def _jointly_chosen(empty: LinearModel, expansion: Expansion, reporter: Reporter) -> Ints:
    n = expansion.n
    columns = count_coefficients(expansion.sample)
    dense = expansion.variables[:0]
    if columns + 10 < n and n * columns**2 <= _FULL_FIT_COST:
        sample = replace(expansion.sample, y=empty.response / empty.basis[0])
        p_values = coefficient_evidence(sample, expansion.variables, False, reporter).p_values
        ranked = expansion.variables[np.argsort(p_values[expansion.variables], kind="stable")]
        dense = ranked[: step_up(p_values[ranked], _LENIENT).selected.sum()]
    if n < 2 * columns:
        sizes = _stagewise_fit(expansion, empty, reporter)
        ranked = expansion.variables[np.argsort(-sizes, kind="stable")][: room(empty)]
        dense = max(dense, ranked[: _best_count(empty, expansion, ranked)], key=len)
    return dense


def _stagewise_fit(expansion: Expansion, empty: LinearModel, reporter: Reporter) -> Floats:
    """Each coefficient's size, by a pursuit that takes in and drops many variables at a time."""
    x, variables = expansion.sample.x, expansion.variables
    most = min(room(empty), expansion.n // 4)
    sizes, residual = np.zeros(len(variables)), empty.residual
    for sweep in range(_SWEEPS):
        scores = np.abs(project(x, residual[None])[0][variables, 0])
        kept = np.argsort(-sizes)[: min(np.count_nonzero(sizes), most * sweep // _SWEEPS)]
        chosen = np.union1d(kept, np.argsort(-scores)[: 1 + most // 6])
        fit = least_squares(expansion.lines(variables[chosen]), empty.residual)
        sizes, residual = np.zeros(len(variables)), fit.residuals
        sizes[chosen] = np.abs(fit.coefficients)
        reporter.check()
    return sizes


def _best_count(empty: LinearModel, expansion: Expansion, ranked: Ints) -> int:
    """How many leading variables fit most improbably well, given all subsets of that size."""
    if not len(ranked):
        return 0
    q, _ = qr(expansion.lines(ranked).T, mode="economic")
    left = np.maximum(1 - np.cumsum((empty.residual @ q) ** 2) / empty.rss, RSS_FLOOR)
    p, k = len(expansion.variables), np.arange(1, len(ranked) + 1)
    df = empty.df - k
    surprise = betaln(df / 2, k / 2) + np.log(df / 2) - df / 2 * np.log(left)
    surprise -= (k / 2 - 1) * np.log(np.maximum(1 - left, k / empty.df))
    subsets = gammaln(p + 1) - gammaln(k + 1) - gammaln(p - k + 1)
    return int(np.argmax(np.append(0, surprise - subsets - k)))
