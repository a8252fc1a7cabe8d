"""The walk of SAMS: the hereditary move, under a temperature that never lets it converge."""

from math import log
from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Bits, Flags, Floats, Ids
from vitalfew.compiled import inlined_kernel, lean_kernel, signed, unsigned
from vitalfew.model.problem import Problem
from vitalfew.model.rules import Rules, add_group, allows, copy_present, fits, mark, unmark_group
from vitalfew.search.cholesky import RSS, Cholesky, fit_model
from vitalfew.search.draws import below, uniform

_COLDEST, _HOTTEST = 1e-15, 1e3
_PATIENCE = 100
"""Staying put counts as a move after this many times κ rejections, so that every walk ends."""


class Schedule(NamedTuple):
    rho: float
    kappa: float
    p_min: float


class Chain(NamedTuple):
    model: Ids
    draft: Ids
    present: Flags
    """All false between moves."""
    stream: Bits
    state: Floats
    """RSS, temperature, and rejections since the last accepted move."""


def new_chain(problem: Problem, start: Ids, rss: float, stream: Bits) -> Chain:
    present = np.zeros(len(problem.start) - 1, np.bool_)
    state = np.array([max(rss, problem.floor), 0.1 * problem.base_rss, 0])
    return Chain(start.copy(), start.copy(), present, stream, state)


@inlined_kernel
def _drop(rules: Rules, chain: Chain) -> None:
    """Unmarks a random term, and all that cannot stay without it."""
    model, present = chain.model, chain.present
    term = model[below(chain.stream, len(model))]
    while rules.forced[term]:
        term = model[below(chain.stream, len(model))]
    unmark_group(rules, present, signed(term))
    unsettled = rules.is_parent[term] or rules.group_size[term] > 1
    while unsettled:
        # Parents come first, so only the loss of a group calls for another pass.
        unsettled = False
        for term in model:
            if present[term] and not rules.forced[term] and not fits(rules, present, signed(term)):
                unmark_group(rules, present, signed(term))
                unsettled |= rules.group_size[term] > 1


@inlined_kernel
def _propose(rules: Rules, chain: Chain) -> bool:
    """Makes the hereditary move in `chain.draft`. False if it leads nowhere."""
    draft, present, size = chain.draft, chain.present, len(chain.model)
    if rules.n_forced == size:
        return True
    mark(present, chain.model, size, True)
    _drop(rules, chain)
    filled = copy_present(present, chain.model, size, draft)
    # Drawing from all terms until one is admissible is uniform, and quicker than listing them.
    for _ in range(2 * size * len(present)):
        term = below(chain.stream, len(present))
        if fits(rules, present, term) & ~present[unsigned(term)]:
            if filled + rules.group_size[term] <= size:
                filled = add_group(rules, present, draft, filled, term)
            if filled == size:
                break
    valid = filled == size and (not rules.bound or allows(rules, present, draft, size))
    mark(present, draft, filled, False)
    return valid


@inlined_kernel
def _accepts(schedule: Schedule, rise: float, temperature: float, chance: float) -> bool:
    """Whether chance < max(exp(-rise / temperature), p_min). Bounds on the log spare most of it."""
    if chance < schedule.p_min or rise <= temperature * (1 - chance):
        return True
    return rise * chance <= temperature * (1 - chance) and rise <= -temperature * log(chance)


@lean_kernel
def anneal(
    problem: Problem,
    cholesky: Cholesky,
    rules: Rules,
    schedule: Schedule,
    chain: Chain,
    proposals: int,
    models: Ids,
    models_rss: Floats,
) -> int:
    """Walks until `models` is full or the proposals are spent. Returns how many it accepted."""
    size, accepted = signed(len(chain.model)), 0
    rss, temperature, rejections = chain.state
    warming = schedule.rho ** (-1 / schedule.kappa)
    for _ in range(proposals):
        width = fit_model(problem, cholesky, chain.draft, size) if _propose(rules, chain) else -1
        chance = uniform(chain.stream)
        if width >= 0 and _accepts(
            schedule, cholesky.vectors[RSS, width] - rss, temperature, chance
        ):
            rss = cholesky.vectors[RSS, width]
            for at in range(size):
                chain.model[at] = chain.draft[at]
        elif rejections < _PATIENCE * (schedule.kappa + 1):
            temperature = min(temperature * warming, _HOTTEST)
            rejections += 1
            continue
        temperature, rejections = max(temperature * schedule.rho, _COLDEST), 0.0
        for at in range(size):
            models[accepted, at] = chain.model[at]
        models_rss[accepted] = rss
        accepted += 1
        if accepted == len(models):
            break
    chain.state[0], chain.state[1], chain.state[2] = rss, temperature, rejections
    return accepted
