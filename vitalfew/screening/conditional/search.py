"""Finds a sparse model of the response, on the scale that suits it."""

from dataclasses import dataclass, replace

import numpy as np

from vitalfew.plan import Reporter
from vitalfew.screening.conditional.dense_start import dense_model
from vitalfew.screening.conditional.expansion import Expansion
from vitalfew.screening.conditional.linear_model import LinearModel
from vitalfew.screening.conditional.scales import Response, candidate_scales
from vitalfew.screening.conditional.scan import Scan, pair_candidates, promising, scan
from vitalfew.screening.conditional.stepwise import grow, model_cost, partner_variables
from vitalfew.screening.evidence import held

_MOST_ROUNDS = 6
_WELL_EXPLAINED = 0.03


@dataclass(frozen=True)
class Search:
    scale: Response
    model: LinearModel
    scan: Scan
    """Of `model` once `settled`, and of the model before it until then."""
    settled: bool


def find_model(expansion: Expansion, robust: bool, reporter: Reporter) -> Search:
    """Alternates a scan of all variables with selection among the best of them."""
    idle = held(reporter)
    starts = [
        _begin(scale, expansion, robust, idle)
        for scale in candidate_scales(expansion.sample, robust)
    ]
    search = min(starts, key=lambda start: _misfit(start, len(expansion.variables)))
    for done in range(1, _MOST_ROUNDS):
        if search.settled:
            return search
        search = _round(search.scale, search.model, expansion, idle)
        reporter.progress(1 - 0.7**done)
    return replace(search, scan=scan(search.model, expansion, [], held(reporter)))


def _round(scale: Response, model: LinearModel, expansion: Expansion, reporter: Reporter) -> Search:
    paired = pair_candidates(model, expansion, reporter)
    partners = partner_variables(model, paired, len(expansion.variables))
    found = scan(model, expansion, partners, reporter)
    grown = grow(model, expansion, promising(expansion, found.merits), paired, reporter)
    return Search(scale, grown, found, settled=grown.effects == model.effects)


def _begin(scale: Response, expansion: Expansion, robust: bool, reporter: Reporter) -> Search:
    """The first round, from nothing and, if that leaves much unexplained, from a joint fit."""
    empty = expansion.empty_model(scale.y, robust)
    searches = [_round(scale, empty, expansion, reporter)]
    found = searches[0].model
    if found.rss > _WELL_EXPLAINED * empty.rss:
        dense = dense_model(empty, expansion, reporter)
        if len(set(dense.variables) - set(found.variables)) > 1:
            searches.append(_round(scale, dense, expansion, reporter))
    return min(searches, key=lambda search: _misfit(search, len(expansion.variables)))


def _misfit(search: Search, p: int) -> float:
    """Minus the log-likelihood of the untransformed response, with Laplace errors and a penalty."""
    model = search.model
    n = len(model.y)
    error = np.abs(model.y - model.fitted(model.response)).mean() * np.sqrt(n / model.df)
    return float(
        n * np.log(max(error, 1e-12)) - search.scale.log_slopes.sum() + model_cost(model, p)
    )
