"""Scores a model and its neighbours, once each, and keeps them."""

from math import log
from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Bits, Flags, Floats, Ids, Ints
from vitalfew.compiled import flag, inlined_kernel, inner_kernel, signed, unsigned
from vitalfew.linear.tolerances import SPANNED
from vitalfew.model.problem import Problem
from vitalfew.model.rules import add_group, allows, copy_present, fits, mark
from vitalfew.search.cholesky import PROJECTION, RSS, Cholesky, refactor
from vitalfew.search.posterior.evidence import Judge, log_score
from vitalfew.search.posterior.model_prior import ModelPrior

# What `Store.counts` holds. Work is in about nanoseconds, and is the same on every machine.
N_MODELS, N_KEYS, BEST, WORK = range(4)
# The rows of `Scratch.remainders`.
_NORMS, _CROSSES = range(2)


class Store(NamedTuple):
    """The models that a search has scored."""

    term_keys: Bits
    seen: Bits
    """An open-addressed set of model keys, whose length is a power of two."""
    models: Ids
    rss: Floats
    scores: Floats
    waiting: Floats
    """A model's score until its neighbours are tried, and then -inf."""
    leaders: Ints
    """The best model with each number of terms, or -1."""
    counts: Ints


class Scratch(NamedTuple):
    pool: Ids
    """The terms that may enter, in ascending order."""
    present: Flags
    """The judge's own. Marks the terms of `base` while it is worked on."""
    base: Ids
    draft: Ids
    promise: Floats
    """For each term of the pool, about the score of the base with it."""
    rows: Floats
    """Every column's row of the base's Cholesky factor."""
    remainders: Floats


class Search(NamedTuple):
    judge: Judge
    store: Store
    scratch: Scratch


@inlined_kernel
def best_score(store: Store) -> float:
    return float(store.scores[store.counts[BEST]]) if store.counts[N_MODELS] else -np.inf


@inlined_kernel
def count_terms(prior: ModelPrior, model: Ids, size: int) -> int:
    """Apart from the stray runs, which come last."""
    while size > 0 and model[size - 1] >= len(prior.weights):
        size -= 1
    return size


@inner_kernel
def is_new(store: Store, model: Ids, size: int, salt: int) -> bool:
    """Remembers a model. False if it is known, or if there is no room for it."""
    key = np.uint64(salt) * np.uint64(0x5851F42D4C957F2D)
    for at in range(size):
        key += store.term_keys[model[at]]
    key |= np.uint64(1)
    mask = len(store.seen) - 1
    slot = signed(key >> np.uint64(24)) & mask
    while store.seen[slot] != 0 and store.seen[slot] != key:
        slot = (slot + 1) & mask
    if store.seen[slot] == key or 4 * store.counts[N_KEYS] > 3 * mask:
        return False
    store.seen[slot] = key
    store.counts[N_KEYS] += 1
    return True


