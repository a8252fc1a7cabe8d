"""Finds a sparse model of the response, on the scale that suits it."""

from dataclasses import dataclass, replace

import numpy as np

from vitalfew.plan import Reporter
from vitalfew.screening.conditional.blocks import Library
from vitalfew.screening.conditional.crowds import crowded_model
from vitalfew.screening.conditional.growth import grow, model_cost, partner_variables
from vitalfew.screening.conditional.scales import Scale, candidate_scales
from vitalfew.screening.conditional.survey import Survey, nominate, promising, survey
from vitalfew.screening.evidence import Stage
from vitalfew.screening.linear_model import LinearModel

_MOST_ROUNDS = 6
_WELL_EXPLAINED = 0.03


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
        _begin(scale, library, robust, idle) for scale in candidate_scales(library.sample.y, robust)
    ]
    search = min(starts, key=lambda start: _misfit(start, len(library.variables)))
    for done in range(1, _MOST_ROUNDS):
        if search.settled:
            return search
        search = _round(search.scale, search.model, library, Stage(reporter, 1 - 0.7**done))
    return replace(search, survey=survey(search.model, library, [], Stage(reporter, 1)))


def _round(scale: Scale, model: LinearModel, library: Library, reporter: Reporter) -> Search:
    nominees = nominate(model, library, reporter)
    partners = partner_variables(model, nominees, len(library.variables))
    found = survey(model, library, partners, reporter)
    grown = grow(model, library, promising(library, found.merits, partners), nominees, reporter)
    return Search(scale, grown, found, settled=grown.effects == model.effects)


def _begin(scale: Scale, library: Library, robust: bool, reporter: Reporter) -> Search:
    """The first round, from nothing and, if that leaves much unexplained, from a joint fit."""
    empty = LinearModel.empty(scale.y, robust)
    searches = [_round(scale, empty, library, reporter)]
    found = searches[0].model
    if found.rss > _WELL_EXPLAINED * empty.rss:
        crowd = crowded_model(empty, library, reporter)
        if len(set(crowd.variables) - set(found.variables)) > 1:
            searches.append(_round(scale, crowd, library, reporter))
    return min(searches, key=lambda search: _misfit(search, len(library.variables)))


def _misfit(search: Search, p: int) -> float:
    """Minus the log-likelihood of the untransformed response, with Laplace errors and a penalty."""
    model = search.model
    n = len(model.y)
    error = np.abs(model.y - model.fitted(model.response)).mean() * np.sqrt(n / model.df)
    return float(n * np.log(max(error, 1e-12)) - search.scale.log_jacobian + model_cost(model, p))
