"""FDR screening: a test of each variable, then a step-up procedure."""

from dataclasses import replace
from typing import Any

import numpy as np

from vitalfew.arrays import Flags, Floats
from vitalfew.data.failures import Failures, split_failures
from vitalfew.errors import InputError, LimitError
from vitalfew.metamodels.relevance import MOST_RUNS
from vitalfew.model.scales import given_scale
from vitalfew.plan import SILENT, Plan, Reporter, Task, span
from vitalfew.schema.screening import FailedRuns, FdrResult, FdrSpec
from vitalfew.screening.coefficients import count_coefficients, require_enough_rows
from vitalfew.screening.dependence import plain_dependence
from vitalfew.screening.duplicates import find_duplicates
from vitalfew.screening.evidence import held
from vitalfew.screening.fdr.best_model import BestModel
from vitalfew.screening.fdr.decisions import Discoveries, terms_of
from vitalfew.screening.fdr.findings import FAILURE_SHARE, Finding, combined
from vitalfew.screening.fdr.testing import JOINT_TESTS, gather_evidence
from vitalfew.screening.selection import (
    Account,
    refuse_error_model,
    require_leaf_room,
    selection_fields,
)
from vitalfew.screening.trees.tree import default_min_leaf

_FILLED = "Their rows are kept, with the column's mean in their place."
_SKIPPED = "Each variable is tested on the rows where it is filled."
_SECONDS_PER_CELL = {
    "conditional": 2e-7,
    "inverse": 6e-9,
    "response_split": 6e-9,
    "tree_groups": 6e-8,
}
_SECONDS_PER_PAIR_OF_RUNS = 8e-6


class FdrPlan(Plan[FdrSpec, FdrResult]):
    def __init__(self, task: Task, spec: FdrSpec) -> None:
        calibrated, conditional = spec.p_values == "calibrated", spec.test == "conditional"
        self.failures = (
            split_failures(task.sample) if calibrated else Failures(task.sample, None, [])
        )
        sample = self.failures.successes
        super().__init__(task, _resolved(spec, len(sample.y)))
        refuse_error_model(sample, f"The test '{spec.test}'", takes_weights=conditional)
        given_scale(sample)
        if calibrated and not conditional and (how := plain_dependence(sample)):
            raise InputError(
                f"The test '{spec.test}' needs independent rows, but {how}. Use the test "
                "'conditional'; or set 'p_values' to 'textbook', which promises no error rate."
            )
        if spec.test == "coefficients":
            require_enough_rows(sample)
            _require_memory(task, count_coefficients(sample), "coefficients")
        if spec.test == "tree_groups":
            _require_memory(task, self.spec.n_groups or 0, "leaves")

    @property
    def seconds(self) -> float:
        x = self.task.sample.x
        if self.spec.test == "coefficients":
            return 0.003 + 2e-10 * x.size * len(x)
        pairs = min(x.shape[1], MOST_RUNS) ** 2 if self.spec.test == "conditional" else 0
        return (
            0.003 + x.size * _SECONDS_PER_CELL[self.spec.test] + pairs * _SECONDS_PER_PAIR_OF_RUNS
        )

    def run(self, reporter: Reporter = SILENT) -> FdrResult:
        sample, spec = self.failures.widest, self.spec
        duplicates = find_duplicates(sample, span(reporter, 0, 0.05))
        findings = self._findings(duplicates, span(reporter, 0.05, 0.95))
        evidence = combined(findings)
        if (least := spec.min_importance) is None:
            least = findings[0].evidence.least_importance
        while True:
            found = Discoveries(sample, evidence, duplicates, spec)
            models, importances = _models(findings, found, held(reporter))
            large = np.max(importances, axis=0)[found.leader] >= least
            slight = np.setdiff1d(found.leaders, _with_parents(found.selected & large, findings))
            if not len(slight):
                break
            p_values = evidence.p_values.copy()
            p_values[slight] = 1
            evidence = replace(evidence, p_values=p_values)
        account = Account(sample, evidence.remarks, evidence.notes)
        account.notes += filter(None, [evidence.sampling])
        account.add_duplicates(duplicates)
        account.add_aliases(found.aliases)
        account.add_empty_cells(
            evidence.empty_cells, _FILLED if spec.test in JOINT_TESTS else _SKIPPED
        )
        failed_runs = None
        if self.failures.rows:
            causes = [findings[1].own(found.leaders, found.p_threshold)] if findings[1:] else []
            names = [sample.names[j] for j in np.flatnonzero(np.isin(found.leader, causes))]
            failed_runs = FailedRuns(rows=self.failures.rows, variables=names)
        bound = min(spec.alpha * max(each.evidence.excess for each in findings), 1)
        return FdrResult(
            **selection_fields(self.task.seed, found.selected, models[0], found.groups, account),
            **found.fields(importances),
            settings=spec.model_copy(update={"min_importance": least}),
            fdr_bound=bound if spec.p_values == "calibrated" else None,
            failed_runs=failed_runs,
        )

    def _findings(self, duplicates: list[list[int]], reporter: Reporter) -> list[Finding]:
        """Of the response, and of failure if enough runs failed."""
        failures = self.failures
        questions = [(failures.successes, 1.0)]
        if failures.outcome:
            questions = [(failures.successes, 1 - FAILURE_SHARE), (failures.outcome, FAILURE_SHARE)]
        copies = [copy for _, *others in duplicates for copy in others]
        findings = []
        for at, (sample, share) in enumerate(questions):
            places = failures.places(sample)
            evidence = gather_evidence(
                sample,
                np.flatnonzero(~np.isin(places, copies)),
                self.spec.model_copy(update={"alpha": share * self.spec.alpha}),
                span(reporter, at / len(questions), (at + 1) / len(questions)),
            )
            findings.append(Finding(sample, evidence, places, share))
        return findings


def _with_parents(kept: Flags, findings: list[Finding]) -> list[int]:
    """A switch stays with its conditional parameter, however small its own share."""
    variables: list[int] = np.flatnonzero(kept).tolist()
    for finding in findings:
        for child, parents in finding.evidence.parents.items():
            if kept[finding.places[child]]:
                variables += finding.places[parents].tolist()
    return variables


def _models(
    findings: list[Finding], found: Discoveries, reporter: Reporter
) -> tuple[list[BestModel], list[Floats]]:
    """Also each variable's importance in each of them."""
    models, importances = [], []
    for finding in findings:
        terms = terms_of(finding.own(found.leaders, found.p_threshold), finding.evidence.terms)
        models.append(BestModel(finding.sample, terms, finding.evidence, reporter))
        importances.append(np.zeros(len(found.selected)))
        importances[-1][finding.places] = models[-1].importances
    return models, importances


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
