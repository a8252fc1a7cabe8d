"""Finds models worth scoring: inside good oversized models, and next to good small ones."""

from math import log
from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Bits, Flags, Floats, Ids, Ints
from vitalfew.compiled import inner_kernel, lean_kernel, signed
from vitalfew.model.problem import Problem
from vitalfew.model.rules import (
    Rules,
    add_group,
    allows,
    copy_present,
    fits,
    mark,
    size_of,
    unmark_group,
)
from vitalfew.search.cholesky import (
    COEFFICIENTS,
    RSS,
    VARIANCES,
    Cholesky,
    append_term,
    fit_and_estimate,
)

_WINDOW = 4.0
"""Additions that look this much worse than the best one, in log probability, are passed over."""
_MOST_ADDITIONS = 200
_AS_BASE = np.uint64(0x5851F42D4C957F2D)


class Finder(NamedTuple):
    term_keys: Bits
    seen: Bits
    """An open-addressed set of model keys, whose length is a power of two."""
    found: Ids
    counts: Ints
    """Rows of `found` in use, and keys in `seen`."""
    log_prior: Floats
    degrees_of_freedom: int
    present: Flags
    """Marks the terms of `base` while it is worked on."""
    base: Ids
    draft: Ids
    promise: Floats


def new_finder(term_keys: Bits, log_prior: Floats, freedom: int, widest: int, room: int) -> Finder:
    n_terms = len(term_keys) - 1
    return Finder(
        term_keys,
        np.zeros(1 << (3 * room).bit_length(), np.uint64),
        np.empty((room, len(log_prior) - 1), np.int32),
        np.zeros(2, np.int64),
        log_prior,
        freedom,
        np.zeros(n_terms, np.bool_),
        np.zeros(widest + 1, np.int32),
        np.zeros(widest + 1, np.int32),
        np.zeros(n_terms),
    )


@inner_kernel
def _is_new(finder: Finder, model: Ids, size: int, salt: np.uint64) -> bool:
    """Remembers a model. False if it is known, or if there is no room for it."""
    key = salt
    for at in range(size):
        key += finder.term_keys[model[at]]
    key |= np.uint64(1)
    mask = len(finder.seen) - 1
    slot = signed(key >> np.uint64(1)) & mask
    while finder.seen[slot] != 0 and finder.seen[slot] != key:
        slot = (slot + 1) & mask
    if finder.seen[slot] == key or 2 * finder.counts[1] > mask:
        return False
    finder.seen[slot] = key
    finder.counts[1] += 1
    return True


@inner_kernel
def _offer(rules: Rules, finder: Finder, model: Ids, size: int) -> None:
    """Keeps a model, whose terms are marked, if it is allowed and new."""
    row, max_size = finder.counts[0], finder.found.shape[1]
    if size > max_size or row == len(finder.found):
        return
    if allows(rules, finder.present, model, size) and _is_new(finder, model, size, np.uint64(0)):
        for at in range(max_size):
            finder.found[row, at] = model[at] if at < size else -1
        finder.counts[0] += 1


@inner_kernel
def _offer_with(rules: Rules, finder: Finder, size: int, term: int, parents: Ids) -> None:
    """Offers the base with a term, and with those of `parents` that it lacks."""
    grown = copy_present(finder.present, finder.base, size, finder.draft)
    for at in range(-1, len(parents)):
        added = term if at < 0 else parents[at]
        if not finder.present[added] and grown + rules.group_size[added] <= finder.found.shape[1]:
            grown = add_group(rules, finder.present, finder.draft, grown, added)
    _offer(rules, finder, finder.draft, grown)
    mark(finder.present, finder.draft, grown, False)
    mark(finder.present, finder.base, size, True)


@lean_kernel
def shrink(problem: Problem, cholesky: Cholesky, rules: Rules, finder: Finder, models: Ids) -> None:
    """Offers the sub-models that backward elimination finds in each model."""
    base, present = finder.base, finder.present
    for row in range(len(models)):
        size = size_of(models[row])
        mark(present, models[row], size, True)
        copy_present(present, models[row], size, base)
        while True:
            _offer(rules, finder, base, size)
            weakest = _weakest_term(problem, cholesky, rules, finder, size)
            if weakest < 0:
                break
            unmark_group(rules, present, weakest)
            size = copy_present(present, base, size, base)
        mark(present, base, size, False)


