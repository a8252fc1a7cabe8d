"""Reads the heredity language, and refuses a specification that contradicts itself."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from vitalfew.arrays import Ids
from vitalfew.errors import InputError, LimitError, quoted
from vitalfew.limits import Limits
from vitalfew.model.encoding import Encoding
from vitalfew.model.resolver import Resolver
from vitalfew.model.rules import IRREGULAR, Rules, allows
from vitalfew.model.term import (
    Term,
    is_main_effect,
    part_name,
    term_names,
)
from vitalfew.schema.terms import HereditySpec, TermSettings

_MAX_EXCLUDED_PAIRS = 2_000_000


@dataclass(frozen=True)
class Heredity:
    """The candidate terms and the rules among them. A term is known by its index in `terms`."""

    spec: HereditySpec
    terms: list[Term]
    """Parents come before their children."""
    index: dict[Term, int]
    names: list[str]
    parents: list[list[int]]
    """A term with parents needs all of them if `strong`, else one."""
    forced: list[int]
    """In every model, with all that they imply."""
    together: dict[int, list[int]]
    """The whole group, in ascending order, of each term that is in one."""
    rivals: dict[int, set[int]]
    whole_family: bool
    """False if the terms were listed one by one."""

    @property
    def strong(self) -> bool:
        return self.spec.rule == "strong"

    @property
    def groups(self) -> list[list[int]]:
        return [group for term, group in self.together.items() if term == group[0]]

    def allows(self, model: Iterable[int]) -> bool:
        ids = np.fromiter(model, np.int32)
        present = np.zeros(len(self.terms), np.bool_)
        present[ids] = True
        return allows(self.rules, present, ids, len(ids))

    def implied_by(self, terms: Iterable[int]) -> set[int]:
        """These terms, and those that no model with them can do without."""
        found: set[int] = set()
        waiting = list(terms)
        while waiting:
            if (term := waiting.pop()) not in found:
                found.add(term)
                waiting += self.together.get(term, [])
                if self.strong or len(self.parents[term]) == 1:
                    waiting += self.parents[term]
        return found

    @cached_property
    def rules(self) -> Rules:
        count = len(self.terms)
        parent_start, parents = _packed(self.parents)
        n_parents = np.diff(parent_start)
        partner = np.arange(count, dtype=np.int32)
        group_size = np.ones(count, np.int32)
        for group in self.groups:
            partner[group] = np.roll(group, 1)
            group_size[group] = len(group)
        forced = np.zeros(count, np.bool_)
        forced[self.forced] = True
        excluded: list[Sequence[int]] = [()] * count
        for term, others in self.rivals.items():
            excluded[term] = sorted(others)
        rival_start, rivals = _packed(excluded)
        needed = n_parents if self.strong else np.minimum(n_parents, 1)
        ends = np.append(parents, 0)[[parent_start[:-1], parent_start[1:] - 1]] * (n_parents > 0)
        irregular = (n_parents > 2) | (np.diff(rival_start) > 0)
        shortcuts = np.column_stack([*ends, np.where(irregular, IRREGULAR, needed)])
        return Rules(
            parent_start,
            parents,
            rival_start,
            rivals,
            needed,
            shortcuts.astype(np.uint32),
            is_parent=np.bincount(parents, minlength=count) > 0,
            partner=partner,
            group_size=group_size,
            forced=forced,
            n_forced=len(self.forced),
            bound=bool(self.forced or self.together),
            is_main=np.fromiter(map(is_main_effect, self.terms), np.bool_),
        )


def read_heredity(encoding: Encoding, settings: TermSettings, limits: Limits) -> Heredity:
    """The candidates and rules that `terms` and `heredity` ask for."""
    given = settings.heredity
    spec = HereditySpec(rule=given) if isinstance(given, str) else given
    resolver = Resolver(encoding, spec, settings, limits)
    together = [*spec.together, list(map(part_name, encoding.sample.mixture))]
    heredity = Heredity(
        spec=spec,
        terms=resolver.terms,
        index=resolver.index,
        names=term_names(resolver.terms, encoding.sample.names),
        parents=resolver.parents(),
        forced=[],
        together=merged_groups([resolver.ids(group, "together") for group in together if group]),
        rivals=_rivals([resolver.ids(group, "exclusive") for group in spec.exclusive]),
        whole_family=isinstance(settings.terms, str),
    )
    forced = resolver.ids(spec.forced, "forced") + [
        resolver.index[block] for block in resolver.blocks
    ]
    heredity.forced.extend(sorted(heredity.implied_by(forced)))
    _refuse_contradictions(heredity)
    return heredity


def merged_groups(groups: list[list[int]]) -> dict[int, list[int]]:
    """Groups that share a term are one group."""
    group_of: dict[int, list[int]] = {}
    for group in groups:
        overlapping = {group_of[term][0] for term in group if term in group_of}
        whole = sorted(set(group).union(*(group_of[first] for first in overlapping)))
        group_of |= dict.fromkeys(whole, whole)
    return group_of


def _rivals(groups: list[list[int]]) -> dict[int, set[int]]:
    if sum(len(group) ** 2 for group in groups) > _MAX_EXCLUDED_PAIRS:
        raise LimitError("'heredity.exclusive' rules out over a million pairs: list fewer terms.")
    rivals: dict[int, set[int]] = {}
    for group in groups:
        for term in group:
            rivals.setdefault(term, set()).update(other for other in group if other != term)
    return rivals


def _refuse_contradictions(heredity: Heredity) -> None:
    """Forced terms, and each group that enters together, must fit in some model."""
    demands = [("forced", heredity.forced), *(("together", group) for group in heredity.groups)]
    for setting, terms in demands:
        needed = heredity.implied_by(terms)
        for term in sorted(needed):
            if clash := needed & heredity.rivals.get(term, set()):
                first, second = quoted(heredity.names[term]), quoted(heredity.names[min(clash)])
                raise InputError(
                    f"'heredity' contradicts itself: '{setting}' puts {first} and {second} in one "
                    "model, and 'exclusive' keeps them apart. Remove one of the two rules."
                )


def _packed(lists: Sequence[Sequence[int]]) -> tuple[Ids, Ids]:
    start = np.cumsum([0, *map(len, lists)], dtype=np.int32)
    return start, np.fromiter(chain.from_iterable(lists), np.int32)
