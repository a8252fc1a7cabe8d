"""FDR screening: a test of each variable, then a step-up procedure."""

from typing import Any

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.data.sample import Sample
from vitalfew.errors import InputError, LimitError
from vitalfew.model.term import Term
from vitalfew.plan import SILENT, Plan, Reporter, Task
from vitalfew.schema.screening import FdrResult, FdrSpec
from vitalfew.screening.aliases import find_aliases
from vitalfew.screening.coefficients import (
    coefficient_evidence,
    count_coefficients,
    require_enough_rows,
)
from vitalfew.screening.conditional.groups import merged
from vitalfew.screening.conditional.inference import conditional_evidence
from vitalfew.screening.duplicates import find_duplicates
from vitalfew.screening.evidence import Evidence, Stage
from vitalfew.screening.fdr.marginal import grouped_evidence, inverse_evidence, response_groups
from vitalfew.screening.fdr.tree_groups import tree_evidence
from vitalfew.screening.selection import Account, require_leaf_room, selection_fields
from vitalfew.screening.step_up import step_up
from vitalfew.screening.trees.tree import default_min_leaf

_JOINT_TESTS = ("conditional", "coefficients")
_FILLED = "Their rows are kept, with the column's mean in their place."
_SKIPPED = "Each variable is tested on the rows where it is filled."
_SECONDS_PER_CELL = {
    "conditional": 2e-7,
    "inverse": 6e-9,
    "response_split": 6e-9,
    "tree_groups": 6e-8,
}


class FdrPlan(Plan[FdrSpec, FdrResult]):
    def __init__(self, task: Task, spec: FdrSpec) -> None:
        super().__init__(task, _resolved(spec, len(task.sample.y)))
        if spec.test == "coefficients":
            require_enough_rows(task.sample)
            _require_memory(task, count_coefficients(task.sample), "coefficients")
        if spec.test == "tree_groups":
            _require_memory(task, self.spec.n_groups or 0, "leaves")

    @property
    def seconds(self) -> float:
        x = self.task.sample.x
        if self.spec.test == "coefficients":
            return 0.003 + 2e-10 * x.size * len(x)
        return 0.003 + x.size * _SECONDS_PER_CELL[self.spec.test]

    def run(self, reporter: Reporter = SILENT) -> FdrResult:
        duplicates = find_duplicates(self.task.sample, Stage(reporter, 0, 0.05))
        evidence = self._test(duplicates, Stage(reporter, 0.05, 0.95))
        return self._result(evidence, duplicates)

    def _test(self, duplicates: list[list[int]], reporter: Reporter) -> Evidence:
        sample, spec = self.task.sample, self.spec
        calibrated = spec.p_values == "calibrated"
        if spec.test in _JOINT_TESTS:
            copies = [copy for _, *copies in duplicates for copy in copies]
            distinct = np.delete(np.arange(len(sample.names)), copies)
            if spec.test == "conditional":
                return conditional_evidence(sample, distinct, spec, reporter)
            return coefficient_evidence(sample, distinct, calibrated, reporter)
        if spec.split:
            groups = response_groups(sample.y, spec.split)
            return grouped_evidence(sample, groups, calibrated, reporter)
        assert spec.n_groups
        if spec.min_leaf:
            return tree_evidence(sample, spec.n_groups, spec.min_leaf, calibrated, reporter)
        return inverse_evidence(sample, spec.n_groups, calibrated, reporter)

    def _result(self, evidence: Evidence, duplicates: list[list[int]]) -> FdrResult:
        sample, spec = self.task.sample, self.spec
        joint = spec.test in _JOINT_TESTS
        # The paper's marginal tests count every column. Elsewhere copies are one hypothesis.
        pooled = duplicates if joint or spec.p_values == "calibrated" else []
        everyone = np.arange(len(sample.names))
        original = _firsts(pooled, len(everyone))
        leader = _firsts(evidence.groups, len(everyone))[original]
        # A group is one discovery, but each of its members was a chance to make a false one.
        tested, leading = original == everyone, leader == everyone
        decisions = step_up(np.where(leading, evidence.p_values, 1.0)[tested], spec)
        own_q_values = decisions.q_values[np.cumsum(tested) - 1]
        found, discoveries = own_q_values[leader] <= spec.alpha, int(decisions.selected.sum())
        terms = _fitted_terms(evidence, found & leading)
        aliases = find_aliases(
            sample, terms if spec.test == "conditional" else [], everyone[tested]
        )
        aliased = [[j for part in (term, *same) for j, _ in part] for term, same in aliases.items()]
        # An alias that is no discovery itself is kept on the evidence for the term that it equals.
        for members in reversed(aliased):
            leader[np.isin(original, members) & ~found] = members[0]
        q_values = own_q_values[leader]
        selected = q_values <= spec.alpha
        groups = _reported_groups(merged(evidence.groups + aliased), duplicates)
        account = Account(evidence.remarks, evidence.notes)
        account.add_duplicates(sample, duplicates)
        account.add_aliases(sample, aliases)
        account.add_empty_cells(evidence.empty_cells, _FILLED if joint else _SKIPPED)
        return FdrResult(
            **selection_fields(self.task, selected, terms, groups, account),
            settings=spec,
            variables=_variables(sample, evidence.p_values[leader], q_values, selected, groups),
            n_tests=int(tested.sum()),
            n_discoveries=discoveries,
            pi0=decisions.pi0,
            line_slope=decisions.line_slope,
            p_threshold=min(1.0, decisions.line_slope * max(discoveries, 1)),
        )


