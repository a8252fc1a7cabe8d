"""The posterior over the models of a census, and over what searches find beyond it."""

from collections.abc import Callable

import numpy as np

from vitalfew.search.exhaustive.census import take_census
from vitalfew.search.inquiry import Inquiry
from vitalfew.search.posterior.explore import weighty
from vitalfew.search.posterior.probabilities import Probabilities, Source
from vitalfew.search.posterior.scoring import Question, Scorer
from vitalfew.search.regression import Regression

_SEEDS = 90
_RESCORED = 20_000
"""So many of the best models are scored again under each other error model that counts."""


def plain_posterior(
    question: Question, criterion: str, fitted: Callable[[int], None]
) -> tuple[Probabilities, int]:
    """Under the caller's error model alone. Also gives the number of models fitted."""
    census = take_census(
        question.space, question.whole.problem(), question.max_size, criterion, fitted
    )
    scale = question.error_prior.base.scale
    scorer = Scorer(question, question.whole, scale, lambda: fitted(census.n_fitted))
    source: Source = "exact" if census.complete else "leading"
    return Probabilities(question.space, [scorer.score(census.models)], source), census.n_fitted


def open_posterior(
    inquiry: Inquiry, scan_size: int, fitted: Callable[[int], None], check: Callable[[], None]
) -> tuple[Probabilities, int, bool]:
    """The census is under the most probable error model. Also says whether the searches agree."""
    question, first = inquiry.first_search(check)
    space = question.space

    likely = [each.errors for each in weighty(first)]
    plain = Regression(space, likely[0], check=check) if any(likely[0].ratios) else question.whole
    census = take_census(space, plain.problem(likely[0].scale), scan_size, "bic", fitted)
    scorers = (
        Scorer(question, question.regression(each.ratios, None, check), each.scale, check)
        for each in likely
    )
    scanned = next(scorers).score(census.models)
    best = scanned.models[np.argsort(-scanned.scores, kind="stable")[:_RESCORED]]
    others = [scorer.score(best) for scorer in scorers]
    found, agree = inquiry.confirmed(best[:_SEEDS], check)
    complete = scan_size == question.max_size
    source: Source = "exact" if complete and census.complete else "leading"
    return (
        Probabilities(space, [scanned, *others, *found], source),
        census.n_fitted,
        agree or complete,
    )