@inner_kernel
def visit(search: Search, model: Ids, size: int, again: bool) -> tuple[float, int]:
    """Scores and keeps a marked model, if it is allowed and new, or is wanted `again`.

    Returns its score and its width, which is -1 if it was not fitted.
    """
    store, prior, present = search.store, search.judge.models, search.scratch.present
    n_terms = count_terms(prior, model, size)
    if n_terms >= len(store.leaders) or size - n_terms > prior.most_strays:
        return -np.inf, -1
    if not allows(search.judge.rules, present, model, size):
        return -np.inf, -1
    new = is_new(store, model, size, signed(0))
    width = (
        refactor(search.judge.problem, search.judge.cholesky, model, size) if new or again else -1
    )
    if width < 0:
        return -np.inf, -1
    store.counts[WORK] += 500 + 200 * size + width * width * (width + 30) // 10
    score = log_score(search.judge, model, size, width, -np.inf)
    row, leader = store.counts[N_MODELS], store.leaders[n_terms]
    leads = leader < 0 or score > store.scores[leader]
    # The last of the room is kept for models that lead their size.
    if new and row < (len(store.scores) if leads else len(store.scores) * 3 // 4):
        for at in range(store.models.shape[1]):
            store.models[row, at] = model[at] if at < size else -1
        store.rss[row] = search.judge.cholesky.vectors[RSS, width]
        store.scores[row] = store.waiting[row] = score
        store.leaders[n_terms] = row if leads else leader
        store.counts[BEST] = row if score > best_score(store) else store.counts[BEST]
        store.counts[N_MODELS] += 1
    return score, width


@inlined_kernel
def _in_pool(scratch: Scratch, term: int) -> bool:
    low, high = 0, len(scratch.pool)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if scratch.pool[middle] <= term else (low, middle)
    return bool(scratch.pool[low] == term)


@inner_kernel
def visit_with(search: Search, size: int, term: int, choice: int) -> None:
    """Visits the base with a term, if that is not -1, and with the parents that are then missing.

    `choice` says which parent to take where there are several.
    """
    rules, present, draft = search.judge.rules, search.scratch.present, search.scratch.draft
    grown = copy_present(present, search.scratch.base, size, draft)
    while True:
        if term >= 0:
            if grown + rules.group_size[term] > len(draft) or not _in_pool(search.scratch, term):
                break
            grown = add_group(rules, present, draft, grown, term)
        term = signed(-1)
        for at in range(grown):
            if not fits(rules, present, signed(draft[at])):
                first, last = rules.parent_start[draft[at]], rules.parent_start[draft[at] + 1]
                for turn in range(last - first):
                    parent = rules.parents[first + (choice + turn) % (last - first)]
                    term = term if present[parent] else signed(parent)
        if term < 0:
            visit(search, draft, grown, flag(False))
            break
    mark(present, draft, grown, False)
    mark(present, search.scratch.base, size, True)


@inlined_kernel
def _sweep(problem: Problem, cholesky: Cholesky, scratch: Scratch, width: int) -> None:
    """Takes the fitted model out of every column."""
    rows, left, n_columns = scratch.rows, scratch.remainders, unsigned(len(problem.cross))
    for column in range(n_columns):
        left[_NORMS, column] = problem.gram[column, column]
        left[_CROSSES, column] = problem.cross[column]
    for i in range(unsigned(width)):
        row, own = rows[i], problem.gram[cholesky.columns[i]]
        for column in range(n_columns):
            row[column] = own[column]
        for j in range(i):
            weight, earlier = cholesky.lower[i, j], rows[j]
            if abs(weight) > 1e-13:  # In an orthogonal design, most are 0.
                for column in range(n_columns):
                    row[column] -= weight * earlier[column]
        scale = cholesky.lower[i, i]
        slope = scale * cholesky.vectors[PROJECTION, i]
        for column in range(n_columns):
            left[_NORMS, column] -= scale * row[column] * row[column]
            left[_CROSSES, column] -= slope * row[column]


@inner_kernel
def weigh_additions(search: Search, size: int, width: int, score: float) -> None:
    """Fills in `promise` for the base, which has just been fitted. Heredity is not checked."""
    problem, rules, scratch, prior = (
        search.judge.problem,
        search.judge.rules,
        search.scratch,
        search.judge.models,
    )
    _sweep(problem, search.judge.cholesky, scratch, width)
    search.store.counts[WORK] += len(problem.cross) * (width * (width + 4) // 8 + 6)
    n_terms, mains = count_terms(prior, scratch.base, size), 0
    for at in range(n_terms):
        mains += rules.is_main[scratch.base[at]]
    score -= prior.rough[n_terms, mains]
    as_main, as_other = prior.rough[n_terms + 1, mains + 1], prior.rough[n_terms + 1, mains]
    if n_terms + 1 >= len(search.store.leaders):
        as_main = as_other = -np.inf
    as_stray = prior.rough[n_terms, mains] + prior.stray
    if size - n_terms >= prior.most_strays:
        as_stray = -np.inf
    left, per_rss = scratch.remainders, 1 / search.judge.cholesky.vectors[RSS, width]
    runs = problem.freedom - width / 2
    for place in range(len(scratch.pool)):
        term = unsigned(scratch.pool[place])
        first, last = unsigned(problem.start[term]), unsigned(problem.start[term + unsigned(1)])
        # The columns of one term are taken for orthogonal, which is close enough to choose by.
        share, count = 0.0, 0
        for column in range(first, last):
            if left[_NORMS, column] > SPANNED:
                share += left[_CROSSES, column] ** 2 * per_rss / left[_NORMS, column]
                count += 1
        scratch.promise[place] = -np.inf
        if count == signed(last - first) > 0 and width + count <= problem.capacity:
            gain = (
                runs * share / (2 - share) if share < 0.5 else -runs / 2 * log(max(1 - share, 1e-9))
            )
            cost = 1.0 if count == 1 else count / 2 * (1 + log(max(2 * gain / count, 1.0)))
            step = as_main if rules.is_main[term] else as_other
            step = step if signed(term) < len(prior.weights) else as_stray
            scratch.promise[place] = score + gain - cost + step
