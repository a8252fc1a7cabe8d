"""Finds a sparse model of the response, on the scale that suits it."""

from dataclasses import dataclass, replace

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.plan import Reporter
from vitalfew.screening.coefficients import coefficient_evidence, count_coefficients
from vitalfew.screening.conditional.blocks import Library
from vitalfew.screening.conditional.growth import grow, model_cost, partner_variables, prune, room
from vitalfew.screening.conditional.scales import Scale, candidate_scales
from vitalfew.screening.conditional.survey import Survey, nominate, promising, survey
from vitalfew.screening.evidence import Stage
from vitalfew.screening.linear_model import LinearModel

_MOST_ROUNDS = 6
_FULL_FIT_COST = 1e9
"""A linear fit of all variables suggests where to start while n p² is under this."""


@dataclass(frozen=True)
class Search:
    scale: Scale
    model: LinearModel
    survey: Survey
    """Of `model` once `settled`, and of the model before it until then."""
    settled: bool


def find_model(library: Library, robust: bool, reporter: Reporter) -> Search:
    """Alternates a survey of all variables with selection among the best of them."""
    idle = Stage(reporter, 0)
    starts = [
        _round(scale, _start(library, scale.y, robust, idle), library, idle)
        for scale in candidate_scales(library.sample.y, robust)
    ]
    search = min(starts, key=lambda start: _misfit(start, len(library.variables)))
    for done in range(1, _MOST_ROUNDS):
        if search.settled:
            return search
        search = _round(search.scale, search.model, library, Stage(reporter, 1 - 0.7**done))
    return replace(search, survey=survey(search.model, library, [], Stage(reporter, 1)))


def _round(scale: Scale, model: LinearModel, library: Library, reporter: Reporter) -> Search:
    nominees = nominate(model, library, reporter)
    partners = partner_variables(model, nominees)
    found = survey(model, library, partners, reporter)
    grown = grow(model, library, promising(library, found.merits, partners), nominees, reporter)
    return Search(scale, grown, found, settled=grown.effects == model.effects)


def _start(library: Library, y: Floats, robust: bool, reporter: Reporter) -> LinearModel:
    """Where rows allow, a fit of all variables shows effects that hide one another one by one."""
    model = LinearModel.empty(y, robust)
    n, columns = library.n, count_coefficients(library.sample)
    if columns > n - 10 or n * columns**2 > _FULL_FIT_COST:
        return model
    sample = replace(library.sample, y=y)
    p_values = coefficient_evidence(sample, library.variables, robust, reporter).p_values
    ranked = np.argsort(p_values, kind="stable")
    level = 0.05 * np.arange(1, len(ranked) + 1) / len(library.variables)
    for variable in ranked[p_values[ranked] < level]:
        effect = library.blocks(np.array([variable]), 2).effect(0, 0)
        if len(effect.columns) <= room(model):
            model = model.plus(effect)
        reporter.progress(0)
    return prune(model, len(library.variables), reporter)


def _misfit(search: Search, p: int) -> float:
    """Minus the log-likelihood of the untransformed response, with Laplace errors and a penalty."""
    model = search.model
    error = max(np.abs(model.y - model.fitted(model.response)).mean(), 1e-12)
    return float(len(model.y) * np.log(error) - search.scale.log_jacobian + model_cost(model, p))
