"""The heredity test, in the form that kernels use."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vitalfew.arrays import Flags, Ids
from vitalfew.compiled import LEAN, inlined_kernel, kernel, signed, unsigned

Indices = NDArray[np.uint32]

IRREGULAR = 255


class Rules(NamedTuple):
    """Terms are numbered so that parents come before their children.

    Term t's parents are `parents[parent_start[t] : parent_start[t + 1]]`, and so on.
    """

    parent_start: Ids
    parents: Ids
    rival_start: Ids
    rivals: Ids
    needed: Ids
    """How many of its parents a term needs."""
    shortcuts: Indices
    """A row per term: its first parent, its last, and `needed`, or IRREGULAR if that is not all."""
    is_parent: Flags
    partner: Ids
    """The previous term of the same `together` group, round a ring: itself, if it is in none."""
    group_size: Ids
    forced: Flags
    n_forced: int
    bound: bool
    """Whether any term is forced or in a group."""
    is_main: Flags


@inlined_kernel
def fits(rules: Rules, present: Flags, term: int) -> bool:
    """Whether the term has the parents that it needs, and no rival, among those present."""
    row = unsigned(term)
    if rules.shortcuts[row, 2] != IRREGULAR:
        first, last = present[rules.shortcuts[row, 0]], present[rules.shortcuts[row, 1]]
        return bool(np.uint32(first) + np.uint32(last) >= rules.shortcuts[row, 2])
    found = 0
    for at in range(rules.parent_start[term], rules.parent_start[term + 1]):
        found += present[rules.parents[at]]
    for at in range(rules.rival_start[term], rules.rival_start[term + 1]):
        if present[rules.rivals[at]]:
            return False
    return bool(found >= rules.needed[term])


@kernel(**LEAN, forceinline=True)
def allows(rules: Rules, present: Flags, model: Ids, size: int) -> bool:
    """Whether `model[:size]`, whose terms `present` marks, obeys every rule."""
    forced = 0
    for at in range(size):
        term = signed(model[at])
        if not (fits(rules, present, term) and present[rules.partner[term]]):
            return False
        forced += rules.forced[term]
    return forced == rules.n_forced


@inlined_kernel
def mark(present: Flags, model: Ids, size: int, value: bool) -> None:
    for at in range(size):
        present[unsigned(model[at])] = value


@inlined_kernel
def size_of(model: Ids) -> int:
    """Models are stored as ascending terms, padded with -1."""
    size = 0
    while size < len(model) and model[size] >= 0:
        size += 1
    return size


@inlined_kernel
def add_group(rules: Rules, present: Flags, model: Ids, size: int, term: int) -> int:
    """Inserts a term and those that enter with it, in order. Returns the new size."""
    member = np.int32(term)
    for end in range(size, size + rules.group_size[unsigned(term)]):
        # The larger of each pair moves up. Without branches, which here are mispredicted.
        carried = member
        for at in range(end):
            model[at], carried = min(model[at], carried), max(model[at], carried)
        model[end] = carried
        present[unsigned(member)] = True
        member = rules.partner[unsigned(member)]
    return int(size + rules.group_size[term])


@inlined_kernel
def unmark_group(rules: Rules, present: Flags, term: int) -> None:
    member = np.int32(term)
    for _ in range(rules.group_size[term]):
        present[member] = False
        member = rules.partner[member]


@inlined_kernel
def copy_present(present: Flags, model: Ids, size: int, copy: Ids) -> int:
    """Copies the terms of a model that are still marked, and returns how many."""
    kept = 0
    for at in range(size):
        copy[unsigned(kept)] = model[at]
        kept += present[unsigned(model[at])]
    return kept


def with_free_terms(rules: Rules, count: int) -> Rules:
    """With further terms at the end, which no rule binds."""

    def longer(values: NDArray[Any], fill: object = 0) -> Any:
        return np.concatenate([values, np.full((count, *values.shape[1:]), fill, values.dtype)])

    return rules._replace(
        parent_start=longer(rules.parent_start, len(rules.parents)),
        rival_start=longer(rules.rival_start, len(rules.rivals)),
        needed=longer(rules.needed),
        shortcuts=longer(rules.shortcuts),
        is_parent=longer(rules.is_parent),
        partner=longer(rules.partner, len(rules.partner) + np.arange(count)),
        group_size=longer(rules.group_size, 1),
        forced=longer(rules.forced),
        is_main=longer(rules.is_main),
    )
