"""Which blocks of terms the heredity rules let into a model."""

from vitalfew.arrays import Flags, Ids
from vitalfew.compiled import lean_kernel
from vitalfew.model.rules import Rules, fits


@lean_kernel
def mark_admissible(rules: Rules, present: Flags, leaders: Ids, admissible: Flags) -> None:
    """A block is a leader and its partners. Clears the flag of each block that may not enter."""
    for block, leader in enumerate(leaders):
        admissible[block] &= not present[leader]
        if admissible[block]:
            _set_ring(rules, present, leader, True)
            term = rules.partner[leader]
            while term != leader and fits(rules, present, term):
                term = rules.partner[term]
            admissible[block] = term == leader and fits(rules, present, leader)
            _set_ring(rules, present, leader, False)


@lean_kernel
def _set_ring(rules: Rules, present: Flags, term: int, value: bool) -> None:
    while present[term] != value:
        present[term] = value
        term = rules.partner[term]
