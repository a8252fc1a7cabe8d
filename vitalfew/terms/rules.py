"""The heredity test, in the form that kernels use."""

from typing import NamedTuple

from vitalfew.arrays import Flags, Ids
from vitalfew.compiled import kernel

# These kernels allocate nothing. Without reference counting, handing them arrays costs nothing.
lean_kernel = kernel(_nrt=False)
inlined_kernel = kernel(_nrt=False, forceinline=True)


class Rules(NamedTuple):
    """Terms are numbered so that parents come before their children.

    Term t's parents are `parents[parent_start[t] : parent_start[t + 1]]`, and so on.
    """

    parent_start: Ids
    parents: Ids
    child_start: Ids
    children: Ids
    rival_start: Ids
    rivals: Ids
    needed: Ids
    """How many of its parents a term needs."""
    roots: Ids
    """The terms that need no parent."""
    partner: Ids
    """The next term of the same `together` group, round a ring: itself, if it is in none."""
    forced: Flags
    n_forced: int
    is_main: Flags


@inlined_kernel
def fits(rules: Rules, present: Flags, term: int) -> bool:
    """Whether the term has the parents that it needs, and no rival, among those present."""
    found = 0
    for at in range(rules.parent_start[term], rules.parent_start[term + 1]):
        found += present[rules.parents[at]]
    for at in range(rules.rival_start[term], rules.rival_start[term + 1]):
        if present[rules.rivals[at]]:
            return False
    return bool(found >= rules.needed[term])


@lean_kernel
def allows(rules: Rules, present: Flags, model: Ids, size: int) -> bool:
    """Whether `model[:size]`, whose terms `present` marks, obeys every rule."""
    forced = 0
    for at in range(size):
        term = model[at]
        if not (fits(rules, present, term) and present[rules.partner[term]]):
            return False
        forced += rules.forced[term]
    return forced == rules.n_forced