def _resolved(spec: FdrSpec, n_rows: int) -> FdrSpec:
    """Fills in the settings that the test has, and refuses those that it has not."""
    n_groups = spec.n_groups or min(3, n_rows - 1)
    by_test: dict[str, dict[str, Any]] = {
        "inverse": {"n_groups": n_groups},
        "response_split": {"n_groups": 2, "split": spec.split or "median"},
        "tree_groups": {
            "n_groups": n_groups,
            "min_leaf": spec.min_leaf or default_min_leaf(n_rows, n_groups),
        },
    }
    settings = by_test.get(spec.test, {})
    for name in ("n_groups", "split", "min_leaf"):
        if getattr(spec, name) not in (None, settings.get(name)):
            raise InputError(f"'{name}' does not apply to the test '{spec.test}': leave it out.")
    if n_groups >= n_rows:
        raise InputError(
            f"'n_groups' is {n_groups}, but there are only {n_rows} rows: ask for fewer groups."
        )
    require_leaf_room(n_rows, settings.get("min_leaf", 1), n_groups)
    return spec.model_copy(update=settings)


def _require_memory(task: Task, count: int, things: str) -> None:
    """Each of `count` things takes a column of its own."""
    if count * len(task.sample.y) > task.limits.max_cells:
        raise LimitError(
            f"{count:,} {things} for {len(task.sample.y):,} rows pass the limit of "
            f"{task.limits.max_cells:,} cells: use fewer, or the test 'conditional'."
        )


def _firsts(sets: list[list[int]], count: int) -> Ints:
    """For each variable, the first member of its set, or else itself."""
    firsts = np.arange(count)
    for first, *others in sets:
        firsts[others] = first
    return firsts


def _variables(
    sample: Sample, p_values: Floats, q_values: Floats, selected: Flags, groups: list[list[int]]
) -> list[Any]:
    """Plain dicts: pydantic makes thousands of models faster in one call than one by one."""
    rows = zip(sample.names, p_values.tolist(), q_values.tolist(), selected.tolist(), strict=True)
    variables = [
        {"name": name, "p_value": p, "q_value": q, "selected": s} for name, p, q, s in rows
    ]
    for index, group in enumerate(groups):
        for member in group:
            variables[member]["group"] = index
    return variables


def _reported_groups(groups: list[list[int]], duplicates: list[list[int]]) -> list[list[int]]:
    """The test's groups with their members' copies, and the other sets of duplicates."""
    copies = {members[0]: members for members in duplicates}
    joined = [
        [copy for member in group for copy in copies.pop(member, [member])] for group in groups
    ]
    return sorted(sorted(group) for group in [*joined, *copies.values()])


def _fitted_terms(evidence: Evidence, leading: Flags) -> list[Term]:
    variables = np.flatnonzero(leading)
    ranked = variables[np.argsort(evidence.p_values[variables], kind="stable")]
    linear: list[Term] = [((variable, 1),) for variable in ranked.tolist()]
    return linear + [term for term in evidence.terms if all(leading[j] for j, _ in term)]
