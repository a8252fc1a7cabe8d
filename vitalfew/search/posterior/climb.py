"""The moves of the search for probable models: forward, backward, and among neighbours."""

import numpy as np

from vitalfew.arrays import Floats, Ids
from vitalfew.compiled import flag, inlined_kernel, inner_kernel, lean_kernel, signed
from vitalfew.model.rules import add_group, allows, copy_present, fits, mark, size_of, unmark_group
from vitalfew.search.cholesky import COEFFICIENTS, VARIANCES, estimate, refactor
from vitalfew.search.posterior.neighbours import (
    BEST,
    N_MODELS,
    WORK,
    Search,
    best_score,
    count_terms,
    is_new,
    visit,
    visit_with,
    weigh_additions,
)

_VALLEY = 24
"""Effects of like size hide each other, so a path goes on this far past twice its best size."""
_SIZES_AHEAD = 3
_CONTENDER = 6.0
"""The best model of a larger size is improved too, if its log score is this close to the best."""
_NEGLIGIBLE = 7.0
"""A model this far below the best leads to nothing that counts."""
_CLOSE = 1.0
_FEW_ADDITIONS, _MANY_ADDITIONS = 3, 200


@lean_kernel
def forward(search: Search, start: Ids, handicaps: Floats, work: int) -> None:
    """Adds the most promising term again and again. `handicaps` count against the pool's terms.

    Once the `work` is spent, it goes on only while the score rises.
    """
    rules, scratch, counts = search.judge.rules, search.scratch, search.store.counts
    size, peak, peak_size, deadline = size_of(start), -np.inf, 0, counts[WORK] + work
    mark(scratch.present, start, size, True)
    copy_present(scratch.present, start, size, scratch.base)
    while True:
        score, width = visit(search, scratch.base, size, flag(True))
        if score > peak:
            peak, peak_size = score, size
        elif width < 0 or size > 2 * peak_size + _VALLEY or counts[WORK] > deadline:
            break
        weigh_additions(search, size, width, score)
        for place in range(len(handicaps)):
            scratch.promise[place] -= handicaps[place]
        term = _most_promising(search, flag(True))
        if term < 0 or size + rules.group_size[term] > len(scratch.base):
            break
        size = add_group(rules, scratch.present, scratch.base, size, term)
    mark(scratch.present, scratch.base, size, False)


@inner_kernel
def _most_promising(search: Search, admissible: bool) -> int:
    """Among the terms that heredity admits to the base, or among the others. -1 for none."""
    scratch, best, term = search.scratch, -np.inf, signed(-1)
    for place in range(len(scratch.pool)):
        if scratch.promise[place] > best + 1e-9:
            other = signed(scratch.pool[place])
            if (
                fits(search.judge.rules, scratch.present, other) == admissible
                and not scratch.present[other]
            ):
                best, term = scratch.promise[place], other
    return term


@lean_kernel
def backward(search: Search, models: Ids) -> None:
    """Visits the sub-models that backward elimination finds in each model."""
    base, present = search.scratch.base, search.scratch.present
    for row in range(len(models)):
        size = size_of(models[row])
        mark(present, models[row], size, True)
        copy_present(present, models[row], size, base)
        while is_new(search.store, base, size, signed(1)):
            visit(search, base, size, flag(False))
            weakest = _weakest_term(search, size)
            if weakest < 0:
                break
            unmark_group(search.judge.rules, present, weakest)
            size = copy_present(present, base, size, base)
        mark(present, base, size, False)


@inlined_kernel
def _weakest_term(search: Search, size: int) -> int:
    """Of the base's terms that can leave, the one that explains least for its columns, or -1."""
    problem, vectors, rules = (
        search.judge.problem,
        search.judge.cholesky.vectors,
        search.judge.rules,
    )
    base, present, draft = search.scratch.base, search.scratch.present, search.scratch.draft
    width = refactor(problem, search.judge.cholesky, base, size)
    if width < 0:
        return signed(-1)
    estimate(search.judge.cholesky, width)
    weakest, least, column = signed(-1), np.inf, 0
    for at in range(size):
        loss, count = 0.0, problem.start[base[at] + 1] - problem.start[base[at]]
        for _ in range(count):
            loss += vectors[COEFFICIENTS, column] ** 2 / vectors[VARIANCES, column] / count
            column += 1
        if count and loss < least:
            unmark_group(rules, present, signed(base[at]))
            if allows(rules, present, draft, copy_present(present, base, size, draft)):
                weakest, least = signed(base[at]), loss
            mark(present, base, size, True)
    return weakest


