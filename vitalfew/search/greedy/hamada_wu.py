"""Hamada and Wu's (1992) stepwise search, which keeps each pool of candidates small."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from vitalfew.arrays import Flags
from vitalfew.search.greedy.candidates import Candidates
from vitalfew.search.greedy.criterion import Visit
from vitalfew.search.greedy.moves import BETTER, Stepper


def hamada_wu(stepper: Stepper, start: Visit) -> list[Visit]:
    """Starts from the best factor, then alternates main effects and children of active terms."""
    space, rules = stepper.space, stepper.space.heredity.rules
    path = [start]
    for trial in _one_factor_paths(stepper, start):
        if trial[-1].criterion < path[-1].criterion - BETTER:
            path = trial
    mains = _pool(space, np.flatnonzero(rules.is_main).tolist())
    while True:
        length = len(path)
        path += stepper.descend(path[-1], mains | _flags(space, path[-1].blocks))
        path += stepper.descend(path[-1], ~mains | _flags(space, path[-1].blocks))
        if len(path) == length:
            return path


def _one_factor_paths(stepper: Stepper, start: Visit) -> Iterator[list[Visit]]:
    """For each factor, a search of the terms that it is part of."""
    space, heredity = stepper.space, stepper.space.heredity
    terms_with = defaultdict(list)
    for index, term in enumerate(heredity.terms):
        for variable, _ in term:
            terms_with[variable].append(index)
    for terms in terms_with.values():
        pool = _pool(space, terms)
        # The factor goes in untested, since it may matter only through its interactions.
        seeded = stepper.visit({*space.terms_of(start.blocks), *heredity.implied_by(terms[:1])})
        path = [start]
        if len(space.terms_of(seeded.blocks)) <= stepper.max_size and space.allows(seeded.blocks):
            path.append(seeded)
        yield path + stepper.descend(path[-1], pool)


def _pool(space: Candidates, terms: list[int]) -> Flags:
    return _flags(space, space.blocks_of(terms))


def _flags(space: Candidates, blocks: list[int]) -> Flags:
    flags = np.zeros(len(space.blocks), np.bool_)
    flags[blocks] = True
    return flags
