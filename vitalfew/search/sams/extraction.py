"""From the good set of SAMS to ranked small models."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from vitalfew.arrays import Floats, Ids, Ints
from vitalfew.search.exhaustive.posterior import open_posterior, plain_posterior
from vitalfew.search.inquiry import Inquiry
from vitalfew.search.posterior.counting import ModelCounter
from vitalfew.search.posterior.explore import Explorer
from vitalfew.search.posterior.probabilities import Probabilities
from vitalfew.search.posterior.scoring import Question, Scorer
from vitalfew.search.sams.entropy import Entropy
from vitalfew.search.sams.frequent import most_frequent, occurrences
from vitalfew.search.sams.good_set import GoodSet

_FREQUENT_PER_SIZE = 5
_FEW_MODELS = 5000
"""Up to this many models, scoring them all is as quick as searching among them."""
_SEEDS = 180
_ENTROPY_EFFORT = 0.5


class Extraction:
    def __init__(
        self, inquiry: Inquiry, question: Question, good: GoodSet, check: Callable[[], None]
    ) -> None:
        self.inquiry, self.question, self.good, self.check = inquiry, question, good, check
        self.space, self.max_size = question.space, question.max_size
        self.notes: list[str] = []
        self._found = occurrences(good.models, self.space.n_terms)
        self._counter = ModelCounter(self.space.heredity, effort=0.05 if inquiry.open else 1)
        self._entropy = Entropy(self._found, self._counter, good.models.shape[1], check)
        self.posterior, self.searches_agree = self._weigh()

    def ranking(self, count: int) -> tuple[Ints, bool]:
        """The best rows of `posterior` by the criterion, and whether nothing seems active."""
        posterior = self.posterior
        if not self.inquiry.open:
            keys = self.space.keys(posterior.models)
            rows = np.flatnonzero(np.isin(keys, self.space.keys(self.frequent)))
            costs = np.zeros(len(keys))
            costs[rows] = -self.entropies(rows)[1]
            if costs.any():
                return posterior.ranked(costs, count, rows), False
            self.notes.append("No model is more frequent than chance, so the posterior ranks them.")
        rows = posterior.ranked(posterior.costs, count)
        return rows, posterior.favours_nothing(rows[0])

    def entropies(self, rows: Ints) -> tuple[Floats, Floats]:
        return self._entropy.of(self.posterior.models[rows])

    @cached_property
    def frequent(self) -> Ids:
        rules = self.space.heredity.rules
        models, complete = most_frequent(
            self._found, rules, self.max_size, _FREQUENT_PER_SIZE, self.check
        )
        if not complete:
            self.notes.append("The search for frequent models was cut short: lower 'max_size'.")
        return models

    def _weigh(self) -> tuple[Probabilities, bool]:
        inquiry, question, check = self.inquiry, self.question, self.check
        small = self.max_size * self.space.n_terms <= _FEW_MODELS / 10
        if small and self._counter.by_class(self.max_size).sum() <= _FEW_MODELS:
            if inquiry.open:
                return open_posterior(inquiry, self.max_size, lambda _: check(), check)[0], True
            return plain_posterior(question, "bic", lambda _: check())[0], True
        if inquiry.open:
            found, agree = inquiry.confirmed(_seeds(self.good.models), check)
            return Probabilities(self.space, found), agree
        found = Explorer(question, check, effort=_ENTROPY_EFFORT).explore(
            _seeds(self.good.models)[::3]
        )
        scorer = Scorer(question, question.whole, found[0].errors.scale, check)
        return Probabilities(self.space, [*found, scorer.score(self.frequent)]), True


def _seeds(good: Ids) -> Ids:
    """Models from all over the good set, and most densely from its top."""
    places = np.linspace(0, 1, _SEEDS) ** 2 * max(len(good) - _SEEDS, 0) + np.arange(_SEEDS)
    return good[places[: len(good)].astype(np.int64)]
