"""Fits every model, on all cores, and keeps the best of each class for the posterior."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vitalfew.arrays import Floats, Ids
from vitalfew.linear.tolerances import RSS_FLOOR
from vitalfew.model.problem import Problem
from vitalfew.search.criteria import penalties
from vitalfew.search.exhaustive.scan import Tally, new_path, scan
from vitalfew.search.posterior.model_prior import classes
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


@dataclass(frozen=True)
class Census:
    models: Ids
    """All of them, with the empty one; or, if not `complete`, the best of each class."""
    n_fitted: int
    complete: bool


def take_census(
    space: Space, problem: Problem, max_size: int, criterion: str, fitted: Callable[[int], None]
) -> Census:
    """`fitted` hears the number of models grow. `criterion` picks the best of a class."""
    shares, rules = thread_count(), space.heredity.rules
    effort = int(_STEP_SECONDS / model_seconds(space, max_size)) + 1
    penalty = penalties(problem, space.n_runs, np.arange(problem.capacity + 1))[criterion]
    handicaps = np.exp(np.minimum(penalty / space.n_runs, 50))
    tallies = [_new_tally(space, max_size, handicaps) for _ in range(shares)]

    def walk(share: int) -> None:
        path, tally = new_path(problem, rules, max_size, share, shares), tallies[share]
        while not scan(problem, rules, path, tally, effort):
            if tally.filled[0] >= len(tally.costs) - space.n_terms - 1:
                _thin(space, tally)
            fitted(sum(int(each.counts.sum()) for each in tallies))

    list(parallel_map(walk, range(shares)))
    models = np.concatenate([each.models[: each.filled[0]] for each in tallies])
    total = sum(int(each.counts.sum()) for each in tallies)
    if total > _SCORE_ALL:
        costs = np.concatenate([each.costs[: each.filled[0]] for each in tallies])
        models = models[_leaders(space, models, costs, tallies[0].cutoffs)]
    # One order for any number of threads, so that even the rounding of sums is the same.
    models = models[np.argsort(space.keys(models))]
    if not rules.n_forced:
        models = np.concatenate([np.full((1, max_size), -1, np.int32), models])
    return Census(models, total, total <= _SCORE_ALL)


def _new_tally(space: Space, max_size: int, handicaps: Floats) -> Tally:
    room = _SCORE_ALL + space.n_terms + 2
    shape = (max_size + 1, max_size + 1)
    return Tally(
        np.zeros(shape, np.int64),
        handicaps,
        RSS_FLOOR,
        np.full(shape, np.inf),
        np.empty((room, max_size), np.int32),
        np.empty(room),
        np.zeros(1, np.int64),
    )


def _thin(space: Space, tally: Tally) -> None:
    filled = tally.filled[0]
    kept = _leaders(space, tally.models[:filled], tally.costs[:filled], tally.cutoffs)
    tally.models[: len(kept)], tally.costs[: len(kept)] = (
        tally.models[kept],
        tally.costs[kept],
    )
    tally.filled[0] = len(kept)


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
