"""From p-values to the selection, with its copies, groups and aliases."""

from typing import Any

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.data.sample import Sample
from vitalfew.model.aliases import Aliases, find_aliases
from vitalfew.model.encoding import Encoding
from vitalfew.model.term import Term, main_effect
from vitalfew.schema.screening import FdrSpec
from vitalfew.screening.evidence import Evidence, disjoint
from vitalfew.screening.fdr.testing import JOINT_TESTS
from vitalfew.screening.step_up import step_up


class Discoveries:
    def __init__(
        self, sample: Sample, evidence: Evidence, duplicates: list[list[int]], spec: FdrSpec
    ) -> None:
        self.sample, self.evidence = sample, evidence
        # The paper's marginal tests count every column. Elsewhere copies are one hypothesis.
        pooled = duplicates if spec.test in JOINT_TESTS or spec.p_values == "calibrated" else []
        everyone = np.arange(len(sample.names))
        original = _firsts(pooled, len(everyone))
        leader = _firsts(evidence.groups, len(everyone))[original]
        # A group is one discovery, but each of its members was a chance to make a false one.
        tested, leading = original == everyone, leader == everyone
        self.decisions = step_up(np.where(leading, evidence.p_values, 1.0)[tested], spec)
        own_q_values = self.decisions.q_values[np.cumsum(tested) - 1]
        found = own_q_values[leader] <= spec.alpha
        leaders = np.flatnonzero(found & leading)
        self.leaders: Ints = leaders[np.argsort(evidence.p_values[leaders], kind="stable")]
        """One variable of each discovery, the strongest first."""
        self.aliases: Aliases = {}
        if spec.test == "conditional":
            terms = terms_of(self.leaders.tolist(), evidence.terms)
            self.aliases = _doubts(find_aliases(Encoding(sample), terms), set(everyone[~tested]))
        aliased = [
            [j for part in (term, *same) for j, _ in part] for term, same in self.aliases.items()
        ]
        # An alias that is no discovery itself is kept on the evidence for the term that it equals.
        for members in reversed(aliased):
            leader[np.isin(original, members) & ~found] = members[0]
        self.leader, self.q_values = leader, own_q_values[leader]
        self.selected = self.q_values <= spec.alpha
        self.groups = _with_copies(disjoint(evidence.groups + aliased), duplicates)

    @property
    def p_threshold(self) -> float:
        return min(1.0, self.decisions.line_slope * max(len(self.leaders), 1))

    def fields(self, importances: list[Floats]) -> dict[str, Any]:
        """Those of an `FdrResult`. A group's members share the importances of its leader.

        These are for the response, and then for failure if it was screened.
        """
        figures = self.evidence.p_values[self.leader], self.q_values, importances[0][self.leader]
        # Plain dicts: pydantic makes thousands of models faster in one call than one by one.
        variables = [
            {"name": name, "p_value": p, "q_value": q, "selected": selected, "importance": share}
            for name, selected, p, q, share in zip(
                self.sample.names, self.selected.tolist(), *np.array(figures).tolist(), strict=True
            )
        ]
        for of_failure in importances[1:]:
            for variable, share in zip(variables, of_failure[self.leader].tolist(), strict=True):
                variable["failure_importance"] = share
        for index, group in enumerate(self.groups):
            for member in group:
                variables[member]["group"] = index
        return {
            "variables": variables,
            "n_tests": len(self.decisions.q_values),
            "n_discoveries": len(self.leaders),
            "pi0": self.decisions.pi0,
            "line_slope": self.decisions.line_slope,
            "p_threshold": self.p_threshold,
        }


def terms_of(variables: list[int], curved: list[Term]) -> list[Term]:
    """Their main effects, and those of the `curved` terms that need no other variable."""
    known = set(variables)
    return [*map(main_effect, variables), *(term for term in curved if dict(term).keys() <= known)]


def _doubts(aliases: Aliases, copies: set[int]) -> Aliases:
    """An alias that needs all of a term's own variables casts no doubt on them."""
    doubts = {
        term: [
            alias
            for alias in same
            if not dict(term).keys() <= dict(alias).keys() and copies.isdisjoint(dict(alias))
        ]
        for term, same in aliases.items()
    }
    return {term: same for term, same in doubts.items() if same}


def _firsts(sets: list[list[int]], count: int) -> Ints:
    """For each variable, the first member of its set, or else itself."""
    firsts = np.arange(count)
    for first, *others in sets:
        firsts[others] = first
    return firsts


def _with_copies(groups: list[list[int]], duplicates: list[list[int]]) -> list[list[int]]:
    """The test's groups with their members' copies, and the other sets of duplicates."""
    copies = {members[0]: members for members in duplicates}
    joined = [
        [copy for member in group for copy in copies.pop(member, [member])] for group in groups
    ]
    return sorted(sorted(group) for group in [*joined, *copies.values()])