@lean_kernel
def climb(search: Search, thorough: bool, work: int) -> bool:
    """Tries the neighbours of the best models until the work is spent. True if none is left.

    At first these are the best models of each size, which finds the peak. A `thorough` search goes
    through all the models in order of score, which finds the mass around it.
    """
    store = search.store
    deadline = store.counts[WORK] + work
    while store.counts[WORK] < deadline:
        row = _next_best(search) if thorough else _next_leader(search)
        if row < 0:
            return True
        store.waiting[row] = -np.inf
        _expand(search, store.models[row], thorough)
    return False


@inlined_kernel
def _next_leader(search: Search) -> int:
    store, row = search.store, signed(-1)
    if not store.counts[N_MODELS]:
        return row
    best = store.models[store.counts[BEST]]
    reach = count_terms(search.judge.models, best, size_of(best)) + _SIZES_AHEAD
    for n_terms in range(len(store.leaders)):
        leader = store.leaders[n_terms]
        if leader >= 0 and store.waiting[leader] > (store.waiting[row] if row >= 0 else -np.inf):
            near = reach - 3 * _SIZES_AHEAD <= n_terms <= reach
            if near or store.scores[leader] > best_score(store) - _CONTENDER:
                row = leader
    return row


@inlined_kernel
def _next_best(search: Search) -> int:
    store, row = search.store, signed(-1)
    bar = best_score(store) - _NEGLIGIBLE
    for other in range(store.counts[N_MODELS]):
        if store.waiting[other] > bar:
            row, bar = other, store.waiting[other]
    store.counts[WORK] += store.counts[N_MODELS]
    return row


@inlined_kernel
def _expand(search: Search, model: Ids, thorough: bool) -> None:
    """Visits what one addition, drop or swap makes of a model."""
    rules, scratch, size = search.judge.rules, search.scratch, size_of(model)
    for dropped in range(-1, size):
        if dropped >= 0 and rules.forced[model[dropped]]:
            continue
        mark(scratch.present, model, size, True)
        if dropped >= 0:
            unmark_group(rules, scratch.present, signed(model[dropped]))
        kept = copy_present(scratch.present, model, size, scratch.base)
        if is_new(search.store, scratch.base, kept, signed(2 + thorough)):
            _extend(search, kept, thorough)
    mark(scratch.present, model, size, False)


@inlined_kernel
def _extend(search: Search, size: int, thorough: bool) -> None:
    """Visits the base, and the base with each of its most promising additions."""
    rules, scratch = search.judge.rules, search.scratch
    score, width = visit(search, scratch.base, size, flag(True))
    first = orphan = signed(-1)
    if width >= 0:
        weigh_additions(search, size, width, score)
        first = _most_promising(search, flag(True))
        orphan = _most_promising(search, flag(False))
    # Where the drop took a parent away, only another parent can make a model.
    for choice in range(3 if width < 0 or orphan >= 0 else 0):
        visit_with(search, size, orphan, signed(choice))
    if width < 0:
        return
    for place in range(len(scratch.pool)):
        term = signed(scratch.pool[place])
        if scratch.present[term] or not fits(rules, scratch.present, term):
            scratch.promise[place] = -np.inf
        elif term == first or rules.partner[term] > term:
            scratch.promise[place] = np.inf  # A group's promise is more than any member's.
    bar = _bar(search, thorough)
    for place in range(len(scratch.pool)):
        if scratch.promise[place] > bar:
            visit_with(search, size, signed(scratch.pool[place]), signed(0))


@inlined_kernel
def _bar(search: Search, thorough: bool) -> float:
    """The promise that an addition must beat, raised until few enough do."""
    promise, most = search.scratch.promise, _MANY_ADDITIONS if thorough else _FEW_ADDITIONS
    bar = best_score(search.store) - (_NEGLIGIBLE if thorough else _CLOSE)
    step = 0.5
    while True:
        passing = 0
        for place in range(len(promise)):
            passing += bar < promise[place] < np.inf
        if passing <= most:
            return bar
        bar, step = bar + step, 1.5 * step
