"""The entropy criterion: how much more often a model occurs in the good set than by chance."""

import numpy as np
from scipy.special import rel_entr

from vitalfew.arrays import Floats, Ids
from vitalfew.search.counting import ModelCounter
from vitalfew.search.frequent import Occurrences, count_holders


def entropies(
    found: Occurrences, counter: ModelCounter, models: Ids, model_size: int
) -> tuple[Floats, Floats]:
    """Each model's frequency, and its entropy in bits: 0 unless it is more frequent than chance."""
    holders = count_holders(found, models)
    # The good models are themselves counted, so an estimate that falls short of them is raised.
    containing = np.maximum(counter.containing(models, model_size), np.maximum(holders, 1))
    population = max(counter.by_class(model_size)[model_size].sum(), found.n_models)
    frequency, chance = holders / found.n_models, np.minimum(containing / population, 1)
    nats = rel_entr(frequency, chance) + rel_entr(1 - frequency, 1 - chance)
    return frequency, np.where(frequency > chance * (1 + 1e-9), nats / np.log(2), 0)