@inner_kernel
def _weakest_term(
    problem: Problem, cholesky: Cholesky, rules: Rules, finder: Finder, size: int
) -> int:
    """The term of the base that explains least among those that can leave, or -1."""
    base, present = finder.base, finder.present
    fit_and_estimate(problem, cholesky, base, size)
    weakest, least, column = -1, np.inf, 0
    for at in range(size):
        loss = 0.0
        for _ in range(problem.start[base[at] + 1] - problem.start[base[at]]):
            loss += (
                cholesky.vectors[COEFFICIENTS, column] ** 2 / cholesky.vectors[VARIANCES, column]
            )
            column += 1
        if loss < least:
            unmark_group(rules, present, signed(base[at]))
            if allows(
                rules, present, finder.draft, copy_present(present, base, size, finder.draft)
            ):
                weakest, least = base[at], loss
            mark(present, base, size, True)
    return weakest


@lean_kernel
def expand(problem: Problem, cholesky: Cholesky, rules: Rules, finder: Finder, models: Ids) -> None:
    """Offers what one addition, drop or swap makes of each model."""
    for row in range(len(models)):
        model = models[row]
        size = size_of(model)
        for dropped in range(-1, size):
            if dropped >= 0 and rules.forced[model[dropped]]:
                continue
            mark(finder.present, model, size, True)
            if dropped >= 0:
                unmark_group(rules, finder.present, signed(model[dropped]))
            kept = copy_present(finder.present, model, size, finder.base)
            _offer(rules, finder, finder.base, kept)
            if kept < finder.found.shape[1] and _is_new(finder, finder.base, kept, _AS_BASE):
                _extend(problem, cholesky, rules, finder, kept)
            if dropped < 0 and kept + 2 <= finder.found.shape[1]:
                _adopt(problem, cholesky, rules, finder, kept)
        mark(finder.present, model, size, False)


@inner_kernel
def _extend(problem: Problem, cholesky: Cholesky, rules: Rules, finder: Finder, size: int) -> None:
    """Offers the base with each of its most promising additions."""
    width = fit_and_estimate(problem, cholesky, finder.base, size)
    mains, orphan = 0, -1
    for at in range(size):
        mains += rules.is_main[finder.base[at]]
        if not fits(rules, finder.present, signed(finder.base[at])):
            orphan = finder.base[at]
    if orphan >= 0:
        # The drop took a parent away, so only another parent can make a model.
        for at in range(rules.parent_start[orphan], rules.parent_start[orphan + 1]):
            _offer_with(rules, finder, size, signed(rules.parents[at]), rules.parents[:0])
        return
    best = -np.inf
    for term in range(len(finder.present)):
        finder.promise[term] = -np.inf
        if fits(rules, finder.present, term) and not finder.present[term]:
            grown = append_term(problem, cholesky, width, term)
            if grown >= 0:
                gain = (finder.degrees_of_freedom - grown) / 2 * -log(cholesky.vectors[RSS, grown])
                finder.promise[term] = (
                    gain + finder.log_prior[size + 1, mains + rules.is_main[term]]
                )
                best = max(best, finder.promise[term])
    bar = _bar(finder.promise, best)
    for term in range(len(finder.present)):
        if finder.promise[term] > bar:
            _offer_with(rules, finder, size, term, rules.parents[:0])


@inner_kernel
def _bar(promise: Floats, best: float) -> float:
    """The promise that an addition must beat, raised until few enough do."""
    window = _WINDOW
    while True:
        passing = 0
        for term in range(len(promise)):
            passing += promise[term] > best - window
        if passing <= _MOST_ADDITIONS:
            return best - window
        window = 0.8 * window - 0.01


@inner_kernel
def _adopt(problem: Problem, cholesky: Cholesky, rules: Rules, finder: Finder, size: int) -> None:
    """Offers the best term that lacks its parents, with each of them and with all."""
    width = fit_and_estimate(problem, cholesky, finder.base, size)
    best, least = signed(-1), np.inf
    for term in range(len(finder.present)):
        if not fits(rules, finder.present, term):
            grown = append_term(problem, cholesky, width, term)
            if grown >= 0 and cholesky.vectors[RSS, grown] < least:
                best, least = term, cholesky.vectors[RSS, grown]
    if best >= 0:
        parents = rules.parents[rules.parent_start[best] : rules.parent_start[best + 1]]
        _offer_with(rules, finder, size, best, parents)
        for at in range(len(parents)):
            _offer_with(rules, finder, size, best, parents[at : at + 1])
