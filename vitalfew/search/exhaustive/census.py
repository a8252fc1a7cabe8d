"""Fits every model, on all cores, and keeps the best of each class for the posterior."""

from collections.abc import Callable

import numpy as np

from vitalfew.arrays import Floats, Ids
from vitalfew.search.criteria import penalties
from vitalfew.search.exhaustive.scan import Harvest, new_path, scan
from vitalfew.search.posterior.counting import ModelCounter
from vitalfew.search.posterior.probabilities import Beliefs, Scorer, Source, classes
from vitalfew.search.space import Space
from vitalfew.threads import parallel_map, thread_count

_SCORE_ALL = 300_000
"""Up to this many models, the posterior is summed over all."""
_LEADERS = 150_000
"""Beyond that, over this many, shared equally among the classes."""
_STEP_SECONDS = 0.05


def model_seconds(space: Space, max_size: int) -> float:
    """Rough time for each model of a scan."""
    columns = space.n_columns / space.n_terms
    on_demand = 0 if space.has_gram else 4e-10 * space.n_runs
    # The fewer the terms for the size, the fewer models share each step down.
    return (
        (1e-8 + 1e-9 * max_size * columns + on_demand)
        * columns**2
        * (1 + 8 * max_size / space.n_terms)
    )


def take_census(
    space: Space, max_size: int, criterion: str, fitted: Callable[[int], None]
) -> tuple[Beliefs, int]:
    """The posterior, and the number of non-empty models. `fitted` hears that number grow.

    Where there are too many models to keep, those that lead their class by `criterion` are kept.
    """
    shares = thread_count()
    problem, rules = space.problem, space.heredity.rules
    effort = int(_STEP_SECONDS / model_seconds(space, max_size)) + 1
    penalty = penalties(space, np.arange(problem.capacity + 1))[criterion]
    handicaps = np.exp(np.minimum(penalty / space.n_runs, 50))
    harvests = [_new_harvest(space, max_size, handicaps) for _ in range(shares)]

    def walk(share: int) -> None:
        path, harvest = new_path(problem, rules, max_size, share, shares), harvests[share]
        while not scan(problem, rules, path, harvest, effort):
            if harvest.filled[0] >= len(harvest.costs) - space.n_terms - 1:
                _thin(space, harvest)
            fitted(sum(int(each.counts.sum()) for each in harvests))

    list(parallel_map(walk, range(shares)))
    counts = np.sum([harvest.counts for harvest in harvests], axis=0)
    models = np.concatenate([each.models[: each.filled[0]] for each in harvests])
    total = int(counts.sum())
    if total > _SCORE_ALL:
        costs = np.concatenate([each.costs[: each.filled[0]] for each in harvests])
        models = models[_leaders(space, models, costs, harvests[0].cutoffs)]
    # One order for any number of threads, so that even the rounding of sums is the same.
    models = models[np.argsort(space.keys(models))]
    if not rules.n_forced:
        counts[0, 0] = 1
        models = np.concatenate([np.full((1, max_size), -1, np.int32), models])
    # The same prior as SAMS where it can be counted. An estimate would vary with column order.
    counter = ModelCounter(space.heredity)
    populations = counter.by_class(max_size) if counter.exact else counts.astype(np.float64)
    scorer = Scorer(space, populations, lambda: fitted(total))
    source: Source = "leading" if total > _SCORE_ALL else "exact"
    return Beliefs(scorer, scorer.score(models), source), total


def _new_harvest(space: Space, max_size: int, handicaps: Floats) -> Harvest:
    room = _SCORE_ALL + space.n_terms + 2
    shape = (max_size + 1, max_size + 1)
    return Harvest(
        np.zeros(shape, np.int64),
        handicaps,
        space.problem.floor,
        np.full(shape, np.inf),
        np.empty((room, max_size), np.int32),
        np.empty(room),
        np.zeros(1, np.int64),
    )


def _thin(space: Space, harvest: Harvest) -> None:
    filled = harvest.filled[0]
    kept = _leaders(space, harvest.models[:filled], harvest.costs[:filled], harvest.cutoffs)
    harvest.models[: len(kept)], harvest.costs[: len(kept)] = (
        harvest.models[kept],
        harvest.costs[kept],
    )
    harvest.filled[0] = len(kept)


def _leaders(space: Space, models: Ids, costs: Floats, cutoffs: Floats) -> Ids:
    """The rows that lead their class, with ties broken by key. Lowers `cutoffs` to match."""
    sizes, mains = classes(space, models)
    quota = _LEADERS // (len(cutoffs) * (len(cutoffs) + 1) // 2)
    labels = (sizes * len(cutoffs) + mains).astype(np.int16)
    order = np.argsort(labels, kind="stable")
    rounded = costs.astype(np.float32)
    kept = []
    for rows in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        if len(rows) > quota:
            own = rounded[rows]
            cutoff = np.partition(own, quota - 1)[quota - 1]
            cutoffs[sizes[rows[0]], mains[rows[0]]] = float(cutoff) * (1 + 1e-6)
            tied = rows[own == cutoff]
            tied = tied[np.argsort(space.keys(models[tied]))]
            rows = np.concatenate([rows[own < cutoff], tied])[:quota]
        kept.append(rows)
    return np.concatenate(kept).astype(np.int32)
