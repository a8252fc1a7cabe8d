"""The posterior over the models of a census, and over what searches find beyond it."""

from collections.abc import Callable

import numpy as np

from vitalfew.model.error_model import ErrorModel
from vitalfew.search.exhaustive.census import take_census
from vitalfew.search.inquiry import Inquiry, Reading
from vitalfew.search.posterior.explore import weighty
from vitalfew.search.posterior.probabilities import Probabilities, Source
from vitalfew.search.posterior.scoring import Scorer
from vitalfew.search.regression import Form, Regression

_SEEDS = 90
_RESCORED = 20_000
"""So many of the best models are scored again under each other error model that counts."""


def plain_posterior(
    reading: Reading, criterion: str, fitted: Callable[[int], None]
) -> tuple[Probabilities, int]:
    """Under the caller's error model alone. Also gives the number of models fitted."""
    question = reading.question
    census = take_census(reading.space, reading.whole, question.max_size, criterion, fitted)
    scale = question.error_prior.base.scale
    scorer = Scorer(question, reading.regression, scale, lambda: fitted(census.n_fitted))
    source: Source = "exact" if census.complete else "leading"
    return Probabilities(reading.space, [scorer.score(census.models)], source), census.n_fitted


def open_posterior(
    inquiry: Inquiry, scan_size: int, fitted: Callable[[int], None], check: Callable[[], None]
) -> tuple[Probabilities, int, bool]:
    """The census is under the most probable error model. Also says whether the searches agree."""
    reading, first = inquiry.first_search(check)
    question, space = reading.question, reading.space

    def regression(errors: ErrorModel, form: Form) -> Regression:
        same = not any(errors.ratios) and (form == "plain" or space.n_columns == space.n_terms)
        return reading.regression if same else Regression(space, errors, None, check, form)

    likely = [each.errors for each in weighty(first)]
    problem = regression(likely[0], "plain").problem(likely[0].scale)
    census = take_census(space, problem, scan_size, "bic", fitted)
    scorers = (
        Scorer(question, regression(each, question.form), each.scale, check) for each in likely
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
