"""The entropy criterion: how much more often a model occurs in the good set than by chance."""

from collections.abc import Callable

import numpy as np
from scipy.special import rel_entr

from vitalfew.arrays import Floats, Ids
from vitalfew.search.posterior.counting import ModelCounter
from vitalfew.search.sams.frequent import Occurrences, count_holders

_MODELS_PER_STEP = 20


class Entropy:
    def __init__(
        self, found: Occurrences, counter: ModelCounter, size: int, check: Callable[[], None]
    ) -> None:
        self.found, self.counter, self.size, self.check = found, counter, size, check
        # The good models exist, so an estimated count that falls short of them is raised.
        self.population = max(counter.by_class(size)[size].sum(), found.n_models)

    def of(self, models: Ids) -> tuple[Floats, Floats]:
        """Each model's frequency, and its entropy in bits: 0 unless it is above chance."""
        holders = count_holders(self.found, models)
        containing = np.maximum(holders, 1.0)
        held = np.flatnonzero(holders)
        for start in range(0, len(held), _MODELS_PER_STEP):
            part = held[start : start + _MODELS_PER_STEP]
            counted = self.counter.containing(models[part], self.size)
            containing[part] = np.maximum(containing[part], counted)
            self.check()
        frequency = holders / self.found.n_models
        chance = np.minimum(containing / self.population, 1)
        nats = rel_entr(frequency, chance) + rel_entr(1 - frequency, 1 - chance)
        return frequency, np.where(frequency > chance * (1 + 1e-9), nats / np.log(2), 0)
