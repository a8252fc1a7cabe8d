"""From the good set of SAMS to ranked small models."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from vitalfew.arrays import Floats, Ids, Ints
from vitalfew.plan import Reporter
from vitalfew.schema.search import SamsSpec
from vitalfew.search.exhaustive.census import take_census
from vitalfew.search.posterior.counting import ModelCounter
from vitalfew.search.posterior.explore import explore
from vitalfew.search.posterior.probabilities import Beliefs, Scorer
from vitalfew.search.sams.entropy import Entropy
from vitalfew.search.sams.frequent import most_frequent, occurrences
from vitalfew.search.sams.good_set import good_set
from vitalfew.search.space import Space

_FREQUENT_PER_SIZE = 5
_FEW_MODELS = 5000
"""Up to this many models, scoring them all is as quick as searching among them."""


class Extraction:
    """Each part is worked out when it is first asked for."""

    def __init__(
        self,
        space: Space,
        spec: SamsSpec,
        max_size: int,
        chains: Sequence[Any],
        reporter: Reporter,
    ) -> None:
        self.space, self.spec, self.max_size = space, spec, max_size
        self.pause: Callable[[], None] = reporter.check
        self.notes: list[str] = []
        self.good = good_set(space, chains, spec.n_good)
        self._found = occurrences(self.good.models, space.n_terms)
        self._counter = ModelCounter(space.heredity)
        self._entropy = Entropy(self._found, self._counter, self.good.models.shape[1], self.pause)

    def ranking(self) -> tuple[Ints, bool]:
        """The best rows of `beliefs` by the criterion, and whether nothing seems active."""
        beliefs = self.beliefs
        if self.spec.criterion == "entropy":
            keys = self.space.keys(beliefs.scored.models)
            rows = np.flatnonzero(np.isin(keys, self.space.keys(self.frequent)))
            costs = np.zeros(len(keys))
            costs[rows] = -self.entropies(rows)[1]
            if costs.any():
                return beliefs.ranked(costs, self.spec.n_best, rows), False
            self.notes.append("No model is more frequent than chance, so the posterior ranks them.")
        rows = beliefs.ranked(beliefs.costs, self.spec.n_best)
        return rows, beliefs.favours_nothing(rows[0])

    def entropies(self, rows: Ints) -> tuple[Floats, Floats]:
        return self._entropy.of(self.beliefs.scored.models[rows])

    @cached_property
    def frequent(self) -> Ids:
        rules = self.space.heredity.rules
        models, complete = most_frequent(
            self._found, rules, self.max_size, _FREQUENT_PER_SIZE, self.pause
        )
        if not complete:
            self.notes.append("The search for frequent models was cut short: lower 'max_size'.")
        return models

    @cached_property
    def beliefs(self) -> Beliefs:
        counts = self._counter.by_class(self.max_size)
        if counts.sum() <= _FEW_MODELS:
            return take_census(self.space, self.max_size, "bic", lambda _: self.pause())[0]
        scorer = Scorer(self.space, counts, self.pause)
        budget = int(np.clip(self.spec.n_models // 4, 2500, 25_000))
        scored = explore(scorer, self.good.models, budget)
        if self.spec.criterion == "entropy":
            known = np.isin(self.space.keys(self.frequent), self.space.keys(scored.models))
            scored = scored.joined(scorer.score(self.frequent[~known]))
        return Beliefs(scorer, scored, "search")
