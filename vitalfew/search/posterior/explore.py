"""From the good set of SAMS to the small models that hold most of the posterior."""

import numpy as np

from vitalfew.arrays import Ids
from vitalfew.search.posterior.neighbours import expand, new_finder, shrink
from vitalfew.search.posterior.probabilities import Scored, Scorer
from vitalfew.search.sizes import example_models

_SEEDS = 400
_PER_ROUND = 24
_STEP_SECONDS = 0.1
_CLOSE = 1.0
_NEGLIGIBLE = 7.0
"""A model this far below the best, in log probability, leads to nothing that counts."""


def explore(scorer: Scorer, good: Ids, budget: int) -> Scored:
    """Scores sub-models of the good set, then the neighbours of the best, round by round.

    It ends once about `budget` models are scored and no neighbour beats the best of them.
    """
    space, max_size, size = scorer.space, scorer.max_size, good.shape[1]
    room = 4 * budget + 400 * max_size**2
    finder = new_finder(space.term_keys, scorer.log_prior, space.degrees_of_freedom, size, room)
    arguments = space.problem, scorer.cholesky, space.heredity.rules, finder
    for seeds in _in_steps(_seeds(good), 2 * size * space.fit_seconds(size)):
        shrink(*arguments, seeds)
        scorer.pause()
    if not (finder.found[: finder.counts[0]] >= 0).any():
        # Terms that enter together can make every good model too large to take apart.
        examples = example_models(space, max_size)
        shrink(*arguments, examples[max(examples)][None])
    scored = scorer.score(finder.found[: finder.counts[0]])

    seconds = space.n_terms * space.fit_seconds(max_size)
    per_round = int(np.clip(_STEP_SECONDS / seconds, 1, _PER_ROUND))
    waiting = scored.scores.copy()
    # The smallest model comes first, so that no single term goes untried.
    rows = np.argmin((scored.models >= 0).sum(axis=1), keepdims=True)
    for rounds in range(10 * max_size + budget // 200):
        done = finder.counts[0]
        expand(*arguments, scored.models[rows])
        waiting[rows] = -np.inf
        new = scorer.score(finder.found[done : finder.counts[0]])
        scored, waiting = scored.joined(new), np.concatenate([waiting, new.scores])
        spent = len(waiting) > budget or rounds * per_round * seconds > budget / 2000
        rows = np.argpartition(-waiting, min(per_round, len(waiting)) - 1)[:per_round]
        rows = rows[waiting[rows] >= scored.scores.max() - (_CLOSE if spent else _NEGLIGIBLE)]
        if not len(rows) or (spent and waiting.max() < scored.scores.max()):
            break
    return scored


def _seeds(good: Ids) -> Ids:
    """Models from all over the good set, and most densely from its top."""
    places = np.linspace(0, 1, _SEEDS) ** 2 * max(len(good) - _SEEDS, 0) + np.arange(_SEEDS)
    return good[places[: len(good)].astype(np.int64)]


def _in_steps(models: Ids, seconds_each: float) -> list[Ids]:
    step = max(1, int(_STEP_SECONDS / seconds_each))
    return [models[start : start + step] for start in range(0, len(models), step)]
