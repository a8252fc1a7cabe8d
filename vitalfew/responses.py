"""Several responses in one job: the parts of a plan for each, side by side."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from vitalfew.plan import Part, Plan, Reporter, SplitPlan, shares
from vitalfew.schema.analysis import ResponsesResult
from vitalfew.schema.base import MethodSpec


class ResponsesPlan(SplitPlan[MethodSpec, ResponsesResult]):
    parts_share = 0.95

    def __init__(self, plans: Sequence[Plan[Any, Any]]) -> None:
        super().__init__(plans[0].task, plans[0].spec)
        self.plans = plans
        self._places = [(plan, index) for plan in plans for index in range(len(plan.parts))]

    @property
    def seconds(self) -> float:
        return sum(plan.seconds for plan in self.plans)

    @property
    def parts(self) -> Sequence[Part]:
        return [part for plan in self.plans for part in plan.parts]

    def run_part(self, index: int, reporter: Reporter) -> object:
        plan, own = self._places[index]
        return plan.run(reporter) if len(plan.parts) == 1 else plan.run_part(own, reporter)

    def merge(self, outcomes: Sequence[Any], reporter: Reporter) -> ResponsesResult:
        waiting, results = iter(outcomes), {}
        for plan, share in zip(self.plans, shares(reporter, len(self.plans)), strict=True):
            own = list(islice(waiting, len(plan.parts)))
            results[plan.task.sample.response] = plan.merge(own, share) if own[1:] else own[0]
        result = ResponsesResult(
            method=self.spec.name,
            response=list(results),
            seed=self.task.seed,
            selected_variables=[],
            responses=results,
        )
        kept = {
            name
            for each in result.responses.values()
            for name in getattr(each, "selected_variables", ())
        }
        result.selected_variables += filter(kept.__contains__, self.task.sample.table_names)
        return result
